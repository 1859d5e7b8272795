"""Payoff tables of games in which each player has two actions, C and D (as in Rajagopal, Table 4.1)."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance
from ..checks import Floats, finite_array, one_of
from ..errors import InputError, option
from .referee import ENTANGLERS, IDEAL, Referee, checked_channel

MAX_PLAYERS = 16
MAX_PAYOFF = 1e100


def outcome_names(players: int) -> list[str]:
    """CC, CD, DC, DD and so on, with player 0 first."""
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
    referee: Referee = IDEAL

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
        """A bimatrix game: each player's own 2×2 payoffs, with player 0 choosing the row.

        >>> Game.from_matrices([[3, 0], [5, 1]], [[3, 5], [0, 1]]).payoffs[1].tolist()
        [0.0, 5.0]
        """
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
        """How many players there are."""
        return int(self.payoffs.shape[1])

    @property
    def outcomes(self) -> list[str]:
        """The name of each row of `payoffs`."""
        return outcome_names(self.players)

    def with_referee(
        self, channel: Mapping[str, float] | None = None, entangler: str | None = None
    ) -> "Game":
        """The same payoffs, with a channel such as `{"dephasing": 0.1}`, or with the entangler `xx`."""
        referee = self.referee
        if channel is not None:
            referee = referee._replace(channel=checked_channel(channel))
        if entangler is not None:
            referee = referee._replace(entangler=one_of(option("entangler"), entangler, ENTANGLERS))
        return replace(self, referee=referee)

    def normalised(self) -> "Game":
        """The same preferences, with each player's payoffs from 0 to 1, so that one tolerance suits all."""
        spread = np.ptp(self.payoffs, axis=0)
        return replace(
            self, payoffs=(self.payoffs - self.payoffs.min(axis=0)) / np.where(spread > 0, spread, 1)
        )
