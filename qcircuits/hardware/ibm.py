"""`IBM`: one consent, one budget and one journal, for any number of calls."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Self, TypeVar

from classical.storage import PathLike

from ..running.requests import Executor, Provider, Tally
from .consent import Quote, rehearsing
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
        with rehearsing():
            work(rehearsal := Rehearsal(self))
        return self.quote_for(rehearsal.plans, is_whole=True)

    def run(self, work: Callable[[Provider], Answer]) -> Answer:
        """`work(backend)`, after the cost of all its jobs has been shown and agreed to."""
        if self.journal is None:
            with rehearsing():
                answer = work(rehearsal := Rehearsal(self))
            if not (rehearsal.plans or self.dry_run):
                return answer
            self.approve(rehearsal.plans, is_whole=True)
        return work(self)

    def executor(self, seed: int, tally: Tally) -> Executor:
        """An executor for one call, under this object's consent and budget."""
        executor = HardwareExecutor(self, seed, tally)
        with self._turn:
            for recording in self._recordings:
                recording.append(executor)
        return executor

    @cached_property
    def _recordings(self) -> list[list[HardwareExecutor]]:
        return []

    @contextlib.contextmanager
    def recording(self) -> Iterator[list[HardwareExecutor]]:
        """Collects the executors that are made inside the block. Other threads wait for its end."""
        with self._turn:
            self._recordings.append([])
            try:
                yield self._recordings[-1]
            finally:
                self._recordings.pop()
