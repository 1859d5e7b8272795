from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption

if TYPE_CHECKING:
    from ..runs import Result


def reproduce(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...",
            help="Such as figure-2.1, table-4.4, game-4.1, or figure-1 of the paper on graphs. "
            "Or a part: learning, control, games, assignment or sync. Default: all.",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer runs and shots, and so looser verdicts.")
    ] = False,
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Recompute both papers' tables and figures, and judge each."""
    from .. import reproduction

    return reproduction.reproduce(ids or (), quick=quick, backend=backend, seed=seed)
