from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption, ShotsOption

if TYPE_CHECKING:
    from ..runs import Result


def choose(
    probabilities: Annotated[
        Path,
        typer.Argument(
            metavar="P.csv",
            help="A square table: the chance that an agent (row) accepts a free target (column).",
        ),
    ],
    circuit: Annotated[
        str | None,
        typer.Option(
            metavar="FORM",
            help="swap or rank (one entangled state), or chained (pairs). Default: by size and noise.",
        ),
    ] = None,
    shots: ShotsOption = 4096,
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Give each agent a different target, with one measurement."""
    from ..assignment import choosing

    return choosing.choose(probabilities, circuit=circuit, shots=shots, backend=backend, seed=seed)
