"""What a hardware run has on disk, from before its first submission.

    hardware.json, .npz        the device, its calibration, the options and the command
    jobs/0001/job.json, .npz   a job's tag and layout, written before it is submitted
    jobs/0001/id.txt           IBM's name for the job
    jobs/0001/outcome.json     how it ended, with every measured shot in outcome.npz

Each file is written once and atomically, so that a kill at any moment leaves a journal that can be resumed.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from classical.errors import InputError
from classical.storage import PathLike, holds_record, load_record, reading_record, save_record, write_text

from . import HARDWARE
from .batch import Delivery
from .calibration import Calibration
from .messages import refuse_journal, resume_command, shown
from .packing import JobPlan, Layout

FORMAT_VERSION = 1
DONE, FAILED, CANCELLED, TIMED_OUT, LOST, UNSENT = (
    "done",
    "failed",
    "cancelled",
    "timed out",
    "lost",
    "unsent",
)


@dataclass(frozen=True)
class Setup:
    """What a run fixes at its first submission. `instance` names an instance, and grants no access to it."""

    device: str
    instance: str
    plan: str
    budget: float
    dynamical_decoupling: bool
    twirling: bool
    command: Mapping[str, Any] | None


class Origin(NamedTuple):
    """Which request a job serves: a call, a batch within it, and that batch's digest."""

    call: int
    batch: int
    digest: str
    seed: int


@dataclass(frozen=True)
class Outcome:
    state: str
    seconds: float = 0.0
    """The QPU time of the job and its duplicates: as IBM reports it, or else as estimated."""
    id: str | None = None
    reason: str = ""
    duplicates: int = 0


@dataclass
class Job:
    folder: Path
    tag: str
    origin: Origin
    plan: JobPlan
    id: str | None = None
    outcome: Outcome | None = None

    @classmethod
    def load(cls, folder: Path) -> "Job":
        _, fields, arrays = load_record(folder, "job", FORMAT_VERSION)
        with reading_record(folder, "job"):
            layouts = {n: Layout(arrays[f"places_{n}"], arrays[f"bindings_{n}"]) for n in fields["circuits"]}
            plan = JobPlan(fields["shots"], layouts, fields["estimated_seconds"], fields["samples"])
            job = cls(folder, fields["tag"], Origin(**fields["origin"]), plan)
            if (folder / "id.txt").exists():
                job.id = (folder / "id.txt").read_text(encoding="utf-8").strip()
            if holds_record(folder, "outcome"):
                job.outcome = Outcome(**load_record(folder, "outcome", FORMAT_VERSION).fields)
                job.id = job.outcome.id
        return job

    @property
    def state(self) -> str | None:
        return None if self.outcome is None else self.outcome.state

    @property
    def seconds(self) -> float:
        """What the job counts against the budget."""
        return self.plan.seconds if self.outcome is None else self.outcome.seconds

    def record_id(self, name: str) -> None:
        write_text(self.folder / "id.txt", name + "\n")
        self.id = name

    def record_outcome(self, outcome: Outcome, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        save_record(self.folder, "outcome", FORMAT_VERSION, asdict(outcome), arrays or {})
        self.outcome, self.id = outcome, outcome.id

    def delivery(self) -> Delivery:
        arrays = load_record(self.folder, "outcome", FORMAT_VERSION).arrays
        with reading_record(self.folder, "outcome"):
            return Delivery(self.plan, {number: arrays[f"outcomes_{number}"] for number in self.plan.layouts})


class Journal:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        _, fields, arrays = load_record(folder, HARDWARE, FORMAT_VERSION)
        with reading_record(folder, HARDWARE):
            self.setup, self.calibration = Setup(**fields), Calibration(arrays)
        self.jobs: list[Job] = []
        self._refresh()

    @classmethod
    def create(cls, folder: Path, setup: Setup, calibration: Calibration) -> "Journal":
        folder.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            refuse_journal(folder)
            save_record(folder, HARDWARE, FORMAT_VERSION, asdict(setup), calibration.arrays)
        return cls(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one process at a time may submit or record. The lock ends with a process that is killed."""
        with _lock(self.folder):
            self._refresh()
            yield

    def _refresh(self) -> None:
        ended = {job.folder: job for job in self.jobs if job.outcome}
        folders = sorted(path.parent for path in self.folder.glob("jobs/*/job.json"))
        self.jobs = [ended.get(folder) or Job.load(folder) for folder in folders]

    @property
    def spent(self) -> float:
        return sum(job.seconds for job in self.jobs)

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.outcome is None]

    def next_step(self) -> str:
        if self.setup.command is not None:
            return f"To finish the run: {resume_command(self.folder)}"
        seed = f"seed={self.jobs[-1].origin.seed}" if self.jobs else "its seed"
        backend = f"qagents.IBM.resume({shown(self.folder)!r})"
        return f"To finish the run, repeat the call with {seed} and backend={backend}."

    def add(self, origin: Origin, plan: JobPlan) -> Job:
        folder = self.folder / "jobs" / f"{len(self.jobs) + 1:04d}"
        job = Job(folder, f"qagents-{secrets.token_hex(8)}", origin, plan)
        fields = {
            "tag": job.tag,
            "origin": origin._asdict(),
            "shots": plan.shots,
            "samples": plan.samples,
            "circuits": list(plan.layouts),
            "estimated_seconds": plan.seconds,
        }
        arrays = {
            f"{name}_{number}": array
            for number, layout in plan.layouts.items()
            for name, array in layout._asdict().items()
        }
        save_record(folder, "job", FORMAT_VERSION, fields, arrays)
        self.jobs.append(job)
        return job


class BusyError(InputError):
    """Another process holds the journal."""


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise BusyError(f"Another process is running {folder}. Let it finish, or stop it first.") from None
    with held:
        yield
