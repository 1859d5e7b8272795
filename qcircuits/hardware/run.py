"""The jobs of one hardware run: under one consent, within one budget and in one journal."""

import contextlib
import secrets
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
from .budget import BRIEF_USAGE_SECONDS, USAGE_SECONDS, await_usage, refuse_repeated_timeout, time_limit
from .calls import Calls, mismatch
from .consent import TIME_LIMIT_FACTOR, Console, DryRun, Quote, check_switches
from .folders import DeviceError, display_path, refuse_journal, resume_command
from .journal import DONE, LOST, UNCONFIRMED, UNSENT, Job, Journal, Origin, Setup
from .planning.batch import Batch
from .planning.calibration import Calibration
from .planning.packing import JobPlan, packed_circuit
from .service import tracking
from .service.account import adopt, sign_in
from .service.client import ONLINE, QUEUED, RETIRED, Client, DeviceStatus
from .service.devices import Device, open_device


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
        """Send further jobs to another device of the instance, and cancel those queued at the old one."""
        assert self.journal is not None
        with self.journal.locked():
            device = self._device = open_device([self.client], name)
            self.journal.device, self.journal.calibration = device.name, device.calibration
            if self.dry_run:
                return
            for job in self.journal.pending:
                found = tracking.states(self.client, job)
                # One that is running is left to finish, unless its device is gone.
                is_queued = job.device != device.name and any(each.state == QUEUED for each in found)
                if is_queued or self.client.status(job.device).state == RETIRED:
                    tracking.cancel(self.client, job)
                    tracking.follow(self.client, job)
            self.journal.save_device()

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

    def fill(self, batch: Batch, origin: Origin) -> list[Job]:
        """The finished jobs that answer the batch: saved ones, awaited ones, and only then new ones."""
        with self._next_step_on_failure(origin):
            if self.journal is None:
                self.approve(self.plan(batch), is_whole=False)
                self.journal = self._new_journal()
            with self.journal.locked():
                return self._fill(self.journal, batch, origin)

    def _fill(self, journal: Journal, batch: Batch, origin: Origin) -> list[Job]:
        def done() -> list[Job]:
            return [job for job in journal.serving(origin) if job.state == DONE]

        for job in journal.serving(origin):
            if job.origin.digest != origin.digest:
                raise mismatch(job, origin.seed)
            if job.outcome is None:
                self._collect(job)
        while not batch.is_answered(job.plan for job in done()):
            self._review(journal)
            if plans := self.plan(batch, [job.plan for job in done()]):
                self._free_reserved_time(journal, plans[0])
                if not self.dry_run:
                    refuse_repeated_timeout(journal.serving(origin), self.budget, self.spent)
                self.approve(plans, is_whole=False)
                self._run_job(journal, batch, origin, plans[0])
        return done()

    def fetch(self) -> None:
        """Wait for the jobs that are outstanding, and save their shots. This submits nothing."""
        if self.journal is not None:
            with self.journal.locked():
                while self.journal.pending:
                    self._collect(self.journal.pending[0])

    def _collect(self, job: Job) -> None:
        if self.dry_run:
            self.console.tell(f"The job tagged {job.tag} is outstanding. Waiting for it costs nothing more.")
            raise DryRun(self.quote_for([], is_whole=False))
        self._review_replaced(job)
        outcome = tracking.follow(self.client, job)
        self._review_replaced(job)
        await_usage(self.client, [job], BRIEF_USAGE_SECONDS)
        if outcome.state == UNCONFIRMED:
            self.console.tell(
                f"IBM does not show the job tagged {job.tag}. It may still appear, so it counts at its time "
                f"limit, {job.time_limit:,g} s."
            )
        elif outcome.state not in (DONE, UNSENT) and not job.is_replaced:
            raise tracking.failure(outcome)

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
        jobs = [job for job in journal.jobs if job.is_reserved and job.state not in (LOST, UNCONFIRMED)]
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
        tracking.submit(self._device, job, pubs, journal.setup)
        self.console.tell(f"Submitted job {job.id} to {job.device}: about {plan.seconds:,.1f} QPU seconds.")
        self._collect(job)

    def approve(self, plans: Sequence[JobPlan], *, is_whole: bool) -> None:
        """Show the first quote of the run and ask for consent. Raise if these jobs may not be submitted."""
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
            spent=self.spent,
            reserved=self.reserved,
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
    def _next_step_on_failure(self, origin: Origin) -> Iterator[None]:
        self.calls.taken.add(origin.call)
        try:
            yield
        except BaseException as error:
            self.calls.taken.discard(origin.call)
            if self.journal is None or isinstance(error, DryRun | DeviceError):
                raise
            step = self.journal.next_step()
            if isinstance(error, InputError | RunError):
                raise type(error)(f"{error}\n{step}") from None
            if self.journal.pending:
                cancel = resume_command(self.folder, "cancel")
                self.console.tell(f"Stopped, but the job goes on at IBM. To stop it too: {cancel}")
            self.console.tell(step)
            raise
