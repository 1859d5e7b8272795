"""The journal `tasks.jsonl`, to which each outcome is appended as it arrives, so that a sweep can resume.

`Header` and `Line` are the file's schema: their fields are its keys, so never rename one.
"""

import contextlib
import json
import os
import re
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import pydantic

from classical.errors import InputError
from classical.storage import atomic_file

from ..console import tell
from .digests import digest_of
from .folder import JOURNAL, locked, refuse_other_work
from .outcomes import Cell, Outcome
from .plan import Plan, Task
from .releases import differences, releases

FORMAT, FORMAT_VERSION = "qagents-sweep", 1
SYNC_SECONDS = 1.0
MAX_LISTED_LINES = 5


class Header(pydantic.BaseModel):
    """The first line, with the releases on which the sweep began."""

    format: str
    format_version: int
    releases: dict[str, str] = {}


class Line(pydantic.BaseModel, strict=True):
    """One outcome, before its checksum `crc32`. The lines of the first release end at `result`."""

    key: str
    options: dict[str, Any]
    seed: int
    values: dict[str, Cell] | None
    error: str | None
    seconds: float
    result: Any
    reads: dict[str, str] | None = None
    releases: dict[str, str] | None = None
    curves: dict[str, list[int | float | None]] | None = None

    @classmethod
    def of(cls, task: Task, outcome: Outcome) -> "Line":
        """The line that records a task's outcome."""
        return cls.model_construct(
            key=task.key,
            options=task.options,
            seed=task.seed,
            values=outcome.values,
            error=outcome.error,
            seconds=outcome.seconds,
            result=outcome.result,
            reads=outcome.reads,
            releases=outcome.releases,
            curves=outcome.curves,
        )

    def outcome(self, header_releases: Mapping[str, str]) -> Outcome:
        """The outcome, without its bulky `result`. A line that names no releases has the header's."""
        made_by = self.releases or header_releases
        return Outcome(
            self.values, self.error, self.seconds, reads=self.reads, releases=made_by, curves=self.curves
        )


class Contents(NamedTuple):
    """What a journal's file holds."""

    outcomes: dict[str, Outcome]
    lines: list[bytes]
    """The header and the valid lines."""
    damaged: list[int]
    """The numbers of the other lines, from 1."""


class Journal:
    """The latest outcome of each task, by key. Without a file, it is kept in memory only."""

    def __init__(self, outcomes: dict[str, Outcome], file: IO[bytes] | None = None) -> None:
        self.outcomes, self._file = outcomes, file
        self._releases = releases()
        self._synced = 0.0

    def is_finished(self, task: Task) -> bool:
        """Whether the task has given values."""
        return task.key in self.outcomes and self.outcomes[task.key].is_finished

    def add(self, task: Task, outcome: Outcome) -> None:
        """Record an outcome. The file is flushed at once, and synced to the disk every `SYNC_SECONDS`."""
        outcome = outcome._replace(releases=self._releases)
        self.outcomes[task.key] = outcome if self._file is None else outcome._replace(result=None)
        if self._file is not None:
            fields = dict(Line.of(task, outcome))
            self._file.write(_encoded(fields | {"crc32": _checksum(fields)}))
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
    with locked(folder):
        saved, path = read_journal(folder, plan), folder / JOURNAL
        if saved.damaged:
            numbers = ", ".join(map(str, saved.damaged[:MAX_LISTED_LINES]))
            more = " and more" if len(saved.damaged) > MAX_LISTED_LINES else ""
            tell(f"{path} is damaged at line {numbers}{more}. Only a task that was saved there runs again.")
        if changed := _other_releases(saved.outcomes.values()):
            tell(f"The sweep in {folder} ran on {changed}. Its finished rows are kept as they are.")
        if saved.damaged or not saved.outcomes:
            with atomic_file(path) as file:
                file.writelines(saved.lines if saved.outcomes else [_header(releases())])
        with path.open("ab") as file:
            yield Journal(saved.outcomes, file)


