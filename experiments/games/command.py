"""`game`: hands each mode of the command to its own function."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from classical.arguments import flag
from classical.checks import one_of
from classical.errors import InputError, option
from classical.games import GameLike, StrategyLike
from classical.games.coordination import COORDINATION_GAMES
from classical.games.examples import BUILT_IN_GAMES

from ..backends import BackendOption, Mitigate, NoiseModelOption
from ..commands import Argument, Flag, Option, command, kinds
from ..commands.options import Seed
from ..runs import Result
from .base import CHANNEL, ChannelLike
from .coordination import play_coordination
from .decision import decide
from .equilibria import enumerate_equilibria, search_equilibria
from .landscape import payoff_landscape
from .play import play_game
from .sweep import sweep_gamma

DECISION = "decision"
GAME_NAMES = (*BUILT_IN_GAMES, DECISION, *COORDINATION_GAMES)
_MODES: dict[str, Callable[..., Result]] = {
    "play": play_game,
    "equilibria": search_equilibria,
    "mixed": enumerate_equilibria,
    "landscape": payoff_landscape,
    "sweep": sweep_gamma,
}


@command(metrics=["sampled_payoffs.*", "equilibria.count", "sampled_probability"])
def game(
    game: Annotated[GameLike, Argument("GAME", f"{', '.join(GAME_NAMES)}, or a TOML file.")],
    *,
    gamma: Annotated[float | str | None, Option("G", "The entanglement in radians: 0, 0.7, pi/2.")] = None,
    play: Annotated[
        Sequence[StrategyLike] | None,
        Option(
            "S", "One for each player: C, D, Q, X, THETA,PHI[,PSI], or a mixture, C:0.3+Q:0.7.", kinds.items
        ),
    ] = None,
    equilibria: Annotated[bool, Flag("Search for pure equilibria.")] = False,
    mixed: Annotated[
        str | Sequence[StrategyLike] | None,
        Option(
            "C,D,Q", "With equilibria: find all those of two players who mix these strategies.", kinds.items
        ),
    ] = None,
    landscape: Annotated[
        bool,
        Flag(
            "Vary one player's θ and φ against the others' play, or else both players from Q through C to D."
        ),
    ] = False,
    sweep: Annotated[
        bool, Flag("Vary γ from 0 to π/2: for the play, or else for named strategies only.")
    ] = False,
    strategies: Annotated[
        str | None, Option("SET", "For equilibria and sweeps: ewl (two parameters, the default) or su2.")
    ] = None,
    channel: Annotated[ChannelLike | None, CHANNEL] = None,
    entangler: Annotated[
        str | None, Option("NAME", "yy (the default), or xx: J = exp(iγ·X⊗X/2), with D = iX.")
    ] = None,
    measure_regret: Annotated[
        bool, Flag("Measure the regret too, with the backend's noise, in two more jobs.")
    ] = False,
    players: Annotated[int | None, Option("N", "In a built-in game. Default: 2, or 4 for minority.")] = None,
    player: Annotated[int | None, Option("K", "Whose payoff a landscape shows. Default: 0.")] = None,
    points: Annotated[int | None, Option("N", "On each axis of a landscape or sweep. Default: 41.")] = None,
    starts: Annotated[int | None, Option("N", "Of the search for equilibria. More miss fewer.")] = None,
    theta: Annotated[
        float | str | None, Option("T", "For decision: the other's imagined θ. Default: pi, which is D.")
    ] = None,
    shots: Annotated[
        int | None,
        Option(
            "N", "For each estimate. Default: 4096; 1024 in landscapes and sweeps; 16384 without a channel."
        ),
    ] = None,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: Mitigate = False,
    seed: Seed = None,
) -> Result:
    """Play a built-in game, a TOML file, a mapping such as `{"CD": [0, 5], …}` or an array of payoffs.

    In an array or nested lists, `payoffs[a0, a1]` lists the players' payoffs. A tuple `(A, B)` is one
    matrix for each of two players, as in Nashpy. Each mode is also a function of `qagents.games`.

    >>> game("prisoners-dilemma", gamma="pi/2", play=["Q", "Q"]).payoffs.tolist()
    [3.0, 3.0]
    >>> game("prisoners-dilemma", gamma="pi/2", equilibria=True, strategies="su2").equilibria
    []
    """
    options = {
        "gamma": gamma,
        "play": play,
        "strategies": strategies,
        "mixed": mixed,
        "channel": channel,
        "entangler": entangler,
        "measure_regret": flag("measure_regret", measure_regret) or None,
        "players": players,
        "player": player,
        "points": points,
        "starts": starts,
        "theta": theta,
        "shots": shots,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    switches = {"equilibria": equilibria, "landscape": landscape, "sweep": sweep}
    flags = [name for name, is_on in switches.items() if flag(name, is_on)]
    name = _built_in_name(game)
    call: Callable[..., Result]
    if name == DECISION or name in COORDINATION_GAMES:
        call = decide if name == DECISION else functools.partial(play_coordination, name)
        mode, given = f"the game {name}", given | dict.fromkeys(flags, True)
    elif len(flags) > 1:
        raise InputError(f"{option(flags[0])} and {option(flags[1])} are separate runs. Choose one.")
    elif mixed is not None and not equilibria:
        raise InputError(f"{option('mixed')} goes with {option('equilibria')}. Add that.")
    else:
        chosen = "mixed" if mixed is not None else flags[0] if flags else "play"
        call, mode = functools.partial(_MODES[chosen], name or game), option(chosen)
    parameters = inspect.signature(call).parameters
    needed = [key for key, each in parameters.items() if each.default is each.empty and key not in given]
    if "play" in needed:
        modes = ", ".join(map(option, switches))
        raise InputError(f"Give {option('play', ...)} once for each player, or one of {modes}.")
    if "gamma" in needed:
        raise InputError(f"Give the entanglement as {option('gamma', ...)}: from 0 (classical) to pi/2.")
    if unused := [key for key in given if key not in parameters]:
        raise InputError(f"{option(unused[0])} does not apply to {mode}. Leave it out.")
    if name == DECISION and "points" in given and not sweep:
        raise InputError(f"{option('points')} applies to the decision model only with {option('sweep')}.")
    return call(**given, backend=backend, noise_model=noise_model, mitigate=mitigate, seed=seed)


def _built_in_name(game: GameLike) -> str | None:
    """None for a file or a table. `Prisoner's Dilemma` and `stag_hunt` are names too."""
    if not isinstance(game, str):
        return None
    name = "-".join(game.lower().replace("'", "").replace("_", " ").split())
    if name not in GAME_NAMES and (Path(game).suffix or Path(game).exists()):
        return None
    return one_of("game, unless it is FILE.toml,", name, GAME_NAMES)
