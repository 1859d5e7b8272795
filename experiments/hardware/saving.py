"""Saving a result beside the jobs that it came from, and what a command needs in order to run again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from classical.storage import atomic_file, holds_record, plain_data
from qcircuits.hardware.folders import display_path

from ..commands import kinds
from ..console import tell
from ..python_files import python_object
from ..runs.result import RUN, Result

INPUTS = "inputs"


def save_finished(result: Result, folder: Path) -> Path | None:
    """`result.save`, made safe to repeat after a kill at any moment. A run that is whole stays as it is.

    The result is paid for, so a fault here is only told. Returns the report's path, if there is a report.
    """
    if holds_record(folder, RUN) and (report := folder / "report.html").exists():
        return report
    try:
        return result.finish_saving(folder)
    except Exception as error:
        tell(
            f"The result could not be saved ({type(error).__name__}: {error}). Its shots are in "
            f"{display_path(folder)}, and resuming the run saves it without a new job."
        )
        return None


def command_record(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The command as JSON, with the text of each input file, which may change while a job waits."""
    files = {
        key: _file_in(value).read_bytes().decode("latin-1")
        for key, value in arguments.items()
        if key not in ("qasm", "draw") and isinstance(value, str | Path) and os.path.isfile(_file_in(value))  # noqa: PTH113
    }
    return {"name": name, "directory": str(Path.cwd()), "arguments": plain_data(arguments), "files": files}


def restored_arguments(command: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The recorded arguments. An input file that has changed or gone is replaced by its recorded text."""
    arguments = dict(command["arguments"])
    if "env_arg" in arguments:
        arguments = _upgraded_learning(arguments, is_map="env" in command["files"])
    for key, text in command["files"].items():
        original, content = _file_in(arguments[key]), text.encode("latin-1")
        if not (original.is_file() and original.read_bytes() == content):
            copy = folder / INPUTS / Path(key).name / original.name
            arguments[key] = str(copy.parent / Path(arguments[key]).name)
            with atomic_file(copy) as file:
                file.write(content)
    return arguments


def _file_in(argument: str | Path) -> Path:
    """The file that FILE or FILE.py:OBJECT names."""
    place = python_object(str(argument))
    return Path(argument) if place is None else place.path


def _upgraded_learning(arguments: dict[str, Any], *, is_map: bool) -> dict[str, Any]:
    """A `learn` that release 0.1.0 recorded, with the defaults that its shots were ordered for."""
    env_args = kinds.keywords(arguments.pop("env_arg") or [])
    if arguments["gamma"] is None and not arguments["load"]:
        arguments["gamma"] = 0.99
    if arguments["max_steps"] is None and (is_map or arguments["env"] in ("maze", "qagents/Maze-v0")):
        arguments["max_steps"] = env_args.get("max_episode_steps", 8000)
    return {**arguments, "env_args": env_args}