def read_journal(folder: Path | None, plan: Plan) -> Contents:
    """A folder with other work in it is refused, and so are rows that this plan would not give."""
    if folder is not None:
        refuse_other_work(folder, plan.inputs.files)
    if folder is None or not (folder / JOURNAL).exists():
        return Contents({}, [], [])
    saved = _read(folder / JOURNAL)
    finished = {key: outcome for key, outcome in saved.outcomes.items() if outcome.is_finished}
    keys = {task.key for task in plan.tasks}
    if foreign := finished.keys() - keys:
        raise InputError(
            f"{folder} holds another sweep: {len(foreign):,} of its finished tasks are not in this one, "
            "whose options, seeds or input files differ. Only seeds and grid values can be added. "
            "Choose a new folder."
        )
    if changed_file := next(_changed_files(folder, plan, finished), None):
        raise InputError(
            f"{folder} holds another sweep: {changed_file} has changed since its finished tasks read it. "
            "Choose a new folder."
        )
    # An upgrade of qagents may bring other packages with it, and must not strand a sweep.
    ours = releases()["qagents"]
    not_upgraded = [each for each in finished.values() if each.releases.get("qagents") == ours]
    if keys - finished.keys() and (changed := _other_releases(not_upgraded)):
        raise InputError(
            f"The sweep in {folder} ran on {changed}. Its rows would not match. "
            "Install those releases again, or choose a new folder."
        )
    return saved


def _read(path: Path) -> Contents:
    with path.open("rb") as file:
        lines = list(file)
    try:
        header = Header.model_validate_json(b"".join(lines[:1]).removeprefix(b"\xef\xbb\xbf"))
    except pydantic.ValidationError:
        header = None
    is_ours = header is not None and header.format == FORMAT
    if header and is_ours and header.format_version > FORMAT_VERSION:
        raise InputError(f"{path} has a format that this release cannot read. Upgrade qagents.")
    first_releases = header.releases if header else {}
    saved = Contents({}, [_header(first_releases)], [])
    for number, text in enumerate(lines, 1):
        if line := _valid_line(text):
            saved.outcomes[line.key] = line.outcome(first_releases)
            saved.lines.append(text)
        elif number > 1 or not is_ours:
            saved.damaged.append(number)
    if lines and not is_ours and not saved.outcomes:
        raise InputError(
            f"{path.parent} already holds {path.name}, which is no sweep's. Choose a new folder."
        )
    return saved


def _valid_line(text: bytes) -> Line | None:
    """None if it is damaged, or if a kill has cut it short."""
    try:
        fields = json.loads(text)
        line = Line.model_validate(fields)
    except (ValueError, RecursionError):
        return None
    is_checked = line.releases is not None or "crc32" in fields
    if is_checked and fields.pop("crc32", None) != _checksum(fields):
        return None
    return line if text.endswith(b"\n") and re.fullmatch(f"[0-9a-f]{{20}}-{line.seed}", line.key) else None


def _changed_files(folder: Path, plan: Plan, finished: Mapping[str, Outcome]) -> Iterator[str]:
    """The files that were read in place, and differ now. One that only a cluster's node has is not seen."""
    reads = {pair for outcome in finished.values() for pair in (outcome.reads or {}).items()}
    yield from (name for name, digest in sorted(reads) if digest_of(name) not in (digest, None))
    if any(outcome.reads is None for outcome in finished.values()):
        # These rows have no digests, so the files' times must do.
        last_row = (folder / JOURNAL).stat().st_mtime_ns
        yield from (str(file) for file in plan.inputs.left_in_place() if file.stat().st_mtime_ns > last_row)


def _other_releases(outcomes: Iterable[Outcome]) -> str:
    ours, finished = releases(), (outcome for outcome in outcomes if outcome.is_finished)
    return next((differences(each.releases, ours) for each in finished if each.releases != ours), "")


def _header(made_by: Mapping[str, str]) -> bytes:
    return _encoded(dict(Header(format=FORMAT, format_version=FORMAT_VERSION, releases=dict(made_by))))


def _encoded(fields: Mapping[str, Any]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _checksum(fields: Mapping[str, Any]) -> int:
    return zlib.crc32(_encoded(fields))
