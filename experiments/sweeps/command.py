"""`sweep`: runs a plan's unfinished tasks, and records each outcome as it arrives."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from classical.arguments import flag, path_of
from classical.checks import positive_number, whole_number
from classical.errors import InputError
from classical.progress import progress
from classical.storage import PathLike
from classical.wording import counted

from ..commands import Argument, Option, command, kinds
from ..commands.options import REQUIRED, Yes
from ..commands.options import DryRun as DryRunOption
from ..console import tell
from .execution.cluster import connected, run_on_cluster
from .execution.pool import WorkerSettings, run_locally, usable_cores
from .folder import replace_outputs
from .journal import Journal, open_journal, read_journal
from .outcomes import Outcome
from .plan import Plan, Task, read_plan
from .releases import releases
from .result import SweepResult

MAX_WORKERS = 512


@command()
def sweep(
    file: Annotated[
        PathLike | Mapping[str, Any],
        Argument("FILE.toml", "The command, its seeds, [options], [grid] and [[cases]].", kinds.path),
    ],
    *,
    out: Annotated[
        PathLike | None,
        Option(
            "DIR", "For results.csv and report.html. A sweep in it is resumed.", kinds.path, default=REQUIRED
        ),
    ] = None,
    workers: Annotated[int | None, Option("N", "Processes here. Default: one for each core.")] = None,
    scheduler: Annotated[Any, Option("ADDRESS", "Use a Dask cluster: tcp://HOST:8786, or its file.")] = None,
    seed: Annotated[int | None, Option("N", "What the tasks' seeds derive from, if not the file's.")] = None,
    budget: Annotated[float | None, Option("SECONDS", "On hardware, the QPU time for all tasks.")] = None,
    yes: Yes = False,
    dry_run: DryRunOption = False,
) -> SweepResult:
    """Run a command over a grid of options and seeds, here or on a Dask cluster.

    `file` may be a mapping with the same keys, whose values may be objects such as a backend or a rule.
    `scheduler` may be a `distributed.Client`. A dry run on hardware raises `DryRun` with the cost.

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
    folder = None if out is None else path_of("out", out)
    budget = None if budget is None else positive_number("budget", budget)
    spending = {"budget": budget, "yes": flag("yes", yes), "dry_run": flag("dry_run", dry_run)}
    plan = read_plan(file, seed, folder)
    read = [] if isinstance(file, Mapping) else [f"{file}: {_size_text(plan)}"]
    start = time.perf_counter()
    saved = Journal(read_journal(folder, plan).outcomes)
    if dry_run:
        _on_hardware(plan, saved, folder, spending)
        return SweepResult.of(plan, saved.outcomes, ran=0, seconds=0.0, read=read)
    with contextlib.ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connected(scheduler))
        journal = stack.enter_context(open_journal(folder, plan))
        waiting = [task for task in plan.tasks if not journal.is_finished(task)]
        simulated = [task for task in waiting if not task.device]
        streams = [_on_hardware(plan, journal, folder, spending)]
        if simulated:
            if client is None:
                stream = run_locally(_worker_settings(plan), simulated, workers)
            else:
                stream = run_on_cluster(_worker_settings(plan), simulated, client)
            streams.insert(0, stack.enter_context(contextlib.closing(stream)))
        try:
            with progress("Sweep", len(waiting)) as advance:
                for task, outcome in itertools.chain(*streams):
                    journal.add(task, outcome)
                    advance(1)
        except BaseException:
            if folder is not None:
                share = f"{sum(map(journal.is_finished, plan.tasks)):,} of {len(plan.tasks):,}"
                tell(f"Stopped with {share} tasks saved in {folder}. The same command resumes.")
            raise
        seconds = time.perf_counter() - start
        result = SweepResult.of(plan, journal.outcomes, ran=len(waiting), seconds=seconds, read=read)
        if folder is not None:
            replace_outputs(folder, result.save)
    return result


def _worker_settings(plan: Plan) -> WorkerSettings:
    file, objects = plan.file, plan.command.objects.pickles
    return WorkerSettings(file.command, file.keys, file.keep, plan.inputs.contents, releases(), objects)


def _size_text(plan: Plan) -> str:
    counts = {"point": len(plan.points), "seed": plan.seeds_per_point, "input file": len(plan.inputs.files)}
    sizes = (counted(count, noun) for noun, count in counts.items() if count)
    return ", ".join([plan.file.command, *sizes])


def _on_hardware(
    plan: Plan, journal: Journal, folder: Path | None, spending: Mapping[str, Any]
) -> Iterator[tuple[Task, Outcome]]:
    """Ask for consent now, and submit only as the outcomes are taken."""
    if all(journal.is_finished(task) for task in plan.tasks if task.device):
        return iter(())
    from .execution.hardware import HardwareTasks

    return HardwareTasks(plan, journal.outcomes, folder, **spending).run()
