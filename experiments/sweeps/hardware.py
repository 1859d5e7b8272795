"""The tasks that use IBM hardware. They run in the sweep's own process, under one consent and one budget."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from classical.errors import InputError
from classical.storage import holds_record
from qcircuits.hardware import DEFAULT_BUDGET, HARDWARE, LEAST_BUSY
from qcircuits.hardware.ibm import IBM
from qcircuits.hardware.messages import DryRun, confirm, tell

from .commands import find_command
from .outcomes import Outcome, attempt
from .plan import Plan, Task


class HardwareTasks:
    """Making this prices all the unfinished tasks, and asks for consent."""

    def __init__(
        self,
        plan: Plan,
        earlier: Mapping[str, Outcome],
        out: Path | None,
        *,
        budget: float | None,
        yes: bool,
        dry_run: bool,
    ) -> None:
        self._plan = plan
        tasks = [task for task in plan.tasks if task.device]
        tried = [task for task in tasks if task.key in earlier]
        self._finished = [task for task in tried if earlier[task.key].values is not None]
        failed = [task for task in tried if earlier[task.key].values is None]
        self._waiting = failed + [task for task in tasks if task.key not in earlier]
        self._refused: dict[str, Outcome] = {}
        settings, folder = plan.file.hardware, None if out is None else out / "hardware"
        budget = settings.budget if budget is None else budget
        if folder is not None and holds_record(folder, HARDWARE):
            self._hardware = IBM.resume(folder, budget=budget, yes=True)
            self._refuse_changes(tasks[0].device)
            self._approve_the_rest(yes=yes, dry_run=dry_run)
        else:
            self._hardware = IBM(
                tasks[0].device,
                budget=DEFAULT_BUDGET if budget is None else budget,
                yes=yes,
                dry_run=dry_run,
                out=folder,
                **settings.model_dump(exclude={"budget"}),
            )
            self._hardware.run(self._rehearse)

    def _refuse_changes(self, device: str | None) -> None:
        """A resumed run keeps its device and its settings, which must not overrule the file in silence."""
        saved, wanted = self._hardware, self._plan.file.hardware
        for name, was, now in (
            ("backend", saved.device, saved.device if device == LEAST_BUSY else device),
            ("twirling", saved.twirling, wanted.twirling),
            ("dynamical_decoupling", saved.dynamical_decoupling, wanted.dynamical_decoupling),
        ):
            if was != now:
                raise InputError(f"This sweep began with {name} = {was}, not {now}. Choose a new folder.")

    def _approve_the_rest(self, *, yes: bool, dry_run: bool) -> None:
        """A resumed `IBM` would ask only at its next job, and know the cost of that job alone."""
        quote = self._hardware.quote(self._rehearse)
        if dry_run:
            raise DryRun(quote)
        tell(str(quote))
        if obstacle := quote.obstacle():
            raise obstacle
        if quote.jobs and not yes:
            confirm()

    def run(self) -> Iterator[tuple[Task, Outcome]]:
        # The journal of jobs hands out new shots only after its saved calls were repeated, which is free.
        for task in self._finished:
            self._attempt(task, self._hardware)
        for task in self._waiting:
            outcome = self._refused.get(task.key) or self._attempt(task, self._hardware)
            yield task, self._without_advice(outcome)

    def _without_advice(self, outcome: Outcome) -> Outcome:
        """A lone call is told how to resume. A sweep resumes by its own command."""
        if outcome.error is None or (journal := self._hardware.journal) is None:
            return outcome
        return outcome._replace(error=outcome.error.removesuffix(journal.next_step()).rstrip())

    def _rehearse(self, backend: IBM) -> None:
        """Run on a stand-in only. A task that fails there has no price, so it is never submitted."""
        for task in () if backend is self._hardware else self._waiting:
            if (outcome := self._attempt(task, backend)).values is None:
                self._refused[task.key] = outcome

    def _attempt(self, task: Task, backend: IBM) -> Outcome:
        command, keep = find_command(self._plan.file.command), self._plan.file.keep
        with contextlib.chdir(self._plan.inputs.folder):
            return attempt(command, task.options, task.seed, keep=keep, backend=backend)
