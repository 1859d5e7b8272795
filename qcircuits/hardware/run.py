"""The jobs of one hardware run: under one consent, within one budget and in one journal."""

import contextlib
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from qiskit.providers import BackendV2

from classical.checks import positive_number
from classical.errors import InputError, RunError
from classical.storage import PathLike, refuse_results

from ..running.transpiling import check_native
from . import ANY_DEVICE, DEFAULT_BUDGET, RUNS_FOLDER, is_hardware
from .budget import (
    BRIEF_USAGE_SECONDS,
    TIME_LIMIT_FACTOR,
    USAGE_SECONDS,
    await_usage,
    refuse_repeated_timeout,
    sufficient_budget,
    time_limit,
)
from .calls import Calls, mismatch
from .consent import Console, DryRun, Quote, check_switches, refuse_in_rehearsal
from .folders import DeviceError, display_path, refuse_journal, resume_command
from .journal import DONE, UNCONFIRMED, UNSENT, Job, Journal, Origin, Setup
from .planning.batch import Batch
from .planning.calibration import Calibration
from .planning.packing import JobPlan, packed_circuit
from .service import tracking
from .service.account import adopt, sign_in
from .service.client import ONLINE, Client, DeviceStatus
from .service.devices import Device, open_device
from .service.transport import RateLimitError

# After so many unconfirmed submissions for one request, a 429 stops the run. Each holds part of the budget.
MAX_UNCONFIRMED = 3


