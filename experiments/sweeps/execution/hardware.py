"""The tasks that use IBM hardware. They run in the sweep's own process, under one consent and one budget."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from classical.errors import InputError
from classical.storage import holds_record, reading_record, write_text
from qcircuits.hardware import ANY_DEVICE, DEFAULT_BUDGET, HARDWARE
from qcircuits.hardware.executor import Rehearsal
from qcircuits.hardware.journal import Journal, Setup
from qcircuits.running.requests import Provider

from ...hardware import IBM
from ..outcomes import Outcome, run_task
from ..plan import Plan, Task

BLOCKED = Outcome(None, "Not tried, because an earlier task's job is outstanding. The same command resumes.")
BUDGET_FILE = "budget.json"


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
        finished = [task for task in tasks if task.key in earlier and earlier[task.key].is_finished]
        failed = [task for task in tasks if task.key in earlier and not earlier[task.key].is_finished]
        self._waiting = failed + [task for task in tasks if task.key not in earlier]
        settings, folder = plan.file.hardware, None if out is None else out / "hardware"
        budget = _standing_budget(folder, settings.budget) if budget is None else budget
        if folder is not None and holds_record(folder, HARDWARE):
            self._hardware = IBM.resume(folder, budget=budget, yes=yes, dry_run=dry_run)
            assert self._hardware.journal is not None
            self._refuse_changes(self._hardware.journal.setup, tasks[0].device)
            # Repeating the finished tasks is free, and shows which saved jobs are left for the others.
            for task in finished:
                self._run_task(task, self._hardware)
        else:
            self._hardware = IBM(
                tasks[0].device,
                budget=DEFAULT_BUDGET if budget is None else budget,
                yes=yes,
                dry_run=dry_run,
                out=folder,
                **settings.model_dump(exclude={"budget"}),
            )
        rehearsal = Rehearsal(self._hardware)
        # A task that fails on stand-in shots has no price, so it is never submitted.
        outcomes = {task.key: self._run_task(task, rehearsal) for task in self._waiting}
        self._refused = {key: outcome for key, outcome in outcomes.items() if not outcome.is_finished}
        self._hardware.approve(rehearsal.plans, is_whole=True)
        if folder is not None:
            budgets = {"file": settings.budget, "used": self._hardware.budget}
            write_text(folder / BUDGET_FILE, json.dumps(budgets) + "\n")

    def _refuse_changes(self, saved: Setup, device: str | None) -> None:
        """A resumed run keeps its device and its settings, which must not overrule the file in silence."""
        wanted, instance = self._plan.file.hardware, self._hardware.client.instance
        is_same_instance = wanted.instance is None or instance.is_called(wanted.instance)
        is_same_device = device in (ANY_DEVICE, self._hardware.device)
        for name, was, now in (
            ("backend", saved.device, saved.device if is_same_device else device),
            ("instance", instance.name, instance.name if is_same_instance else wanted.instance),
            ("twirling", saved.twirling, wanted.twirling),
            ("dynamical_decoupling", saved.dynamical_decoupling, wanted.dynamical_decoupling),
        ):
            if was != now:
                raise InputError(f"This sweep began with {name} = {was}, not {now}. Choose a new folder.")

    def run(self) -> Iterator[tuple[Task, Outcome]]:
        """Each unfinished task with its outcome. None is submitted while an earlier job is outstanding."""
        is_blocked = False
        for task in self._waiting:
            if task.key in self._refused or is_blocked:
                yield task, self._refused.get(task.key, BLOCKED)
                continue
            outcome, journal = self._run_task(task, self._hardware), self._hardware.journal
            is_blocked = not outcome.is_finished and journal is not None and bool(journal.pending)
            yield task, self._without_advice(outcome)

    def _without_advice(self, outcome: Outcome) -> Outcome:
        """A lone call is told how to resume. A sweep resumes by its own command."""
        if outcome.error is None or (journal := self._hardware.journal) is None:
            return outcome
        return outcome._replace(error=outcome.error.removesuffix(journal.next_step()).rstrip())

    def _run_task(self, task: Task, backend: Provider) -> Outcome:
        command, keep = self._plan.command, self._plan.file.keep
        self._hardware.calls.task = task.key
        with contextlib.chdir(self._plan.inputs.folder):
            return run_task(command, task.options, task.seed, keep=keep, backend=backend)


def _standing_budget(folder: Path | None, in_file: float | None) -> float | None:
    """The budget that the sweep last ran with, unless its file has been given another since."""
    if folder is None or in_file is None or not holds_record(folder, HARDWARE):
        return in_file
    if not (folder / BUDGET_FILE).exists():
        # Release 0.1.0 did not save which of the two was the later.
        return min(in_file, Journal(folder).budget)
    with reading_record(folder, "budget"):
        saved = json.loads((folder / BUDGET_FILE).read_bytes())
        return float(saved["used"]) if saved["file"] == in_file else in_file
