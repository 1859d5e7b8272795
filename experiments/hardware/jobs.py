"""`jobs list` and `jobs cancel`: the jobs of saved hardware runs."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from classical import plotting
from classical.errors import InputError, RunError
from classical.storage import PathLike, holds_record
from classical.wording import counted
from qcircuits.hardware import HARDWARE
from qcircuits.hardware.budget import BRIEF_USAGE_SECONDS, await_usage
from qcircuits.hardware.folders import display_path
from qcircuits.hardware.journal import DONE, EMPTY, UNCONFIRMED, BusyError, Job, Journal
from qcircuits.hardware.service import tracking
from qcircuits.hardware.service.account import sign_in
from qcircuits.hardware.service.client import Client

from ..commands import Argument, command, kinds
from ..console import tell
from ..runs import Captioned, Result, Section, Table
from ..runs.result import RUN
from .wording import TERMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The states of jobs that may still run, or still get their result.
UNSETTLED = (None, UNCONFIRMED, EMPTY)
RunFolder = Annotated[PathLike, Argument("DIR", "The folder of a hardware run.", kinds.path)]


class JobRow(NamedTuple):
    """`qpu_seconds` is the job's time limit until IBM has reported its usage."""

    run: str
    device: str
    id: str | None
    tag: str
    state: str
    shots: int
    qpu_seconds: float
    usage_is_final: bool


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JobsResult(Result):
    """The jobs of some saved runs, and what is left to do."""

    jobs: Sequence[JobRow]
    unfinished: Sequence[str]
    """The folders of the runs that have no result yet."""
    remarks: Sequence[str]

    @property
    def title(self) -> str:
        """The listing's heading."""
        return "Hardware jobs"

    @property
    def origin(self) -> str:
        """The remarks, one to a line."""
        return "\n".join(self.remarks) or "Every run is finished."

    def data(self) -> dict[str, Any]:
        """The jobs, the unfinished runs and the remarks."""
        jobs = [row._asdict() for row in self.jobs]
        return {"jobs": jobs, "unfinished": self.unfinished, "remarks": self.remarks}

    def introduction(self) -> list[str]:
        """How many jobs there are, their time, and how many runs still lack a result."""
        bound = "" if all(job.usage_is_final for job in self.jobs) else "at most "
        return [
            "What have these runs sent to IBM's quantum computers, and what is left to do?",
            f"They hold {counted(len(self.jobs), 'job')}, with {bound}"
            f"{sum(job.qpu_seconds for job in self.jobs):,.1f} QPU seconds in all. Runs without a result "
            f"yet: {len(self.unfinished):,}.",
        ]

    def terms(self) -> dict[str, str]:
        """The columns."""
        return TERMS

    def sections(self) -> list[Section]:
        """The time of each job, if there are any."""
        caption = "Look for the longest bars: those jobs take most of the quantum processor's time."
        return [Section("Time by job", [Captioned(self.plot(), caption)])] if self.jobs else []

    def tables(self) -> list[Table]:
        """One row for each job."""
        rows = []
        for job in self.jobs:
            seconds = f"{'' if job.usage_is_final else 'at most '}{job.qpu_seconds:,.1f}"
            rows.append((job.run, job.device, job.id or job.tag, job.state, job.shots, seconds))
        return [Table(rows, ("Run", "Device", "Job", "State", "Shots", "QPU seconds"))] if rows else []

    def plot(self) -> "Figure":
        """A bar of QPU seconds for each job."""
        with plotting.figure() as (canvas, axes):
            names = [plotting.literal(row.id or row.tag) for row in self.jobs]
            axes.barh(names, [row.qpu_seconds for row in self.jobs])
            axes.set_xlabel("QPU seconds")
            if not self.jobs:
                axes.set(xticks=[], yticks=[], title="There are no jobs")
        return canvas


@command()
def list_jobs(
    folder: Annotated[PathLike, Argument("[DIR]", "A run, or a folder of runs.", kinds.path)] = ".",
) -> JobsResult:
    """The jobs of the run in `folder`, or of the runs up to two levels below it.

    IBM is asked only about jobs whose end or usage is not on disk.

    >>> list_jobs("qagents-runs").jobs  # doctest: +SKIP
    """
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is no folder. Name a saved run, or a folder of runs.")
    patterns = [f"{HARDWARE}.json", f"*/{HARDWARE}.json", f"*/*/{HARDWARE}.json"]
    journals, remarks = [], []
    for path in sorted(path for pattern in patterns for path in Path(folder).glob(pattern)):
        try:
            journals.append(Journal(path.parent))
        except InputError as error:
            remarks.append(str(error))
    if not (journals or remarks):
        remarks.append(f"No hardware run is saved in {Path(folder).absolute()}.")
    return _listing(folder, journals, remarks)


@command()
def cancel_jobs(folder: RunFolder) -> JobsResult:
    """Cancel what the run still has waiting or running at IBM. Shots that were paid for are kept.

    >>> cancel_jobs("bell").jobs[-1].state  # doctest: +SKIP
    'cancelled'
    """
    journal, cancelled = Journal(folder), 0
    if unsettled := [job for job in journal.jobs if job.state in UNSETTLED]:
        client = _connect(journal.setup.instance)
        cancelled = sum(tracking.cancel(client, job) for job in unsettled)
        # A process that still waits for the job records its end itself.
        with contextlib.suppress(BusyError), journal.locked():
            for job in journal.jobs:
                if job.state in UNSETTLED:
                    tracking.review(client, job)
                    await_usage(client, [job], BRIEF_USAGE_SECONDS)
    return _listing(folder, [journal], [f"Cancelled {counted(cancelled, 'job')}."])


def _connect(instance: str) -> Client:
    return sign_in(instance, tell)[0]


def _listing(folder: PathLike, journals: Sequence[Journal], remarks: list[str]) -> JobsResult:
    client_for = functools.cache(_connect)
    problems: dict[str, str] = {}

    def row(journal: Journal, job: Job) -> JobRow:
        instance, state = journal.setup.instance, job.state or "unknown"
        if job.is_reserved and instance not in problems:
            try:
                client = client_for(instance)
                tracking.read_usage(client, job)
                if job.state is None:
                    state = next((each.state for each in tracking.states(client, job)), "not at IBM")
                    state = "done, not fetched" if state == DONE else state
            except (InputError, RunError) as error:
                problems[instance] = f"Some states are unknown. {error}"
        run, shots = display_path(journal.folder), job.plan.samples
        return JobRow(run, job.device, job.id, job.tag, state, shots, job.seconds, not job.is_reserved)

    rows = [row(each, job) for each in journals for job in each.jobs]
    unfinished = [each for each in journals if each.pending or not holds_record(each.folder, RUN)]
    return JobsResult(
        settings={"folder": str(folder)},
        jobs=rows,
        unfinished=[display_path(each.folder) for each in unfinished],
        remarks=[*remarks, *dict.fromkeys(problems.values()), *(each.next_step() for each in unfinished)],
    )
