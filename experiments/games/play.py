"""One profile of a game (Rajagopal, Eq. 153), measured beside its closed form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.arguments import flag
from classical.checks import Floats
from classical.games import GameLike, Profile, StrategyLike, as_angle, as_profile
from classical.games.equilibria.responses import STRATEGY_SETS, Response, best_responses
from classical.games.strategies import angle_text, profile_text
from classical.statistics import Estimate
from qcircuits.games import bound_ewl
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Table
from ..runs.noise import MITIGATED_STYLE, MITIGATED_TERM
from . import wording
from .base import (
    MAX_ROWS,
    SET_NAMES,
    ChannelLike,
    GameResult,
    common_fields,
    number_texts,
    paid_text,
    refereed_game,
)
from .regret import MeasuredRegret, measured_regrets
from .sampling import Sampler, fixed_players

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXACT_STYLE: dict[str, Any] = {"color": plotting.ORANGE, "label": "exact", "clip_on": False, "zorder": 3}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PlayResult(GameResult):
    """`exact` and `counts` are keyed like "CD". `payoffs` is exact, and `sampled` comes from the counts."""

    profile: Profile
    exact: Mapping[str, float]
    counts: Mapping[str, int]
    mitigated: Mapping[str, float] | None = None
    payoffs: Floats
    sampled: Sequence[Estimate]
    best_responses: Mapping[str, Sequence[Response]]
    """Each player's, within `ewl` and within `su2`."""
    measured_regret: Mapping[str, MeasuredRegret]
    """The regret within each set in the game that the backend plays, if it was measured."""

    @property
    def regret(self) -> dict[str, float]:
        """The most that one player could gain by a switch within each set. 0 means an equilibrium."""
        return {name: max(reply.regret for reply in replies) for name, replies in self.best_responses.items()}

    @property
    def title(self) -> str:
        """The game and γ."""
        return f"{self.game_text} at γ = {angle_text(self.settings['gamma'])}"

    def data(self) -> dict[str, Any]:
        """Outcomes, payoffs, regrets and best responses."""
        measured = {name: regret.data() for name, regret in self.measured_regret.items()}
        return {
            "exact": self.exact,
            "counts": self.counts,
            **({} if self.mitigated is None else {"mitigated": self.mitigated}),
            "payoffs": self.payoffs,
            "sampled_payoffs": [estimate.mean for estimate in self.sampled],
            "margins": [estimate.margin for estimate in self.sampled],
            "regret": self.regret,
            **({"measured_regret": measured} if measured else {}),
            "best_responses": {
                name: list(map(_response_data, replies)) for name, replies in self.best_responses.items()
            },
        }

    def tables(self) -> list[Table]:
        """The likeliest outcomes, each player's payoff and best switch, and the regrets."""
        shots, shown = self.settings["shots"], self._likeliest()
        outcomes = [(name, self.exact[name], self.counts[name] / shots, self.counts[name]) for name in shown]
        players = []
        for player, mixture in enumerate(self.profile):
            gains = [_switch_text(replies[player]) for replies in self.best_responses.values()]
            players.append((player, mixture, self.payoffs[player], self.sampled[player], *gains))
        switches = [f"Best switch in {name}" for name in self.best_responses]
        caption = ""
        if len(shown) < len(self.exact):
            caption = f"The {len(shown)} likeliest of {len(self.exact):,} outcomes"
        verdicts = [
            (f"{self.regret_label} in {name}", regret or "0: nobody gains by switching")
            for name, regret in self.regret.items()
        ]
        measured = [(f"Measured regret in {name}", regret) for name, regret in self.measured_regret.items()]
        table = Table(outcomes, ("Outcome", "Exact", "Sampled", "Count"), caption)
        if self.mitigated is not None:
            table = table.with_column("Mitigated", [self.mitigated[name] for name in shown])
        return [
            table,
            Table(players, ("Player", "Strategy", "Exact payoff", "Sampled", *switches)),
            Table([*verdicts, *(measured or self.unmeasured_regret()), ("Seed", str(self.settings["seed"]))]),
        ]

    def question(self) -> str:
        """What the profile pays, and whether it is stable."""
        return (
            f"What do the players earn with the strategies {profile_text(self.profile)}, and would any of "
            "them rather switch?"
        )

    def finding(self) -> str:
        """The payoffs, and the best switch within each set of moves."""
        text = (
            f"By the formula{self._without_noise}, these strategies pay "
            f"{paid_text(number_texts(self.payoffs))}. The sampled plays paid "
            f"{paid_text([*map(str, self.sampled)])}."
        )
        for name, replies in self.best_responses.items():
            player = int(np.argmax([reply.regret for reply in replies]))
            best = replies[player]
            verdict = f"player {player} would gain {best.regret:.5g} by switching to {best.strategy}"
            text += f" Among {SET_NAMES[name]}, {verdict if best.regret else 'nobody gains by switching'}"
            text += f"{self._without_noise}."
        return text

    def terms(self) -> dict[str, str]:
        """Those of every game, the two sets of moves, and the regret."""
        terms = super().terms() | wording.SETS | wording.EQUILIBRIUM | wording.REGRET
        terms |= wording.MEASURED_REGRET if self.measured_regret else {}
        return terms | ({} if self.mitigated is None else MITIGATED_TERM)

    def caption(self) -> str:
        """How to read the two panels."""
        return (
            "How often each outcome came up, and what each player earned. Bars are sampled, with 95% "
            "intervals on the payoffs, and dots are exact. A gap between them is sampling error"
            + (" or the backend's noise." if self.noisy else ".")
        )

    def _likeliest(self) -> list[str]:
        ranked = sorted(self.exact, key=lambda name: (-self.exact[name], -self.counts[name]))
        return sorted(ranked[:MAX_ROWS])

    def plot(self) -> "Figure":
        """Outcomes and payoffs, sampled beside exact."""
        names, players = self._likeliest(), np.arange(self.game.players)
        shares = [self.counts[name] / self.settings["shots"] for name in names]
        with plotting.figure(1, 2) as (canvas, (outcomes, payoffs)):
            outcomes.bar(names, shares, label="sampled")
            outcomes.plot(names, [self.exact[name] for name in names], "o", **EXACT_STYLE)
            if self.mitigated is not None:
                outcomes.plot(names, [self.mitigated[name] for name in names], **MITIGATED_STYLE)
            outcomes.set(xlabel="outcome", ylabel="probability")
            outcomes.tick_params(axis="x", rotation=90 if len(names) > 8 else 0)
            outcomes.legend()
            means, margins = np.array(self.sampled).T
            payoffs.bar(players, means, yerr=np.nan_to_num(margins, posinf=0), width=0.6, capsize=8)
            payoffs.plot(players, self.payoffs, "o", **EXACT_STYLE)
            payoffs.set(xlabel="player", ylabel="payoff", xticks=players)
        return canvas

    def logical_circuit(self) -> QuantumCircuit:
        """The bound circuit, or the parameterised one if a player mixes."""
        if not all(mixture.is_pure for mixture in self.profile):
            return super().logical_circuit()
        return bound_ewl(
            self.settings["gamma"], [mixture.strategies[0] for mixture in self.profile], self.game.referee
        )


