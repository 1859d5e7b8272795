"""Saving a result beside the jobs that it came from, and what a command needs in order to run again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from classical.storage import atomic_file, holds_record, plain_data, write_text

from ..runs.result import RUN, Result

INPUTS = "inputs"


def save_finished(result: Result, folder: Path) -> Path:
    """`result.save`, made safe to repeat after a kill at any moment. A run that is whole stays as it is."""
    if not holds_record(folder, RUN):
        return result.finish_saving(folder)
    if not (report := folder / "report.html").exists():
        write_text(report, result.report())
    return report


def command_record(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The command as JSON, with the text of each input file, which may change while a job waits."""
    files = {
        key: Path(value).read_bytes().decode("latin-1")
        for key, value in arguments.items()
        if key not in ("qasm", "draw") and isinstance(value, str | Path) and os.path.isfile(value)  # noqa: PTH113
    }
    return {"name": name, "directory": str(Path.cwd()), "arguments": plain_data(arguments), "files": files}


def restored_arguments(command: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The recorded arguments. An input file that has changed or gone is replaced by its recorded text."""
    arguments = dict(command["arguments"])
    for key, text in command["files"].items():
        original, content = Path(arguments[key]), text.encode("latin-1")
        if not (original.is_file() and original.read_bytes() == content):
            arguments[key] = str(copy := folder / INPUTS / Path(key).name / original.name)
            with atomic_file(copy) as file:
                file.write(content)
    return arguments
