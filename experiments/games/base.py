"""What the results of the EWL protocol share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from classical.games import Game
from classical.statistics import Estimate
from qcircuits.games import ewl_circuit

from ..runs import Result, Section, Table, provenance

LISTED_ROWS = 16
SET_NAMES = {"ewl": "Eq. 148's two-parameter family", "su2": "all of SU(2)"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GameResult(Result):
    game: Game

    @property
    def origin(self) -> str:
        return (
            f"Sampled figures came from {provenance(self.settings['backend'])}; ± is a 95% interval. "
            "Exact payoffs, best responses and regrets are classical calculations."
        )

    def sections(self) -> list[Section]:
        sections = [Section("Results", [self.plot()])]
        if len(self.game.payoffs) <= LISTED_ROWS:
            rows = [(name, *row) for name, row in zip(self.game.outcomes, self.game.payoffs, strict=True)]
            header = ("Outcome", *(f"Player {player}" for player in range(self.game.players)))
            sections.append(Section("Payoff table", [Table(rows, header)]))
        return [*sections, Section("Circuit", [self.logical_circuit()])]

    def arrays(self) -> dict[str, Any]:
        return {"payoff_table": self.game.payoffs}

    def logical_circuit(self) -> QuantumCircuit:
        return ewl_circuit(self.game.players)


def game_settings(game: Game) -> dict[str, Any]:
    """A file may change, so a run records the payoffs too. A large table is in `run.npz` only."""
    table = dict(zip(game.outcomes, game.payoffs, strict=True)) if len(game.payoffs) <= LISTED_ROWS else None
    return {"game": game.name, "players": game.players, "payoff_table": table}


def numbers_text(values: Any) -> str:
    return ", ".join(f"{value + 0.0:.5g}" for value in values)


def estimates_text(means: Any, margins: Any) -> str:
    return ", ".join(str(Estimate(*pair)) for pair in zip(means, margins, strict=True))


def label_angles(axis: Any, top: float = math.pi / 2) -> None:
    """Ticks at quarters of `top`, which is π or π/2."""
    names = ["π/4", "π/2", "3π/4", "π"] if top == math.pi else ["π/8", "π/4", "3π/8", "π/2"]
    axis.set_ticks(np.linspace(0, top, 5), ["0", *names])


def shown_players(game: Game) -> range:
    """As many players as a plot has colours for."""
    return range(min(game.players, 6))
