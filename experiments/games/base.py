"""What the results of the EWL protocol share."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from qiskit import QuantumCircuit

from classical.games import Game, GameLike, as_game
from classical.games.referee import IDEAL
from classical.wording import series
from qcircuits.games import ewl_circuit

from ..commands import Option, kinds
from ..runs import Captioned, Result, Section, Table, provenance
from . import wording
from .sampling import Sampler

MAX_ROWS, MAX_NAMED_PLAYERS = 16, 3
SET_NAMES = {"ewl": "the moves with two angles (ewl)", "su2": "all moves on a qubit (su2)"}
ChannelLike: TypeAlias = Mapping[str, float] | str
CHANNEL = Option(
    "KIND=P", "Noise on each qubit after J: dephasing, depolarizing or damping.", kinds.rates, name="channel"
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GameResult(Result):
    """The base of the results that play `game` on the EWL circuit."""

    game: Game
    noisy: bool
    """Whether the backend has noise of its own. The sampled figures then belong to another game."""

    @property
    def game_text(self) -> str:
        """The game's name, with the referee's entangler and channel if they are not the usual ones."""
        referee = self.game.referee
        parts = [] if referee.entangler == IDEAL.entangler else [f"{referee.entangler} entangler"]
        parts += [referee.channel_text] if referee.channel else []
        return f"{self.game.name} ({', '.join(parts)})" if parts else self.game.name

    @property
    def regret_label(self) -> str:
        """What to call the exact regret."""
        return "Regret without the backend's noise" if self.noisy else "Regret"

    @property
    def origin(self) -> str:
        """Which figures were measured, and on what."""
        origin = (
            f"Sampled figures came from {provenance(self.settings['backend'])}; ± is a 95% interval. "
            "Exact payoffs, best responses and regrets are classical calculations."
        )
        if self.game.referee.channel:
            origin += f" Both include the channel: {self.game.referee.channel_text}."
        if self.noisy:
            origin += (
                " Exact figures, equilibria and thresholds belong to the game without the backend's noise. "
                "Sampled and measured ones belong to the game with it, whose equilibria may differ."
            )
        return origin

    def to_json(self) -> dict[str, Any]:
        """On a noisy backend, `figures` says which game each figure belongs to."""
        figures = {
            "without_backend_noise": "exact, payoffs, regret, best_responses, equilibria, thresholds",
            "with_backend_noise": "counts, sampled_payoffs, margins, measured_regret",
        }
        return super().to_json() | ({"figures": figures} if self.noisy else {})

    def unmeasured_regret(self) -> list[tuple[str, str]]:
        """A row for a table that shows only the exact regret, where that leaves out the backend's noise."""
        advice = "not measured. --measure-regret does so, in two more jobs"
        return [("Regret with the backend's noise", advice)] if self.noisy else []

    @abstractmethod
    def question(self) -> str:
        """What this mode asks of the game."""

    @abstractmethod
    def finding(self) -> str:
        """The answer, in a few sentences."""

    @abstractmethod
    def caption(self) -> str:
        """What to look at in the plot."""

    def introduction(self) -> list[str]:
        """The rules and the question, then the finding."""
        return [f"{wording.rules(self.game)} {self.question()}", self.finding()]

    def terms(self) -> dict[str, str]:
        """γ, the moves, and the referee's entangler and channel if they are not the usual ones."""
        terms, referee = dict(wording.MEANINGS), self.game.referee
        if referee.entangler != IDEAL.entangler:
            terms[f"{referee.entangler} entangler"] = (
                "Another gate with which the referee entangles the qubits."
            )
        if referee.channel:
            terms["Channel"] = (
                f"Noise that is part of the game, and acts on each qubit: {referee.channel_text}."
            )
        return terms

    @property
    def _without_noise(self) -> str:
        """Ends a clause on exact figures."""
        return " without the backend's noise" if self.noisy else ""

    def sections(self) -> list[Section]:
        """The plot, the payoff table if it is short, and the circuit."""
        sections = [Section("Results", [Captioned(self.plot(), self.caption())])]
        if len(self.game.payoffs) <= MAX_ROWS:
            rows = [(name, *row) for name, row in zip(self.game.outcomes, self.game.payoffs, strict=True)]
            header = ("Outcome", *(f"Player {player}" for player in range(self.game.players)))
            sections.append(
                Section("Payoff table", ["What each player is paid for each outcome.", Table(rows, header)])
            )
        caption = wording.CIRCUIT + (wording.CHANNEL if self.game.referee.channel else "")
        return [*sections, Section("Circuit", [Captioned(self.logical_circuit(), caption)])]

    def arrays(self) -> dict[str, Any]:
        """The payoff table, of shape (outcomes, players)."""
        return {"payoff_table": self.game.payoffs}

    def logical_circuit(self) -> QuantumCircuit:
        """The parameterised circuit of Eq. 153."""
        return ewl_circuit(self.game.players, self.game.referee)


def refereed_game(
    game: GameLike, players: int | None, channel: ChannelLike | None, entangler: str | None
) -> Game:
    """The game that these options describe."""
    return as_game(game, players).with_referee(CHANNEL.read(channel), entangler)


def common_fields(game: Game, sampler: Sampler, **settings: Any) -> dict[str, Any]:
    """The fields of every `GameResult`, given the mode's own settings.

    A file may change, so a run records the payoffs too. A large table is in `run.npz` only.
    """
    table = dict(zip(game.outcomes, game.payoffs, strict=True)) if len(game.payoffs) <= MAX_ROWS else None
    described: dict[str, Any] = {"game": game.name, "players": game.players, "payoff_table": table}
    if game.referee != IDEAL:
        described |= {"entangler": game.referee.entangler, "channel": dict(game.referee.channel)}
    settings = described | settings | sampler.settings
    return {"settings": settings, "read": game.read, "game": game, "noisy": sampler.noisy}


def number_texts(values: Any) -> list[str]:
    """Each number to five digits."""
    return [f"{value + 0.0:.5g}" for value in values]


def numbers_text(values: Any) -> str:
    """The same, separated by commas."""
    return ", ".join(number_texts(values))


def paid_text(payoffs: Sequence[str]) -> str:
    """Who gets which payoff, to follow "pays": "6 to player 0 and 5 to player 1"."""
    if len(set(payoffs)) == 1:
        return f"{payoffs[0]} to each player"
    if len(payoffs) > MAX_NAMED_PLAYERS:
        return f"{', '.join(payoffs)} to players 0 to {len(payoffs) - 1}, in that order"
    return series([f"{payoff} to player {player}" for player, payoff in enumerate(payoffs)])


def label_angles(axis: Any, top: float = math.pi / 2) -> None:
    """Ticks at quarters of `top`, which is π or π/2."""
    names = ["π/4", "π/2", "3π/4", "π"] if top == math.pi else ["π/8", "π/4", "3π/8", "π/2"]
    axis.set_ticks(np.linspace(0, top, 5), ["0", *names])
