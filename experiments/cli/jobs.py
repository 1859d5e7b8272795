from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .command import resume_command, with_common_options
from .options import DryRunOption, JsonOption, YesOption
from .outputs import Outputs

if TYPE_CHECKING:
    from ..runs import Result

RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a hardware run.")]

app = typer.Typer(
    help="List, resume or cancel runs on IBM hardware.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
@with_common_options
def show(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A run, or a folder of runs.")] = Path(),
) -> "Result":
    """Show the jobs of saved runs, and their states."""
    from .. import hardware

    return hardware.list_jobs(folder)


@app.command()
def resume(
    folder: RunArgument,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="A new QPU budget for the whole run, with what it has spent."),
    ] = None,
    backend: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Another device for the jobs still needed: ibm or ibm_NAME."),
    ] = None,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Finish an interrupted run, without paying again for any shot."""
    from ..hardware import IBM, list_jobs

    hardware = IBM.resume(folder, budget=budget, yes=yes, dry_run=dry_run, device=backend)
    if hardware.command is not None:
        return resume_command(hardware, as_json=as_json)
    # Only the user's own program can repeat a Python call, but its shots can be brought to safety.
    if not dry_run:
        hardware.fetch()
    return Outputs(as_json=as_json).deliver(list_jobs(folder))


@app.command()
@with_common_options
def cancel(folder: RunArgument) -> "Result":
    """Cancel a run's waiting jobs. Its finished shots are kept."""
    from .. import hardware

    return hardware.cancel_jobs(folder)
