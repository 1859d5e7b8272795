"""What a hardware run has on disk, from before its first submission.

    hardware.json, .npz        the device, its calibration, the options and the command
    moves/0001/device.json     a device that the run has moved to, with its calibration in device.npz
    jobs/0001/job.json, .npz   a job's tag, time limit and layout, written before it is submitted
    jobs/0001/id.txt           IBM's name for the job
    jobs/0001/seed.txt         the seed of a call that took the job over before its shots were used
    jobs/0001/outcome.json     how it ended, with every measured shot in outcome.npz
    jobs/0001/usage.json       its QPU time, once IBM has reported that as final

Each file is written atomically, so that a kill at any moment leaves a journal that can be resumed. The keys
in the files are spelled out here and nowhere else, apart from the arrays of a `Calibration`.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from classical.errors import InputError
from classical.storage import PathLike, holds_record, load_record, reading_record, save_record, write_text

from . import HARDWARE
from .folders import display_path, refuse_journal, resume_command
from .planning.batch import Delivery
from .planning.calibration import Calibration
from .planning.packing import JobPlan, Layout

FORMAT_VERSION = 2
DONE = "done"
FAILED = "failed"
CANCELLED = "cancelled"
TIMED_OUT = "timed out"
EMPTY = "empty"
"""Done, but IBM has no result for it."""
LOST = "lost"
"""Accepted, but no longer known to IBM."""
UNSENT = "unsent"
"""Stopped before it was sent. It costs nothing."""
UNCONFIRMED = "unconfirmed"
"""Perhaps sent, but neither answered with a job nor shown by IBM's search. It may appear at any time."""
SURPLUS = "surplus"
"""Done, but only after another job had taken its place. Its shots are saved, and not used."""

# The keys in hardware.json, each with the field of `Setup` that it holds.
SETUP_SCHEMA = {
    "device": "device",
    "instance": "instance",
    "plan": "plan",
    "budget": "budget",
    "dynamical_decoupling": "dynamical_decoupling",
    "twirling": "twirling",
    "command": "command",
}
# The keys of `origin` in job.json, in the order of the fields of `Origin`.
ORIGIN_KEYS = ("call", "batch", "digest", "seed")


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

    @property
    def request(self) -> tuple[int, int]:
        """The call and the batch, which a job shares with its replacements."""
        return self.call, self.batch


class Outcome(NamedTuple):
    """How a job ended: one of the states above, IBM's name for it, and IBM's reason."""

    state: str
    id: str | None = None
    reason: str = ""


