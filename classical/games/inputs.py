"""A game from whatever users give: a name, a TOML file, a mapping of outcomes or numbers."""

import os
import reprlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..checks import finite_array, one_of, whole_number
from ..errors import InputError, option
from ..storage import PathLike
from .examples import BUILT_IN_GAMES, built_in_game
from .payoffs import MAX_PLAYERS, Game

GameLike: TypeAlias = Game | PathLike | Mapping[str, ArrayLike] | ArrayLike


def as_game(game: GameLike, players: int | None = None) -> Game:
    """A built-in game by name, a TOML file, a mapping of outcomes, an array, or a pair of matrices.

    >>> as_game("chicken").outcomes
    ['CC', 'CD', 'DC', 'DD']
    """
    if players is not None:
        whole_number("players", players, 2, MAX_PLAYERS)
    found = _find_game(game, players)
    if players not in (None, found.players):
        raise InputError(
            f"{found.name} has {found.players} players, not {players}. Leave out {option('players')}."
        )
    return found


def _find_game(game: Any, players: int | None) -> Game:
    if isinstance(game, Game):
        return game
    if isinstance(game, Mapping):
        return Game.from_outcomes(game)
    if not isinstance(game, str | os.PathLike):
        return _from_numbers(game)
    if game not in BUILT_IN_GAMES and (Path(game).suffix or Path(game).exists()):
        from .file import read_game  # Only a file needs pydantic, which is slow to import.

        return read_game(game)
    return built_in_game(one_of("game", str(game), BUILT_IN_GAMES), players)


def _from_numbers(payoffs: Any) -> Game:
    """Two 2×2 matrices and the payoffs of 2×2 outcomes have one shape, so their containers must decide."""
    if not np.iterable(payoffs) or isinstance(payoffs, bytes):
        raise InputError(
            "game must be a name, a TOML file, a mapping of outcomes, an array of payoffs or a pair of "
            f"matrices (A, B), not {reprlib.repr(payoffs)}."
        )
    is_pair = isinstance(payoffs, tuple | list) and len(payoffs) == 2
    if is_pair and all(getattr(part, "ndim", None) == 2 for part in payoffs):
        return Game.from_matrices(*payoffs)
    table = finite_array("payoffs", payoffs)
    if not (is_pair and isinstance(payoffs, tuple) and table.ndim == 3):
        game = Game.from_array(table)
        if table.ndim != 3:
            return game
        first, second = table[0, 1]
        reading = f"payoffs[a0, a1]: one entry for each outcome, CD = [{first:g}, {second:g}]"
        return replace(game, read=(reading,))
    game = Game.from_matrices(*table)
    holds_tuples = any(isinstance(row, tuple) for part in payoffs for row in part)
    if holds_tuples and not np.array_equal(game.payoffs, table.reshape(4, 2)):
        raise InputError(
            f"{reprlib.repr(payoffs)} could be two players' matrices, or the payoffs of each outcome. Write "
            "classical.games.Game.from_matrices(*payoffs) for the first, or numpy.array(payoffs) for the "
            "second."
        )
    return game
