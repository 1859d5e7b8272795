"""What the results of the EWL protocol share."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from classical.games import Game
from qcircuits.games import ewl_circuit

from ..runs import Result, Section, Table, provenance
from .sampling import Sampler

MAX_ROWS = 16
SET_NAMES = {"ewl": "Eq. 148's two-parameter family", "su2": "all of SU(2)"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GameResult(Result):
    """The base of the results that play `game` on the EWL circuit."""

    game: Game

    @property
    def origin(self) -> str:
        """Which figures were measured, and on what."""
        return (
            f"Sampled figures came from {provenance(self.settings['backend'])}; ± is a 95% interval. "
            "Exact payoffs, best responses and regrets are classical calculations."
        )

    def sections(self) -> list[Section]:
        """The plot, the payoff table if it is short, and the circuit."""
        sections = [Section("Results", [self.plot()])]
        if len(self.game.payoffs) <= MAX_ROWS:
            rows = [(name, *row) for name, row in zip(self.game.outcomes, self.game.payoffs, strict=True)]
            header = ("Outcome", *(f"Player {player}" for player in range(self.game.players)))
            sections.append(Section("Payoff table", [Table(rows, header)]))
        return [*sections, Section("Circuit", [self.logical_circuit()])]

    def arrays(self) -> dict[str, Any]:
        """The payoff table, of shape (outcomes, players)."""
        return {"payoff_table": self.game.payoffs}

    def logical_circuit(self) -> QuantumCircuit:
        """The parameterised circuit of Eq. 153."""
        return ewl_circuit(self.game.players)


def common_fields(game: Game, sampler: Sampler, **settings: Any) -> dict[str, Any]:
    """The fields of every `GameResult`, given the mode's own settings.

    A file may change, so a run records the payoffs too. A large table is in `run.npz` only.
    """
    table = dict(zip(game.outcomes, game.payoffs, strict=True)) if len(game.payoffs) <= MAX_ROWS else None
    described = {"game": game.name, "players": game.players, "payoff_table": table}
    return {"settings": described | settings | sampler.settings, "read": game.read, "game": game}


def numbers_text(values: Any) -> str:
    """Numbers to five digits, separated by commas."""
    return ", ".join(f"{value + 0.0:.5g}" for value in values)


def label_angles(axis: Any, top: float = math.pi / 2) -> None:
    """Ticks at quarters of `top`, which is π or π/2."""
    names = ["π/4", "π/2", "3π/4", "π"] if top == math.pi else ["π/8", "π/4", "3π/8", "π/2"]
    axis.set_ticks(np.linspace(0, top, 5), ["0", *names])