def _response_data(reply: Response) -> dict[str, Any]:
    return {"strategy": reply.strategy.text, "payoff": reply.payoff, "regret": reply.regret}


def _switch_text(reply: Response) -> str:
    return f"{reply.strategy} gains {reply.regret:.5g}" if reply.regret else "none gains"


@recorded_as("game")
@takes_backend
def play_game(
    game: GameLike,
    *,
    gamma: float | str,
    play: Sequence[StrategyLike],
    players: int | None = None,
    channel: ChannelLike | None = None,
    entangler: str | None = None,
    measure_regret: bool = False,
    shots: int = 4096,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: bool = False,
    seed: int | None = None,
) -> PlayResult:
    """Play one strategy or mixture for each player, at the entanglement γ.

    >>> play_game("prisoners-dilemma", gamma="pi/2", play=["Q", "D"], shots=100).counts
    {'CC': 0, 'CD': 0, 'DC': 100, 'DD': 0}
    """
    table, angle = refereed_game(game, players, channel, entangler), as_angle("gamma", gamma)
    profile = as_profile(play, table)
    sampler = Sampler(shots, backend, seed, mitigate=mitigate)
    rounds = sampler.play(table, angle, fixed_players(profile))
    measured = {}
    if flag("measure_regret", measure_regret):
        [measured] = measured_regrets(sampler, table, angle, [profile], rounds, STRATEGY_SETS)
    return PlayResult(
        **common_fields(table, sampler, gamma=angle, play=[mixture.text for mixture in profile]),
        profile=profile,
        exact=dict(zip(table.outcomes, rounds.exact[0].tolist(), strict=True)),
        counts=dict(zip(table.outcomes, rounds.counts[0].tolist(), strict=True)),
        mitigated=None
        if rounds.mitigated is None
        else dict(zip(table.outcomes, rounds.mitigated[0].tolist(), strict=True)),
        payoffs=rounds.payoffs[0],
        sampled=list(map(Estimate, rounds.sampled[0].tolist(), rounds.margins[0].tolist())),
        best_responses={name: best_responses(table, angle, profile, name) for name in STRATEGY_SETS},
        measured_regret=measured,
    )
