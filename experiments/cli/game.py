from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption

if TYPE_CHECKING:
    from ..runs import Result


def game(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="prisoners-dilemma, chicken, stag-hunt, battle-of-the-sexes, minority, or a TOML file. "
            "Also decision (the decision model), and different-targets and rendezvous (no communication).",
        ),
    ],
    gamma: Annotated[
        str | None, typer.Option(metavar="G", help="The entanglement in radians, such as 0, 0.7 or pi/2.")
    ] = None,
    play: Annotated[
        list[str] | None,
        typer.Option(
            metavar="S",
            help="Once for each player: C, D, Q, X, THETA,PHI or THETA,PHI,PSI, "
            "or a mixture such as C:0.3+Q:0.7.",
        ),
    ] = None,
    equilibria: Annotated[bool, typer.Option("--equilibria", help="Search for pure equilibria.")] = False,
    landscape: Annotated[
        bool,
        typer.Option(
            "--landscape",
            help="Vary one player's θ and φ against the others' --play. "
            "Without --play, vary both players from Q through C to D.",
        ),
    ] = False,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Vary γ from 0 to π/2: for --play, or else for named equilibria.")
    ] = False,
    strategies: Annotated[
        str | None,
        typer.Option(
            metavar="SET", help="With --equilibria or --sweep: ewl (two parameters, the default) or su2."
        ),
    ] = None,
    players: Annotated[
        int | None,
        typer.Option(metavar="N", help="Players in a built-in game. Default: 2, or 4 for minority."),
    ] = None,
    player: Annotated[
        int | None, typer.Option(metavar="K", help="With --landscape: whose payoff to show. Default: 0.")
    ] = None,
    points: Annotated[
        int | None,
        typer.Option(metavar="N", help="Points along each axis of a landscape or sweep. Default: 41."),
    ] = None,
    starts: Annotated[
        int | None,
        typer.Option(metavar="N", help="With --equilibria: starts of the search. More miss fewer."),
    ] = None,
    theta: Annotated[
        str | None,
        typer.Option(metavar="T", help="For decision: the other's imagined θ. Default: pi, which is D."),
    ] = None,
    shots: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Samples for each estimate. Default: 4096; 1024 in landscapes and sweeps of games; "
            "16384 without communication.",
        ),
    ] = None,
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Play a quantum game, or find its equilibria."""
    from .. import games

    return games.game(
        game,
        gamma=gamma,
        play=play or None,
        equilibria=equilibria,
        landscape=landscape,
        sweep=sweep,
        strategies=strategies,
        players=players,
        player=player,
        points=points,
        starts=starts,
        theta=theta,
        shots=shots,
        backend=backend,
        seed=seed,
    )