@dataclass
class Job:
    """Times are QPU seconds."""

    folder: Path
    tag: str
    origin: Origin
    plan: JobPlan
    device: str
    time_limit: float
    budget: float | None
    """The run's budget when the job was sent. Format 1 saved neither that nor the time limit."""
    task: str | None = None
    """The key of the sweep's task that it serves."""
    id: str | None = None
    outcome: Outcome | None = None
    usage: float | None = None
    """IBM's final figure."""
    unconfirmed_usage: float | None = None
    """A figure of format 1, which did not tell a final one from a pending one."""
    is_in_other_units: bool = False
    """Whether IBM has given its final usage without seconds. This is not saved."""
    is_replaced: bool = False
    """Whether a later job serves the same request."""

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> "Job":
        """Read a job's folder, of any format version."""
        _, saved, arrays = load_record(folder, "job", FORMAT_VERSION)
        with reading_record(folder, "job"):
            layouts = {n: Layout(arrays[f"places_{n}"], arrays[f"bindings_{n}"]) for n in saved["circuits"]}
            job = cls(
                folder,
                saved["tag"],
                Origin(*(saved["origin"][key] for key in ORIGIN_KEYS)),
                JobPlan(saved["shots"], layouts, saved["estimated_seconds"], saved["samples"]),
                device=saved.get("device", setup.device),
                time_limit=saved.get("time_limit", setup.budget),
                budget=saved.get("budget"),
                task=saved.get("task"),
            )
            if (folder / "id.txt").exists():
                job.id = (folder / "id.txt").read_text(encoding="utf-8").strip()
            if (folder / "seed.txt").exists():
                job.origin = job.origin._replace(seed=int((folder / "seed.txt").read_bytes()))
            if holds_record(folder, "outcome"):
                job._load_outcome()
            if holds_record(folder, "usage"):
                job.usage = float(load_record(folder, "usage", FORMAT_VERSION).fields["seconds"])
        return job

    def _load_outcome(self) -> None:
        saved = load_record(self.folder, "outcome", FORMAT_VERSION).fields
        self.outcome, self.id = Outcome(saved["state"], saved["id"], saved["reason"]), saved["id"]
        # In place of a figure that IBM did not have yet, format 1 saved zero or the estimate.
        if saved.get("seconds", 0) not in (0, self.plan.seconds) and self.state != TIMED_OUT:
            self.unconfirmed_usage = saved["seconds"]

    def save(self) -> None:
        """Write what must be on disk before the job is submitted."""
        saved = {
            "tag": self.tag,
            "origin": dict(zip(ORIGIN_KEYS, self.origin, strict=True)),
            "device": self.device,
            "task": self.task,
            "time_limit": self.time_limit,
            "budget": self.budget,
            "shots": self.plan.shots,
            "samples": self.plan.samples,
            "circuits": list(self.plan.layouts),
            "estimated_seconds": self.plan.seconds,
        }
        arrays: dict[str, np.ndarray] = {}
        for number, layout in self.plan.layouts.items():
            arrays |= {f"places_{number}": layout.places, f"bindings_{number}": layout.bindings}
        save_record(self.folder, "job", FORMAT_VERSION, saved, arrays)

    @property
    def state(self) -> str | None:
        """How it ended, or None while it is outstanding."""
        return None if self.outcome is None else self.outcome.state

    @property
    def seconds(self) -> float:
        """What the job counts against the budget: its time limit, until IBM has reported its usage."""
        if self.usage is not None:
            return self.usage
        return 0.0 if self.state == UNSENT else self.unconfirmed_usage or self.time_limit

    @property
    def is_reserved(self) -> bool:
        """Whether `seconds` is only a bound, which IBM's report may lower."""
        return self.usage is None and self.unconfirmed_usage is None and self.state not in (UNSENT, TIMED_OUT)

    @property
    def is_usage_pending(self) -> bool:
        """Whether it counts at its time limit, and waiting may end that."""
        return self.is_reserved and not self.is_in_other_units and self.state not in (LOST, UNCONFIRMED)

    def record_id(self, name: str) -> None:
        """Save IBM's name for the job."""
        write_text(self.folder / "id.txt", name + "\n")
        self.id = name

    def record_seed(self, seed: int) -> None:
        """Give the job to a call with another seed."""
        write_text(self.folder / "seed.txt", f"{seed}\n")
        self.origin = self.origin._replace(seed=seed)

    def record_outcome(self, outcome: Outcome, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """Save how it ended, with its shots."""
        saved = {"state": outcome.state, "id": outcome.id, "reason": outcome.reason}
        save_record(self.folder, "outcome", FORMAT_VERSION, saved, arrays or {})
        self.outcome, self.id = outcome, outcome.id

    def reopen(self, name: str) -> None:
        """Make a job that ended without shots outstanding again, because IBM has it after all."""
        self.record_id(name)
        (self.folder / "outcome.json").unlink()
        self.outcome = None

    def save_usage(self) -> None:
        """Save `usage`, once it is known."""
        if self.usage is not None and not holds_record(self.folder, "usage"):
            save_record(self.folder, "usage", FORMAT_VERSION, {"seconds": self.usage}, {})

    def delivery(self) -> Delivery:
        """Read the shots of a job that is done."""
        arrays = load_record(self.folder, "outcome", FORMAT_VERSION).arrays
        with reading_record(self.folder, "outcome"):
            return Delivery(self.plan, {number: arrays[f"outcomes_{number}"] for number in self.plan.layouts})


class Journal:
    """`device` and `calibration` are those that the run began with, or last moved to."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        _, saved, arrays = load_record(folder, HARDWARE, FORMAT_VERSION)
        with reading_record(folder, HARDWARE):
            self.setup = Setup(**{field: saved[key] for key, field in SETUP_SCHEMA.items()})
            if moves := self._numbered("moves", "device"):
                _, saved, arrays = load_record(moves[-1], "device", FORMAT_VERSION)
            self.device: str = saved["device"]
        self.calibration = Calibration(arrays)
        self.jobs: list[Job] = []
        self._refresh()

    @classmethod
    def create(cls, folder: Path, setup: Setup, calibration: Calibration) -> "Journal":
        """Start a journal in a folder that holds none."""
        folder.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            refuse_journal(folder)
            saved = {key: getattr(setup, field) for key, field in SETUP_SCHEMA.items()}
            save_record(folder, HARDWARE, FORMAT_VERSION, saved, calibration.arrays)
        return cls(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Only one process at a time may submit or record. The lock ends with a process that is killed."""
        with _lock(self.folder):
            self._refresh()
            yield

    def _numbered(self, name: str, kind: str) -> list[Path]:
        folders = [path.parent for path in self.folder.glob(f"{name}/*/{kind}.json")]
        return sorted(folders, key=lambda folder: (len(folder.name), folder.name))

    def _refresh(self) -> None:
        """Read what another process may have changed."""
        final = {job.folder: job for job in self.jobs if job.state in (DONE, FAILED, CANCELLED, TIMED_OUT)}
        self.jobs = [final.get(each) or Job.load(each, self.setup) for each in self._numbered("jobs", "job")]
        last = {job.origin.request: job for job in self.jobs}
        for job in self.jobs:
            job.is_replaced = last[job.origin.request] is not job

    @property
    def budget(self) -> float:
        """The one under which the last job was sent."""
        return (self.jobs[-1].budget if self.jobs else None) or self.setup.budget

    @property
    def spent(self) -> float:
        """The QPU seconds that count against the budget."""
        return sum(job.seconds for job in self.jobs)

    @property
    def reserved(self) -> float:
        """The part of `spent` that stands in for usage that IBM has not reported."""
        return sum(job.seconds for job in self.jobs if job.is_reserved)

    @property
    def pending(self) -> list[Job]:
        """The jobs whose end is not on disk."""
        return [job for job in self.jobs if job.outcome is None]

    def serving(self, origin: Origin) -> list[Job]:
        """The jobs for this request, oldest first."""
        return [job for job in self.jobs if job.origin.request == origin.request]

    def next_step(self) -> str:
        """A sentence on how to finish the run."""
        if self.setup.command is not None:
            return f"To finish the run: {resume_command(self.folder)}"
        if any(job.task for job in self.jobs):
            return "To finish the run, repeat the sweep's command."
        seed = f"seed={self.jobs[-1].origin.seed}" if self.jobs else "its seed"
        backend = f"qagents.IBM.resume({display_path(self.folder)!r})"
        return f"To finish the run, repeat the call with {seed} and backend={backend}."

    def add(self, origin: Origin, plan: JobPlan, *, time_limit: int, budget: float, task: str | None) -> Job:
        """Save a job under a new tag, before it is submitted."""
        folder = self.folder / "jobs" / f"{len(self.jobs) + 1:04d}"
        tag = f"qagents-{secrets.token_hex(8)}"
        job = Job(folder, tag, origin, plan, self.device, time_limit, budget, task)
        job.save()
        for earlier in self.serving(origin):
            earlier.is_replaced = True
        self.jobs.append(job)
        return job

    def save_device(self) -> None:
        """Record that further jobs go to `device`."""
        folder = self.folder / "moves" / f"{len(self._numbered('moves', 'device')) + 1:04d}"
        save_record(folder, "device", FORMAT_VERSION, {"device": self.device}, self.calibration.arrays)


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