class HardwareRun:
    """The arguments are explained at `IBM`. IBM is first contacted when a job is to be planned."""

    console = Console()

    def __init__(
        self,
        device: str | BackendV2 = ANY_DEVICE,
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
        if instance is not None and not (isinstance(instance, str) and instance.strip()):
            raise InputError(f"instance must be an instance's name or CRN, not {instance!r}.")
        check_switches(yes=yes, dry_run=dry_run, twirling=twirling, dynamical_decoupling=dynamical_decoupling)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self.folder = Path(Path(RUNS_FOLDER, name) if out is None else out).absolute()
        self.budget, self.dry_run = positive_number("budget", budget), dry_run
        self.dynamical_decoupling, self.twirling = dynamical_decoupling, twirling
        self.journal: Journal | None = None
        self.calls = Calls()
        self.command: Mapping[str, Any] | None = None
        """How `qagents jobs resume` can repeat the work. A command that sets it saves its own result."""
        self._wanted_device, self._instance = device, instance
        self._has_consent, self._is_quoted = yes, False
        self._awaited: set[str] = set()
        self._estimates: list[float] = []
        """Of the rehearsed jobs that are not done yet, in QPU seconds."""
        self._is_move_unsaved = False
        self._turn = threading.RLock()
        self._refuse_taken_folder()

    def __str__(self) -> str:
        """What a result that needed no circuit records as its backend."""
        return self._wanted_device if isinstance(self._wanted_device, str) else str(self._wanted_device.name)

    def continue_in(self, journal: Journal) -> None:
        """Take over a saved run, and ask IBM for the usage that it lacks."""
        self.folder, self.journal, self.command = journal.folder, journal, journal.setup.command
        self.calls = Calls(journal)
        if reserved := [job for job in journal.jobs if job.outcome and job.is_reserved]:
            # A run whose shots are all on disk goes on without an account or a connection.
            with contextlib.suppress(InputError, RunError):
                await_usage(self.client, reserved, 0, save=not self.dry_run)

    def move(self, name: str) -> None:
        """Send further jobs to another device of the instance. Nothing changes before one is agreed to."""
        assert self.journal is not None
        device = self._device = open_device([self.client], name)
        self.journal.device, self.journal.calibration = device.name, device.calibration
        self._is_move_unsaved = True

    def _save_move(self, journal: Journal) -> None:
        if self._is_move_unsaved:
            journal.save_device()
            self._is_move_unsaved = False

    def stranded_jobs(self) -> list[Job]:
        """Those that wait at a device which the run has left. Consent to a new job cancels them."""
        elsewhere = [job for job in self.journal.pending if job.device != self.device] if self.journal else []
        return [job for job in elsewhere if tracking.is_stranded(self.client, job)]

    @cached_property
    def client(self) -> Client:
        """A saved run reaches its instance without its device, which may have been retired."""
        if self.journal is None:
            return self._device.client
        return sign_in(self.journal.setup.instance, self.console.tell)[0]

    @cached_property
    def _device(self) -> Device:
        wanted = self._wanted_device
        if self.journal is not None:
            self._working_status()
            return Device.of(self.client, self.client.backend(self.journal.device))
        if isinstance(wanted, str):
            return open_device(sign_in(self._instance, self.console.tell), wanted)
        client = adopt(wanted, self._instance, self.console.tell)
        return Device.of(client, client.backend(wanted.name, wanted.calibration_id))

    @property
    def device(self) -> str:
        """The name of the device that gets the next job."""
        return self._device.name if self.journal is None else self.journal.device

    @property
    def calibration(self) -> Calibration:
        """As it was when the run began. Circuits are routed by it, and placed by the present one."""
        return self._device.calibration if self.journal is None else self.journal.calibration

    @property
    def spent(self) -> float:
        """The QPU seconds of all jobs so far. One whose usage is not final counts at its time limit."""
        return 0.0 if self.journal is None else self.journal.spent

    @property
    def reserved(self) -> float:
        """The part of `spent` that is time limits, which IBM's final figures may lower."""
        return 0.0 if self.journal is None else self.journal.reserved

    def plan(self, batch: Batch, delivered: Sequence[JobPlan] = ()) -> list[JobPlan]:
        """The jobs that the batch needs beyond the `delivered` ones."""
        if batch.is_answered(delivered):
            return []
        plans = batch.plan(self._device.calibration, delivered, twirling=self.twirling)
        if not plans:
            raise self.unusable(f"{self.device} has too few working qubits for this circuit.")
        return plans

    def unusable(self, reason: str) -> DeviceError:
        """The error for a device that cannot take a job, with the way on."""
        return DeviceError(reason, None if self.journal is None else self.folder)

    def fill(self, batch: Batch, call: int | None, index: int, seed: int) -> list[Job]:
        """The finished jobs that answer a call's batch: saved ones, awaited ones, and only then new ones.

        `index` counts the call's batches. At its first, `call` is None, and the jobs tell its number.
        """
        refuse_in_rehearsal()
        digest = batch.digest()
        with self._turn:
            if self.journal is None:
                self.approve(self.plan(batch), is_whole=False)
                self.journal = self._new_journal()
            with self.journal.locked():
                call = self.calls.number(self.journal, digest, seed) if call is None else call
                with self._next_step_on_failure(self.journal, call):
                    return self._fill(self.journal, batch, Origin(call, index, digest, seed))

    def _fill(self, journal: Journal, batch: Batch, origin: Origin) -> list[Job]:
        def done() -> list[Job]:
            return [job for job in journal.serving(origin) if job.state == DONE]

        stranded = {job.tag for job in self.stranded_jobs()}
        for job in journal.serving(origin):
            if job.origin.digest != origin.digest:
                raise mismatch(job, origin.seed)
            if job.outcome is None and job.tag not in stranded:
                self._collect(job)
        while not batch.is_answered(job.plan for job in done()):
            if self.stranded_jobs():
                self.approve(self.plan(batch, [job.plan for job in done()]), is_whole=False)
                self._save_move(journal)
                # One that has started while the user decided is left to finish.
                for job in self.stranded_jobs():
                    tracking.cancel(self.client, job)
            self._review(journal)
            if plans := self.plan(batch, [job.plan for job in done()]):
                self._free_reserved_time(journal, plans[0])
                if not self.dry_run:
                    refuse_repeated_timeout(journal.serving(origin), self.budget, self.spent)
                self.approve(plans, is_whole=False)
                self._save_move(journal)
                self._run_job(journal, batch, origin, plans[0])
        return done()

    def fetch(self) -> None:
        """Wait for the jobs that are outstanding, and save their shots and a move. This submits nothing."""
        if self.journal is not None:
            with self.journal.locked():
                self._save_move(self.journal)
                stranded = {job.tag for job in self.stranded_jobs()}
                while jobs := [job for job in self.journal.pending if job.tag not in stranded]:
                    self._collect(jobs[0])

    def _collect(self, job: Job) -> None:
        if self.dry_run:
            self.console.tell(f"The job tagged {job.tag} is outstanding. Waiting for it costs nothing more.")
            raise DryRun(self.quote_for([], is_whole=False))
        self._review_replaced(job)
        outcome = tracking.follow(self.client, job)
        self._review_replaced(job)
        await_usage(self.client, [job], BRIEF_USAGE_SECONDS)
        if outcome.state == UNCONFIRMED:
            self._tell_unconfirmed(job)
        elif outcome.state not in (DONE, UNSENT) and not job.is_replaced:
            raise tracking.failure(outcome)

    def _tell_unconfirmed(self, job: Job) -> None:
        self.console.tell(
            f"IBM does not show the job tagged {job.tag}. It may still appear, so it counts at its time "
            f"limit, {job.time_limit:,g} s."
        )

    def _review_replaced(self, job: Job) -> None:
        """The jobs that this one replaces may still turn up, or get their result."""
        assert self.journal is not None
        for earlier in self.journal.serving(job.origin):
            if earlier is not job and earlier.is_replaced:
                tracking.review(self.client, earlier)
                await_usage(self.client, [earlier], 0)

    def _review(self, journal: Journal) -> None:
        """Before a new job, learn from IBM what has become of the earlier ones, and what they cost."""
        if not self.dry_run:
            for job in journal.jobs:
                tracking.review(self.client, job)
        await_usage(self.client, journal.jobs, 0, save=not self.dry_run)

    def _free_reserved_time(self, journal: Journal, plan: JobPlan) -> None:
        """Wait for the usage of earlier jobs, once for each, if the next needs the time that they hold."""
        jobs = [job for job in journal.jobs if job.is_usage_pending]
        is_needed = self.budget - self.spent < TIME_LIMIT_FACTOR * plan.seconds
        if is_needed and not self.dry_run and any(job.tag not in self._awaited for job in jobs):
            self.console.tell("Waiting for IBM to report the QPU time of the last job.")
            await_usage(self.client, jobs, USAGE_SECONDS)
            self._awaited.update(job.tag for job in jobs)

    def _run_job(self, journal: Journal, batch: Batch, origin: Origin, plan: JobPlan) -> None:
        pubs, target = [], self._device.calibration.target
        for number, layout in plan.layouts.items():
            group = batch.groups[number]
            circuit = group.compiled.compact.circuit
            packed, values = packed_circuit(circuit, group.values(), layout, target.num_qubits)
            check_native(packed, target)
            pubs.append((packed, values))
        in_units = self.client.allowance().is_in_resource_units
        limit = time_limit(journal, self.budget, plan.seconds, is_in_resource_units=in_units)
        job = journal.add(origin, plan, time_limit=limit, budget=self.budget, task=self.calls.task)
        try:
            tracking.submit(self._device, job, pubs, journal.setup)
        except RateLimitError:
            unconfirmed = sum(each.state == UNCONFIRMED for each in journal.serving(origin))
            if job.state != UNCONFIRMED or unconfirmed >= MAX_UNCONFIRMED:
                raise
            self._tell_unconfirmed(job)
            return
        self.console.tell(f"Submitted job {job.id} to {job.device}: about {plan.seconds:,.1f} QPU seconds.")
        self._collect(job)
        del self._estimates[:1]

    def approve(self, plans: Sequence[JobPlan], *, is_whole: bool) -> None:
        """Show the first quote of the run and ask for consent. Raise if these jobs may not be submitted."""
        if is_whole:
            self._estimates = [plan.seconds for plan in plans]
        quote = self.quote_for(plans, is_whole=is_whole)
        if self.dry_run:
            raise DryRun(quote)
        if not self._is_quoted:
            self.console.tell(str(quote))
        if obstacle := quote.obstacle():
            raise obstacle
        if plans and not self._has_consent:
            self.console.confirm(quote.question())
            self._has_consent = True
        self._is_quoted = bool(plans)

    def quote_for(self, plans: Sequence[JobPlan], *, is_whole: bool) -> Quote:
        """The cost of these jobs. `is_whole` says that they are all the jobs of the run."""
        status = self._working_status() if plans else self.client.status(self.device)
        allowance = self.client.allowance()
        jobs = [] if self.journal is None else self.journal.jobs
        freed = sum(job.seconds for job in self.stranded_jobs())
        estimates = [plan.seconds for plan in plans] + self._estimates[len(plans) :]
        return Quote(
            device=self.device,
            choice=self._device.choice if plans else None,
            status=None if status.state == ONLINE else str(status),
            plan=str(self.client.instance),
            queue=status.queue,
            jobs=len(plans),
            sub_jobs=sum(plan.sub_jobs for plan in plans),
            shots=sum(plan.samples for plan in plans),
            executions=sum(plan.executions for plan in plans),
            qpu_seconds=sum(plan.seconds for plan in plans),
            allowance=allowance.seconds,
            allowance_text=allowance.text,
            budget=self.budget,
            spent=self.spent - freed,
            reserved=self.reserved - freed,
            is_usage_pending=any(job.is_usage_pending for job in jobs),
            sufficient_budget=sufficient_budget(self.spent - freed, estimates),
            is_whole=is_whole,
        )

    def _working_status(self) -> DeviceStatus:
        status = self.client.status(self.device)
        if not status.accepts_jobs:
            raise self.unusable(f"{self.device} is {status}.")
        return status

    def _refuse_taken_folder(self) -> None:
        refuse_journal(display_path(self.folder))
        refuse_results(display_path(self.folder))

    def _new_journal(self) -> Journal:
        self._refuse_taken_folder()
        crn, plan = self.client.instance.crn, str(self.client.instance)
        decoupling, twirling = self.dynamical_decoupling, self.twirling
        setup = Setup(self.device, crn, plan, self.budget, decoupling, twirling, self.command)
        journal = Journal.create(self.folder, setup, self.calibration)
        self.console.tell(f"Saving the run in {display_path(self.folder)}.")
        return journal

    @contextlib.contextmanager
    def _next_step_on_failure(self, journal: Journal, call: int) -> Iterator[None]:
        self.calls.taken.add(call)
        try:
            yield
        except BaseException as error:
            self.calls.taken.discard(call)
            if isinstance(error, DryRun | DeviceError):
                raise
            step = journal.next_step()
            if isinstance(error, InputError | RunError):
                raise type(error)(f"{error}\n{step}") from None
            if journal.pending:
                cancel = resume_command(self.folder, "cancel")
                self.console.tell(f"Stopped, but the job goes on at IBM. To stop it too: {cancel}")
            self.console.tell(step)
            raise
