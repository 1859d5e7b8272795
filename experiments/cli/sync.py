from typing import TYPE_CHECKING, Annotated

import typer

from .options import SeedOption

if TYPE_CHECKING:
    from ..runs import Result


def sync(
    network: Annotated[
        str,
        typer.Argument(
            metavar="NAME | FILE.toml",
            help="six (the paper's), chain, tree, ring, two-way-ring, grid, star, tangle, mixed, random, "
            "scale-free, or your own file.",
        ),
    ] = "six",
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto (learn, then refine), least-squares (Algorithm 1) or actor-critic (Algorithm 2). "
            "printed-least-squares and printed-actor-critic are the paper's own forms, which fail.",
        ),
    ] = "auto",
    agents: Annotated[
        int | None, typer.Option(metavar="N", help="The size of a built-in network. Default: 12.")
    ] = None,
    leader: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A built-in network's A: paper (default), rotating, drifting, growing or exploding.",
        ),
    ] = None,
    noise: Annotated[
        float, typer.Option(metavar="SD", help="Sensor noise while learning. Offsets start at about 1.")
    ] = 0.0,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="The most that the learner runs. Default: 100.")
    ] = None,
    steps: Annotated[
        int, typer.Option(metavar="N", help="The length of the run that the report shows.")
    ] = 60,
    seed: SeedOption = None,
) -> "Result":
    """Learn certified gains that make a network follow its leader."""
    from .. import synchronisation

    return synchronisation.sync(
        network,
        method=method,
        agents=agents,
        leader=leader,
        noise=noise,
        iterations=iterations,
        steps=steps,
        seed=seed,
    )
