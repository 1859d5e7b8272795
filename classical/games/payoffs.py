"""Games in which each player has two actions, C and D."""

import itertools
import os
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance
from ..checks import Floats, finite_array, one_of, whole_number
from ..errors import InputError, option
from ..storage import PathLike

MAX_PLAYERS = 16
MAX_PAYOFF = 1e100
MINORITY_PLAYERS = 4
# The row player's payoffs in the symmetric games.
_SYMMETRIC = {
    "prisoners-dilemma": ("Prisoner's dilemma", [[3, 0], [5, 1]]),
    "chicken": ("Chicken", [[3, 1], [4, 0]]),
    "stag-hunt": ("Stag hunt", [[4, 0], [3, 2]]),
}
BUILT_IN_GAMES = (*_SYMMETRIC, "battle-of-the-sexes", "minority")


def outcome_names(players: int) -> list[str]:
    return ["".join(actions) for actions in itertools.product("CD", repeat=players)]


def outcome_actions(players: int) -> np.ndarray:
    """One row for each outcome, with 0 for C and 1 for D."""
    return np.indices((2,) * players).reshape(players, -1).T


@dataclass(frozen=True, eq=False)
class Game:
    """`payoffs` has a column for each player and a row for each outcome, in the order CC, CD, DC, DD."""

    payoffs: Floats
    name: str = "Game"
    read: tuple[str, ...] = ()
    """How its file, or an array that could mean two games, was understood."""

    def __post_init__(self) -> None:
        shape = self.payoffs.shape if isinstance(self.payoffs, np.ndarray) else ()
        if len(shape) != 2 or shape[0] != 2 ** shape[1] or not isinstance(self.name, str):
            raise InputError(
                "Game takes an array with a row for each outcome, and a name. For one matrix for each of "
                "two players, use Game.from_matrices(A, B). For nested lists, use Game.from_array."
            )

    @classmethod
    def from_array(cls, payoffs: ArrayLike, name: str = "Game") -> "Game":
        """`payoffs[a0, a1, …]` lists the players' payoffs, with 0 for C. A row for each outcome works too."""
        table = finite_array("payoffs", payoffs)
        players = table.shape[-1] if table.ndim else 0
        if players > MAX_PLAYERS or players < 2 or table.shape[:-1] not in ((2,) * players, (2**players,)):
            raise InputError(
                f"payoffs has the shape {table.shape}. For N players, from 2 to {MAX_PLAYERS}, it needs "
                "N axes of two actions, then an axis of N payoffs: (2, 2, 2) or (4, 2) for two players. "
                "Two players' own matrices go in a tuple, (A, B)."
            )
        if np.abs(table).max() > MAX_PAYOFF:
            raise InputError(
                f"A payoff of {np.abs(table).max():g} is over {MAX_PAYOFF:g}. Use a larger unit."
            )
        table.flags.writeable = False
        return cls(table.reshape(-1, players), name)

    @classmethod
    def from_matrices(cls, row: ArrayLike, column: ArrayLike, name: str = "Game") -> "Game":
        """A bimatrix game: each player's own 2×2 payoffs, with player 0 choosing the row."""
        matrices = finite_array("The row player's matrix", row), finite_array("The other matrix", column)
        if any(matrix.shape != (2, 2) for matrix in matrices):
            raise InputError(
                f"The players' matrices have the shapes {matrices[0].shape} and {matrices[1].shape}. "
                "Each player has the two moves C and D, so both must be 2×2."
            )
        return cls.from_array(np.stack(matrices, axis=-1), name)

    @classmethod
    def from_outcomes(cls, payoffs: Mapping[str, ArrayLike], name: str = "Game") -> "Game":
        """From entries such as `"CD": [0, 5]`, or `("C", "D"): [0, 5]`."""
        instance("payoffs", payoffs, Mapping)  # type: ignore[type-abstract]
        rows = {re.sub(r"[\s,()']", "", str(key)).upper(): row for key, row in payoffs.items()}
        if len(rows) < len(payoffs):
            raise InputError("payoffs lists an outcome twice, in two spellings. Keep one.")
        players = len(next(iter(rows), ""))
        for outcome, row in rows.items():
            if outcome.strip("CD") or not 2 <= len(outcome) <= MAX_PLAYERS:
                raise InputError(
                    f"payoffs has the outcome {outcome!r}. Write C or D for each of 2 to {MAX_PLAYERS} "
                    "players, as in CD = [0, 5]."
                )
            if len(outcome) != players:
                raise InputError(
                    f"The outcome {outcome} has {len(outcome)} players, but {next(iter(rows))} has "
                    f"{players}. Give every outcome one letter for each player."
                )
            if finite_array(f"payoffs.{outcome}", row).shape != (players,):
                raise InputError(f"{outcome} = {row} needs {players} payoffs, one for each player.")
        if not rows:
            raise InputError("payoffs is empty. Add each outcome, as in CD = [0, 5].")
        if missing := [outcome for outcome in outcome_names(players) if outcome not in rows]:
            more = f" and {len(missing) - 4:,} more" if len(missing) > 4 else ""
            raise InputError(f"payoffs is missing the outcome {', '.join(missing[:4])}{more}. Add each one.")
        return cls.from_array(np.array([rows[outcome] for outcome in outcome_names(players)]), name)

    @property
    def players(self) -> int:
        return int(self.payoffs.shape[1])

    @property
    def outcomes(self) -> list[str]:
        return outcome_names(self.players)

    def normalised(self) -> "Game":
        """The same preferences, with each player's payoffs from 0 to 1, so that one tolerance suits all."""
        spread = np.ptp(self.payoffs, axis=0)
        return Game((self.payoffs - self.payoffs.min(axis=0)) / np.where(spread > 0, spread, 1), self.name)


GameLike: TypeAlias = Game | PathLike | Mapping[str, ArrayLike] | ArrayLike


def as_game(game: GameLike, players: int | None = None) -> Game:
    """A built-in game by name, a TOML file, a mapping of outcomes, an array, or a pair of matrices."""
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
        from .file import read_game

        return read_game(game)
    return _built_in(one_of("game", str(game), BUILT_IN_GAMES), players)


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
        return replace(
            game, read=(f"payoffs[a0, a1]: one entry for each outcome, CD = [{first:g}, {second:g}]",)
        )
    game = Game.from_matrices(*table)
    holds_tuples = any(isinstance(row, tuple) for part in payoffs for row in part)
    if holds_tuples and not np.array_equal(game.payoffs, table.reshape(4, 2)):
        raise InputError(
            f"{reprlib.repr(payoffs)} could be two players' matrices, or the payoffs of each outcome. Write "
            "classical.games.Game.from_matrices(*payoffs) for the first, or numpy.array(payoffs) for the "
            "second."
        )
    return game


def _built_in(name: str, players: int | None) -> Game:
    if name == "battle-of-the-sexes":
        return Game.from_array([[3, 2], [0, 0], [0, 0], [2, 3]], "Battle of the sexes")
    players = players or (MINORITY_PLAYERS if name == "minority" else 2)
    actions = outcome_actions(players)
    other_defectors = actions.sum(axis=1, keepdims=True) - actions
    other_cooperators = players - 1 - other_defectors
    if name == "minority":
        side = 1 + np.where(actions, other_defectors, other_cooperators)
        return Game.from_array(2 * side < players, "Minority game")
    # Each player meets each of the others once, with the same action.
    title, pairwise = _SYMMETRIC[name]
    against = np.array(pairwise)[actions]
    return Game.from_array(against[..., 0] * other_cooperators + against[..., 1] * other_defectors, title)
