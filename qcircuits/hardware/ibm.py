"""`IBM`: one consent, one budget and one journal, for any number of calls."""

import contextlib
import copy
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from qiskit.providers import BackendV2
from qiskit.transpiler import Target

from classical.checks import positive_number
from classical.errors import InputError, RunError
from classical.storage import PathLike, refuse_results

from ..running.requests import Executor, Provider
from ..running.transpiling import check_native
from . import DEFAULT_BUDGET, LEAST_BUSY, RUNS_FOLDER, is_hardware, tracking
from .batch import Batch
from .calibration import Calibration
from .client import Client, adopt, connect
from .journal import DONE, UNSENT, Job, Journal, Origin, Setup
from .messages import DryRun, Quote, confirm, refuse_journal, resume_command, shown, tell
from .packing import MAX_JOB_SECONDS, JobPlan, packed_circuit
from .replay import Calls, mismatch

Answer = TypeVar("Answer")


class IBM(Provider):
    """One of IBM's devices, to pass as the `backend` of one call or of many.

    `device` is `"ibm"` for the least busy one, a name such as `"ibm_kingston"`, or an `IBMBackend`. Before
    the first job, the cost is shown and a confirmation is asked, unless `yes` is set. All calls together
    spend at most `budget` QPU seconds. With `dry_run`, a call raises `DryRun` instead of submitting. Jobs,
    shots and results are saved in `out`, or else in a new folder below `qagents-runs`.

    >>> hardware = IBM("ibm_kingston", budget=20, yes=True, out="bell")  # doctest: +SKIP
    >>> qagents.game("different-targets", backend=hardware)  # doctest: +SKIP
    """

    def __init__(
        self,
        device: str | BackendV2 = LEAST_BUSY,
        *,
        budget: float = DEFAULT_BUDGET,
        yes: bool = False,
        dry_run: bool = False,
        instance: str | None = None,
        dynamical_decoupling: bool = False,
        twirling: bool = False,
        out: PathLike | None = None,
    ) -> None:
        if not is_hardware(device):
            raise InputError(
                f"device must be 'ibm', a name such as 'ibm_kingston' or an IBMBackend, not {device!r}."
            )
        switches = {
            "yes": yes,
            "dry_run": dry_run,
            "twirling": twirling,
            "dynamical_decoupling": dynamical_decoupling,
        }
        for name, value in switches.items():
            if not isinstance(value, bool):
                raise InputError(f"{name} must be True or False, not {value!r}.")
        self.budget = positive_number("budget", budget)
        self.dry_run, self.dynamical_decoupling, self.twirling = dry_run, dynamical_decoupling, twirling
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self.folder = Path(Path(RUNS_FOLDER, name) if out is None else out).absolute()
        self._refuse_taken_folder()
        self.journal: Journal | None = None
        self.command: Mapping[str, Any] | None = None
        """How `qagents jobs resume` can repeat the work. A command that sets it saves its own result."""
        self.rehearsed: list[JobPlan] | None = None
        """The jobs that would have run, in the copy of this object that `quote` hands out."""
        self._device, self._instance = device, instance
        self._has_consent, self._is_quoted = yes, False
        self._client: Client | None = None
        self.calls = Calls()

    @classmethod
    def resume(
        cls, folder: PathLike, *, budget: float | None = None, yes: bool = False, dry_run: bool = False
    ) -> "IBM":
        """Continue a saved run. Repeat its calls with their seeds: they get the shots that were paid for."""
        journal = Journal(folder)
        setup = journal.setup
        hardware = cls(
            setup.device,
            budget=setup.budget if budget is None else budget,
            yes=yes,
            dry_run=dry_run,
            instance=setup.instance,
            dynamical_decoupling=setup.dynamical_decoupling,
            twirling=setup.twirling,
        )
        hardware.folder, hardware.journal, hardware.command = journal.folder, journal, setup.command
        hardware.calls = Calls(journal)
        return hardware

    @property
    def spent(self) -> float:
        """The QPU seconds of all jobs so far."""
        return 0.0 if self.journal is None else self.journal.spent

    def quote(self, work: Callable[["IBM"], object]) -> Quote:
        """What `work(backend)` would cost. It runs on stand-in shots, so it should save nothing."""
        return self._quote(self._rehearse(work)[1], is_whole=True)

    def run(self, work: Callable[["IBM"], Answer]) -> Answer:
        """`work(backend)`, after the cost of all its jobs has been shown and agreed to."""
        if self.journal is None:
            answer, plans = self._rehearse(work)
            if not (plans or self.dry_run):
                return answer
            self._approve(plans, is_whole=True)
        return work(self)

    def _rehearse(self, work: Callable[["IBM"], Answer]) -> tuple[Answer, list[JobPlan]]:
        self.target  # noqa: B018  (The stand-in shares the connection and the calibration.)
        stand_in = copy.copy(self)
        plans = stand_in.rehearsed = []
        return work(stand_in), plans

    def executor(self, seed: int) -> Executor:
        from .executor import HardwareExecutor

        return HardwareExecutor(self, seed)

    @property
    def client(self) -> Client:
        """Connects on first use. A run whose shots are all on disk never does."""
        if self._client is None:
            self._client = (connect if isinstance(self._device, str) else adopt)(self._device, self._instance)
        return self._client

    @property
    def device(self) -> str:
        return str(self.client.backend.name) if self.journal is None else self.journal.setup.device

    @cached_property
    def calibration(self) -> Calibration:
        if self.journal is not None:
            return self.journal.calibration
        client = self.client
        return client.ask(lambda: Calibration.of(client.backend))

    @cached_property
    def target(self) -> Target:
        """The device as it was when the run began. Circuits are routed for this, and placed by `_current`."""
        return self.calibration.target()

    def _current(self) -> Target:
        client = self.client
        return client.ask(lambda: client.backend.target)

    def plan(self, batch: Batch, delivered: Sequence[JobPlan] = ()) -> list[JobPlan]:
        return batch.plan(self._current(), delivered, twirling=self.twirling)

    def fill(self, batch: Batch, origin: Origin) -> list[Job]:
        """The finished jobs that answer the batch: saved ones, awaited ones, and only then new ones."""
        with self._next_step_on_failure(origin):
            if self.journal is None:
                self._approve(self.plan(batch), is_whole=False)
                self.journal = self._new_journal()
            with self.journal.locked():
                return self._fill(self.journal, batch, origin)

    def _fill(self, journal: Journal, batch: Batch, origin: Origin) -> list[Job]:
        jobs = [job for job in journal.jobs if job.origin[:2] == origin[:2]]
        for job in jobs:
            if job.origin.digest != origin.digest:
                raise mismatch(job, origin.seed)
            if job.outcome is None:
                self._collect(job)
        done = [job for job in jobs if job.state == DONE]
        while not batch.is_answered(delivered := [job.plan for job in done]):
            plans = self.plan(batch, delivered)
            self._approve(plans, is_whole=False)
            done.append(self._run_job(journal, batch, origin, plans[0]))
        return done

    def fetch(self) -> None:
        """Wait for the jobs that are outstanding, and save their shots. This submits nothing."""
        if self.journal is not None:
            with self.journal.locked():
                for job in self.journal.pending:
                    self._collect(job)

    def _collect(self, job: Job) -> None:
        if self.dry_run:
            tell(f"The job tagged {job.tag} is outstanding. Waiting for it costs nothing more.")
            raise DryRun(self._quote([], is_whole=False))
        outcome = tracking.follow(self.client, job)
        if outcome.state not in (DONE, UNSENT):
            raise tracking.failure(outcome)

    def _run_job(self, journal: Journal, batch: Batch, origin: Origin, plan: JobPlan) -> Job:
        pubs, target = [], self._current()
        for number, layout in plan.layouts.items():
            group = batch.groups[number]
            pubs.append(
                packed_circuit(group.compiled.shape.circuit, group.values(), layout, target.num_qubits)
            )
            check_native(pubs[-1][0], target)
        # Jobs run one at a time, each capped at all that is left, so together they cannot pass the budget.
        cap = min(int(self.budget - self.spent), MAX_JOB_SECONDS)
        unsent = [job for job in journal.jobs if job.state == UNSENT and job.origin == origin]
        job = journal.add(origin, plan)
        tracking.submit(self.client, job, pubs, journal.setup, cap)
        tell(f"Submitted job {job.id or job.tag} to {self.device}: about {plan.seconds:,.1f} QPU seconds.")
        for stray in unsent:
            tracking.cancel(self.client, stray)
        outcome = tracking.follow(self.client, job)
        if outcome.state != DONE:
            raise tracking.failure(outcome)
        return job

    def _approve(self, plans: Sequence[JobPlan], *, is_whole: bool) -> None:
        quote = self._quote(plans, is_whole=is_whole)
        if self.dry_run:
            raise DryRun(quote)
        if not self._is_quoted:
            tell(str(quote))
        if obstacle := quote.obstacle():
            raise obstacle
        if not self._has_consent:
            confirm()
        self._has_consent = self._is_quoted = True

    def _quote(self, plans: Sequence[JobPlan], *, is_whole: bool) -> Quote:
        status = self.client.status()
        if plans and not status.operational:
            raise RunError(
                f"{self.device} is offline ({self.client.redacted(status.status_msg)}). Try later"
                + (
                    ", or use the backend ibm, which picks a device that is online."
                    if self.journal is None
                    else "."
                )
            )
        return Quote(
            device=self.device,
            plan=str(self.client.instance),
            queue=status.pending_jobs,
            jobs=len(plans),
            shots=sum(plan.samples for plan in plans),
            executions=sum(plan.executions for plan in plans),
            qpu_seconds=sum(plan.seconds for plan in plans),
            allowance=self.client.allowance(),
            budget=self.budget,
            spent=self.spent,
            is_whole=is_whole,
        )

    def _refuse_taken_folder(self) -> None:
        refuse_journal(shown(self.folder))
        refuse_results(shown(self.folder))

    def _new_journal(self) -> Journal:
        self._refuse_taken_folder()
        instance = self.client.instance
        setup = Setup(
            self.device,
            instance.crn,
            str(instance),
            self.budget,
            self.dynamical_decoupling,
            self.twirling,
            self.command,
        )
        journal = Journal.create(self.folder, setup, self.calibration)
        tell(f"Saving the run in {shown(self.folder)}.")
        return journal

    @contextlib.contextmanager
    def _next_step_on_failure(self, origin: Origin) -> Iterator[None]:
        self.calls.take(origin.call)
        try:
            yield
        except BaseException as error:
            self.calls.release(origin.call)
            if self.journal is None or isinstance(error, DryRun):
                raise
            step = self.journal.next_step()
            if isinstance(error, InputError | RunError):
                raise type(error)(f"{error}\n{step}") from None
            if self.journal.pending:
                cancel = resume_command(self.folder, "cancel")
                tell(f"Stopped, but the job goes on at IBM. To stop it too: {cancel}")
            tell(step)
            raise
