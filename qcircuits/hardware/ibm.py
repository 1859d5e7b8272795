"""`IBM`: one consent, one budget and one journal, for any number of calls."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self, TypeVar

from qiskit.providers import BackendV2

from classical.checks import positive_number
from classical.errors import InputError
from classical.storage import PathLike

from ..running.requests import Executor, Provider, Tally
from . import ANY_DEVICE, DEFAULT_BUDGET, RUNS_FOLDER, is_hardware
from .consent import Console, Quote, check_switches
from .executor import HardwareExecutor, Rehearsal
from .journal import Journal
from .run import HardwareRun

Answer = TypeVar("Answer")


class IBM(HardwareRun, Provider):
    """One of IBM's devices, to pass as the `backend` of one call or of many.

    `device` is `"ibm"` for the best one by cost and queue, a name such as `"ibm_kingston"`, or an
    `IBMBackend`. Before the first job, the cost is shown and a confirmation is asked, unless `yes` is set.
    All calls together spend at most `budget` QPU seconds. With `dry_run`, a call raises `DryRun` instead of
    submitting. Jobs, shots and results are saved in `out`, or else in a new folder below `qagents-runs`.

    >>> hardware = IBM("ibm_kingston", budget=20, yes=True, out="bell")  # doctest: +SKIP
    >>> qagents.game("different-targets", backend=hardware)  # doctest: +SKIP
    """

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
        switches = check_switches(
            yes=yes, dry_run=dry_run, twirling=twirling, dynamical_decoupling=dynamical_decoupling
        )
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        folder = Path(Path(RUNS_FOLDER, name) if out is None else out).absolute()
        super().__init__(
            device, instance, folder, self.console, budget=positive_number("budget", budget), **switches
        )
        self._recordings: list[list[HardwareExecutor]] = []

    @classmethod
    def resume(
        cls,
        folder: PathLike,
        *,
        budget: float | None = None,
        yes: bool = False,
        dry_run: bool = False,
        device: str | None = None,
    ) -> Self:
        """Continue a saved run. Repeat its calls with their seeds: they get the shots that were paid for.

        With `device`, a name or `"ibm"`, its further jobs go to that device of the same instance.
        """
        journal = Journal(folder)
        setup = journal.setup
        hardware = cls(
            device or journal.device,
            budget=journal.budget if budget is None else budget,
            yes=yes,
            dry_run=dry_run,
            dynamical_decoupling=setup.dynamical_decoupling,
            twirling=setup.twirling,
        )
        hardware.continue_in(journal)
        if device is not None:
            hardware.move(device)
        return hardware

    def quote(self, work: Callable[[Provider], object]) -> Quote:
        """What `work(backend)` would cost. It runs on stand-in shots, so it should save nothing."""
        work(rehearsal := Rehearsal(self))
        return self.quote_for(rehearsal.plans, is_whole=True)

    def run(self, work: Callable[[Provider], Answer]) -> Answer:
        """`work(backend)`, after the cost of all its jobs has been shown and agreed to."""
        if self.journal is None:
            answer = work(rehearsal := Rehearsal(self))
            if not (rehearsal.plans or self.dry_run):
                return answer
            self.approve(rehearsal.plans, is_whole=True)
        return work(self)

    def executor(self, seed: int, tally: Tally) -> Executor:
        executor = HardwareExecutor(self, seed, tally)
        for recording in self._recordings:
            recording.append(executor)
        return executor

    @contextlib.contextmanager
    def recording(self) -> Iterator[list[HardwareExecutor]]:
        """Collects the executors that are made inside the block."""
        self._recordings.append([])
        try:
            yield self._recordings[-1]
        finally:
            self._recordings.pop()
