from pathlib import Path
from typing import Annotated

import typer

from .options import DryRunOption, JsonOption, YesOption
from .outputs import Outputs
from .spending import show_free_run, show_quote


def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="The command, its seeds, [options] and [grid].")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For results.csv and report.html. A sweep in it is resumed.")
    ],
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes on this machine. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use a Dask cluster: tcp://HOST:8786, or its scheduler file."),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="What the tasks' seeds derive from. Default: the file's, or 0."),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="On hardware, the QPU time for all tasks together."),
    ] = None,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run a command over a grid of options and seeds, here or on a Dask cluster."""
    from qcircuits.hardware.messages import DryRun

    from .. import sweeps

    try:
        result = sweeps.sweep(
            file,
            out=out,
            workers=workers,
            scheduler=scheduler,
            seed=seed,
            budget=budget,
            yes=yes,
            dry_run=dry_run,
        )
    except DryRun as stop:
        return show_quote(stop.quote, as_json=as_json)
    if dry_run:
        waiting = sum(outcome is None or outcome.values is None for outcome in result.outcomes)
        return show_free_run("local", f"none of the {waiting:,} tasks to run uses hardware", as_json=as_json)
    return Outputs(as_json=as_json).show(result, out / "report.html")
