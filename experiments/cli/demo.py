import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption

if TYPE_CHECKING:
    from ..runs import Result


def _new_folder() -> Path:
    names = itertools.chain(["qagents-demo"], (f"qagents-demo-{number}" for number in itertools.count(2)))
    return next(folder for folder in map(Path, names) if not folder.exists())


def demo(
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", default_factory=_new_folder, show_default="qagents-demo", help="Save the run here."
        ),
    ],
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """See learning, a game, a swarm and synchronisation in one report."""
    from .. import demonstration

    return demonstration.demo(backend=backend, seed=seed)
