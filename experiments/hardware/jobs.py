"""`jobs list` and `jobs cancel`: the jobs of saved hardware runs."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from classical import plotting
from classical.errors import InputError, RunError
from classical.storage import PathLike, holds_record
from qcircuits.hardware import HARDWARE, tracking
from qcircuits.hardware.client import connect
from qcircuits.hardware.journal import BusyError, Job, Journal
from qcircuits.hardware.messages import shown

from ..runs import Result, Table
from ..runs.result import RUN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LIVE_STATES = {"DONE": "done, not fetched", "ERROR": "failed"}


class JobRow(NamedTuple):
    """`qpu_seconds` is an estimate until the job has ended."""

    run: str
    device: str
    id: str | None
    tag: str
    state: str
    shots: int
    qpu_seconds: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JobsResult(Result):
    jobs: Sequence[JobRow]
    unfinished: Sequence[str]
    """The folders of the runs that have no result yet."""
    remarks: Sequence[str]

    @property
    def title(self) -> str:
        return "Hardware jobs"

    @property
    def origin(self) -> str:
        return "\n".join(self.remarks) or "Every run is finished."

    def data(self) -> dict[str, Any]:
        return {
            "jobs": [row._asdict() for row in self.jobs],
            "unfinished": self.unfinished,
            "remarks": self.remarks,
        }

    def tables(self) -> list[Table]:
        rows = [
            (row.run, row.device, row.id or row.tag, row.state, row.shots, round(row.qpu_seconds, 1))
            for row in self.jobs
        ]
        return [Table(rows, ("Run", "Device", "Job", "State", "Shots", "QPU seconds"))] if rows else []

    def plot(self) -> "Figure":
        with plotting.figure() as (canvas, axes):
            names = [plotting.literal(row.id or row.tag) for row in self.jobs]
            axes.barh(names, [row.qpu_seconds for row in self.jobs])
            axes.set_xlabel("QPU seconds")
        return canvas


def list_jobs(folder: PathLike = ".") -> JobsResult:
    """The jobs of the run in `folder`, or of the runs up to two levels below it.

    IBM is asked only about jobs whose end is not on disk.

    >>> list_jobs("qagents-runs").jobs  # doctest: +SKIP
    """
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is no folder. Name a saved run, or a folder of runs.")
    patterns = [f"{'*/' * depth}{HARDWARE}.json" for depth in range(3)]
    journals, remarks = [], []
    for path in sorted(path for pattern in patterns for path in Path(folder).glob(pattern)):
        try:
            journals.append(Journal(path.parent))
        except InputError as error:
            remarks.append(str(error))
    return _listing(
        folder, journals, remarks if journals or remarks else [f"No hardware run is saved in {folder}."]
    )


def cancel_jobs(folder: PathLike) -> JobsResult:
    """Cancel what the run still has waiting or running at IBM. Shots that were paid for are kept.

    >>> cancel_jobs("bell").jobs[-1].state  # doctest: +SKIP
    'cancelled'
    """
    journal, cancelled = Journal(folder), 0
    if journal.pending:
        client = connect(journal.setup.device, journal.setup.instance)
        cancelled = sum(tracking.cancel(client, job) for job in journal.pending)
        # A process that still waits for the job records its end itself.
        with contextlib.suppress(BusyError), journal.locked():
            for job in journal.pending:
                tracking.follow(client, job)
    return _listing(folder, [journal], [f"Cancelled {cancelled} job{'s' * (cancelled != 1)}."])


def _listing(folder: PathLike, journals: Sequence[Journal], remarks: list[str]) -> JobsResult:
    client_for = functools.cache(connect)
    problems: dict[tuple[str, str], str] = {}

    def state(journal: Journal, job: Job) -> str:
        where = journal.setup.device, journal.setup.instance
        if job.state is None and where not in problems:
            try:
                found = tracking.states(client_for(*where), job)
                return LIVE_STATES.get(found[0][1], found[0][1].lower()) if found else "not at IBM"
            except (InputError, RunError) as error:
                problems[where] = f"Some states are unknown. {error}"
        return job.state or "unknown"

    rows = [
        JobRow(
            shown(each.folder),
            each.setup.device,
            job.id,
            job.tag,
            state(each, job),
            job.plan.samples,
            job.seconds,
        )
        for each in journals
        for job in each.jobs
    ]
    unfinished = [each for each in journals if each.pending or not holds_record(each.folder, RUN)]
    return JobsResult(
        settings={"folder": str(folder)},
        jobs=rows,
        unfinished=[shown(each.folder) for each in unfinished],
        remarks=[*remarks, *dict.fromkeys(problems.values()), *(each.next_step() for each in unfinished)],
    )
