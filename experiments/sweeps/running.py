"""The call behind `qagents sweep`."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from classical.checks import whole_number
from classical.errors import InputError
from classical.progress import progress
from classical.storage import PathLike
from qcircuits.hardware.messages import tell

from .cluster import connected, run_on_cluster
from .crew import Orders, releases, run_here, usable_cores
from .journal import Journal, open_journal, read_journal
from .outcomes import Outcome
from .plan import Plan, Task, read_plan
from .result import SweepResult

MAX_WORKERS = 512


def sweep(
    file: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    seed: int | None = None,
    budget: float | None = None,
    yes: bool = False,
    dry_run: bool = False,
) -> SweepResult:
    """Run a command over a grid of options and seeds.

    Args:
        file: A TOML file, or a mapping with the same keys.
        out: The folder for `results.csv` and the report. The same call resumes a sweep that it holds.
        workers: How many processes to use on this machine. Default: one for each core.
        scheduler: A Dask scheduler's address or file, or a `distributed.Client`, to use instead.
        seed: Replaces the file's `seed`, from which the tasks' seeds derive.
        budget, yes: The QPU seconds that all tasks together may spend, and consent to spend them.
        dry_run: Check the sweep and run nothing. On hardware, raise `DryRun` with the cost.

    >>> grid = {"probability": [0.5, 1.0]}
    >>> result = sweep({"command": "amplify", "options": {"actions": 4, "marked": 2}, "grid": grid})
    >>> result.rows[1]["counts.2"]
    4096
    """
    if workers is not None and scheduler is not None:
        raise InputError(
            "workers counts this machine's processes, and a scheduler has its own. Leave one out."
        )
    workers = usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    plan, folder = read_plan(file, seed), None if out is None else Path(out)
    start = time.perf_counter()
    spending = {"budget": budget, "yes": yes, "dry_run": dry_run}
    saved = Journal(read_journal(folder, plan)[0])
    if dry_run:
        _on_hardware(plan, saved, folder, spending)
        return SweepResult.of(plan, saved.outcomes, ran=0, seconds=0.0)
    with contextlib.ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connected(scheduler))
        journal = stack.enter_context(open_journal(folder, plan))
        waiting = [task for task in plan.tasks if not journal.is_finished(task)]
        simulated = [task for task in waiting if not task.device]
        streams = [_on_hardware(plan, journal, folder, spending)]
        if simulated:
            orders = Orders(plan.file.command, plan.file.keep, plan.inputs.contents, releases())
            stream = (
                run_here(orders, simulated, workers)
                if client is None
                else run_on_cluster(orders, simulated, client)
            )
            streams.insert(0, stack.enter_context(contextlib.closing(stream)))
        with _next_step_on_failure(plan, journal, folder), progress("Sweep", len(waiting)) as advance:
            for task, outcome in (pair for stream in streams for pair in stream):
                journal.add(task, outcome)
                advance(1)
        result = SweepResult.of(plan, journal.outcomes, ran=len(waiting), seconds=time.perf_counter() - start)
        if folder is not None:
            result.save_over(folder)
    return result


def _on_hardware(
    plan: Plan, journal: Journal, folder: Path | None, spending: Mapping[str, Any]
) -> Iterator[tuple[Task, Outcome]]:
    """Ask for consent now, and submit only as the outcomes are taken."""
    if all(journal.is_finished(task) for task in plan.tasks if task.device):
        return iter(())
    from .hardware import HardwareTasks

    return HardwareTasks(plan, journal.outcomes, folder, **spending).run()


@contextlib.contextmanager
def _next_step_on_failure(plan: Plan, journal: Journal, folder: Path | None) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if folder is not None:
            finished = sum(map(journal.is_finished, plan.tasks))
            tell(
                f"Stopped with {finished:,} of {len(plan.tasks):,} tasks saved in {folder}. "
                "The same command resumes."
            )
        raise
