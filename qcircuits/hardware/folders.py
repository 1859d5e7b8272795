"""A run's folder as messages name it, and the errors that say how to resume it."""

import contextlib
import os
import shlex
import subprocess
from pathlib import Path

from classical.errors import InputError, RunError
from classical.storage import PathLike, holds_record

from . import HARDWARE


class DeviceError(RunError):
    """The device cannot take a job. `folder` is the run's, if it has begun."""

    def __init__(self, reason: str, folder: PathLike | None = None) -> None:
        remedy = (
            "Try later, or use the backend ibm, which picks a device that is online."
            if folder is None
            else "Finished shots are kept. Resume when the device works again, or go on with another one: "
            f"{resume_command(folder)} --backend ibm"
        )
        super().__init__(f"{reason} {remedy}")


def display_path(folder: PathLike) -> str:
    """The folder, from here if it lies below."""
    with contextlib.suppress(ValueError):
        return str(Path(folder).absolute().relative_to(Path.cwd()))
    return str(folder)


def resume_command(folder: PathLike, verb: str = "resume") -> str:
    """The `qagents jobs` command for this run, quoted for the user's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["qagents", "jobs", verb, display_path(folder)])


def refuse_journal(folder: PathLike) -> None:
    """Raise if the folder already holds a hardware run."""
    if holds_record(folder, HARDWARE):
        raise InputError(
            f"{folder} already holds a hardware run. Choose a new folder, or finish that run: "
            + resume_command(folder)
        )
