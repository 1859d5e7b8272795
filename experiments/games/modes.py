"""`game`: one call for every mode of the command."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from classical.arguments import flag
from classical.checks import one_of
from classical.errors import InputError
from classical.games import BUILT_IN_GAMES, COORDINATION_GAMES, GameLike, StrategyLike
from qcircuits.running import Backend

from ..runs import Result
from .coordination import play_coordination
from .decision import decide
from .equilibria import search_equilibria
from .landscape import payoff_landscape
from .play import play_game
from .sweep import sweep_gamma

DECISION = "decision"
GAME_NAMES = (*BUILT_IN_GAMES, DECISION, *COORDINATION_GAMES)
_MODES: dict[str, Callable[..., Result]] = {
    "equilibria": search_equilibria,
    "landscape": payoff_landscape,
    "sweep": sweep_gamma,
}
_NEEDED = {
    "gamma": "Give the entanglement with --gamma G: 0 is the classical game, and pi/2 the most entangled.",
    "play": "Give --play S once for each player, or one of --equilibria, --landscape and --sweep.",
}


def game(
    game: GameLike,
    *,
    gamma: float | str | None = None,
    play: Sequence[StrategyLike] | None = None,
    equilibria: bool = False,
    landscape: bool = False,
    sweep: bool = False,
    strategies: str | None = None,
    players: int | None = None,
    player: int | None = None,
    points: int | None = None,
    starts: int | None = None,
    theta: float | str | None = None,
    shots: int | None = None,
    backend: Backend = "aer",
    seed: int | None = None,
) -> Result:
    """Play a built-in game, a TOML file, a mapping such as `{"CD": [0, 5], …}` or an array of payoffs.

    In an array or nested lists, `payoffs[a0, a1]` lists the players' payoffs. A tuple `(A, B)` is one
    matrix for each of two players, as in Nashpy.

    Each mode is also a function of `qagents.games`, which describes its options and defaults.

    >>> game("prisoners-dilemma", gamma="pi/2", play=["Q", "Q"]).payoffs.tolist()
    [3.0, 3.0]
    >>> game("prisoners-dilemma", gamma="pi/2", equilibria=True, strategies="su2").equilibria
    []
    """
    options = {
        "gamma": gamma,
        "play": play,
        "strategies": strategies,
        "players": players,
        "player": player,
        "points": points,
        "starts": starts,
        "theta": theta,
        "shots": shots,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    flags = [
        name for name, is_on in zip(_MODES, (equilibria, landscape, sweep), strict=True) if flag(name, is_on)
    ]
    name = _built_in_name(game)
    call: Callable[..., Result]
    if name == DECISION or name in COORDINATION_GAMES:
        call = decide if name == DECISION else functools.partial(play_coordination, name)
        mode, given = f"the game {name}", given | dict.fromkeys(flags, True)
    elif len(flags) > 1:
        raise InputError(f"--{flags[0]} and --{flags[1]} are separate runs. Choose one.")
    else:
        call = functools.partial(_MODES[flags[0]] if flags else play_game, name or game)
        mode = f"--{flags[0] if flags else 'play'}"
    parameters = inspect.signature(call).parameters
    for option, remedy in reversed(_NEEDED.items()):
        if (
            option not in given
            and option in parameters
            and parameters[option].default is inspect.Parameter.empty
        ):
            raise InputError(remedy)
    if unused := [option for option in given if option not in parameters]:
        raise InputError(f"--{unused[0]} does not apply to {mode}. Leave it out.")
    if name == DECISION and "points" in given and not sweep:
        raise InputError("--points applies to the decision model only with --sweep. Leave it out.")
    return call(**given, backend=backend, seed=seed)


def _built_in_name(game: GameLike) -> str | None:
    """None for a file or a table. `Prisoner's Dilemma` and `stag_hunt` are names too."""
    if not isinstance(game, str):
        return None
    name = "-".join(game.lower().replace("'", "").replace("_", " ").split())
    if name not in GAME_NAMES and (Path(game).suffix or Path(game).exists()):
        return None
    return one_of("game, unless it is FILE.toml,", name, GAME_NAMES)
