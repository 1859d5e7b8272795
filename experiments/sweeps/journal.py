"""A sweep's folder. Each outcome is appended to one file as it arrives, which is what lets a sweep resume."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import filelock

from classical.errors import InputError
from classical.storage import holds_record, reading_record, write_text
from qcircuits.hardware.messages import refuse_journal

from ..runs.result import RUN, load_run
from .crew import differences, releases
from .outcomes import Outcome
from .plan import Plan, Task

JOURNAL = "tasks.jsonl"
OUTPUTS = ("run.json", "run.npz", "report.html", "results.csv", "summary.csv", "timings.csv")
FORMAT, FORMAT_VERSION = "qagents-sweep", 1
SYNC_SECONDS = 1.0


class Journal:
    """The latest outcome of each task, by key. Without a file, it is kept in memory only."""

    def __init__(self, outcomes: dict[str, Outcome], file: IO[bytes] | None = None) -> None:
        self.outcomes, self._file = outcomes, file
        self._synced = 0.0

    def is_finished(self, task: Task) -> bool:
        return task.key in self.outcomes and self.outcomes[task.key].values is not None

    def add(self, task: Task, outcome: Outcome) -> None:
        self.outcomes[task.key] = outcome if self._file is None else outcome._replace(result=None)
        if self._file is not None:
            line = {"key": task.key, "options": task.options, "seed": task.seed, **outcome._asdict()}
            self._file.write(json.dumps(line).encode() + b"\n")
            self._file.flush()
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()


@contextlib.contextmanager
def open_journal(folder: Path | None, plan: Plan) -> Iterator[Journal]:
    """Lock the folder, and go on from whatever it holds."""
    if folder is None:
        yield Journal({})
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"Another sweep is running in {folder}. Wait for it, or choose a new folder."
        ) from None
    with lock:
        outcomes, length = read_journal(folder, plan)
        if not length:
            header = {"format": FORMAT, "format_version": FORMAT_VERSION, "releases": releases()}
            write_text(folder / JOURNAL, json.dumps(header) + "\n")
        else:
            os.truncate(folder / JOURNAL, length)
        with (folder / JOURNAL).open("ab") as file:
            yield Journal(outcomes, file)


def read_journal(folder: Path | None, plan: Plan) -> tuple[dict[str, Outcome], int]:
    """The saved outcomes, and the bytes that hold them. A folder with other work in it is refused."""
    if folder is None:
        return {}, 0
    _refuse_other_work(folder)
    if not (folder / JOURNAL).exists():
        return {}, 0
    outcomes = {}
    with reading_record(folder, "sweep"), (folder / JOURNAL).open("rb") as file:
        header, length = json.loads(file.readline()), file.tell()
        if (header["format"], header["format_version"]) != (FORMAT, FORMAT_VERSION):
            raise InputError(
                f"The sweep in {folder} has a format that this release cannot read. Upgrade qagents."
            )
        # A kill may have cut the last line short.
        for line in (line for line in file if line.endswith(b"\n")):
            saved = json.loads(line)
            outcomes[saved["key"]] = Outcome(saved["values"], saved["error"], saved["seconds"])
            length += len(line)
        _refuse_other_sweep(folder, plan, outcomes, header["releases"])
    return outcomes, length if outcomes else 0


def _refuse_other_work(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out needs a folder, but {folder} is a file.")
    refuse_journal(folder)
    is_sweep = (folder / JOURNAL).exists()
    if is_sweep and holds_record(folder, RUN):
        is_sweep = "grid" in load_run(folder).fields.get("settings", {})
    for name in () if is_sweep else OUTPUTS:
        if (folder / name).exists():
            raise InputError(f"{folder} already holds {name}, from another run. Choose a new folder.")


def _refuse_other_sweep(folder: Path, plan: Plan, outcomes: dict[str, Outcome], saved: Any) -> None:
    finished = {key for key, outcome in outcomes.items() if outcome.values is not None}
    if foreign := finished - {task.key for task in plan.tasks}:
        raise InputError(
            f"{folder} holds another sweep: {len(foreign):,} of its finished tasks are not in this one, "
            "whose options, seeds or input files differ. Only seeds and grid values can be added. "
            "Choose a new folder."
        )
    if outcomes and (changed := differences(saved, releases())):
        raise InputError(
            f"The sweep in {folder} ran on {changed}. Its rows would not match. Choose a new folder."
        )
