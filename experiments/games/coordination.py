"""Games without communication: a measured Bell pair against the best classical plan."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.checks import Floats, Ints, one_of
from classical.games.coordination import COORDINATION_GAMES, CoordinationGame
from classical.statistics import Estimate, counted_estimates
from classical.teams.plans import Plan, best_plan
from classical.teams.strategy import Strategy, joint_inputs
from qcircuits.games import bell_game_circuit
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Captioned, Result, Section, Table, provenance
from ..runs.noise import MITIGATED_TERM
from .sampling import Sampler

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ANSWERS = ("00", "01", "10", "11")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CoordinationResult(Result):
    """`exact` and `counts` have a row for each pair of inputs, and a column for each pair of answers."""

    game: CoordinationGame
    plan: Plan
    exact: Floats
    counts: Ints
    mitigated: Floats | None = None

    @property
    def classical(self) -> float:
        """The best share of wins without entanglement."""
        return self.plan.value

    @property
    def quantum(self) -> float:
        """The exact share of wins with the Bell pair."""
        return float(self._per_input(self.exact).mean())

    @property
    def sampled(self) -> Estimate:
        """The measured share of wins. Each pair of inputs has as many shots, drawn independently."""
        means, margins = self._sampled_per_input()
        return Estimate(float(means.mean()), float(np.linalg.norm(margins) / len(margins)))

    @property
    def beats_classical(self) -> bool:
        """Whether the wins are beyond a classical plan's luck, at the 95% level by Hoeffding's bound."""
        return bool(self.sampled.mean - self.classical > np.sqrt(np.log(20) / (2 * self.counts.sum())))

    def _per_input(self, amounts: Floats | Ints) -> Floats:
        return np.asarray(
            np.sum(amounts.reshape(-1, 4) * self.game.team.reward.reshape(-1, 4), axis=1), dtype=float
        )

    def _sampled_per_input(self) -> tuple[Floats, Floats]:
        wins = self._per_input(self.counts)
        return counted_estimates(np.stack([wins, self.settings["shots"] - wins], axis=1), [1, 0])

    @property
    def title(self) -> str:
        """The game's name."""
        return f"{self.game.name}, without communication"

    @property
    def origin(self) -> str:
        """The backend, and why this is no Bell test."""
        return (
            f"The sampled share came from {provenance(self.settings['backend'])}; ± is a 95% interval. "
            "One computer chooses both players' inputs, so this shows the effect but is no Bell test."
        )

    def data(self) -> dict[str, Any]:
        """The three shares of wins, and the answers to each pair of inputs."""

        def by_input(rows: Floats | Ints) -> dict[str, Any]:
            pairs = zip(joint_inputs(self.game.team), rows, strict=True)
            return {f"{x},{y}": dict(zip(ANSWERS, row, strict=True)) for (x, y), row in pairs}

        return {
            "classical": self.classical,
            "classical_plan": self.plan.actions,
            "quantum": self.quantum,
            "sampled": self.sampled.mean,
            "margin": self.sampled.margin,
            "beats_classical": self.beats_classical,
            "exact": by_input(self.exact),
            "counts": by_input(self.counts),
            **({} if self.mitigated is None else {"mitigated": by_input(self.mitigated)}),
        }

    def tables(self) -> list[Table]:
        """The rule, and the classical, exact and sampled shares of wins."""
        rows = [
            ("Rule", self.game.rule),
            (
                "Best classical plan wins",
                f"{Fraction(self.classical).limit_denominator()} = {self.classical:.5g}",
            ),
            ("Bell pair wins, exact", self.quantum),
            ("Bell pair wins, sampled", self.sampled),
            ("Beyond classical luck", self.beats_classical),
            ("Shots", f"{self.settings['shots']:,} for each of {len(self.counts)} pairs of inputs"),
            ("Seed", str(self.settings["seed"])),
        ]
        if self.mitigated is not None:
            rows.insert(-2, ("Bell pair wins, mitigated", self._per_input(self.mitigated).mean()))
        return [Table(rows)]

    def plot(self) -> "Figure":
        """The shares of wins, overall and for each pair of inputs."""
        names = [f"{x},{y}" for x, y in joint_inputs(self.game.team)]
        with plotting.figure(1, 2) as (canvas, (overall, inputs)):
            overall.axhline(self.classical, color=plotting.GREY, ls="--", label="best classical plan")
            overall.axhline(self.quantum, color=plotting.ORANGE, label="Bell pair, exact")
            mean, margin = np.nan_to_num(self.sampled, posinf=0)
            overall.errorbar(
                [0], mean, margin, fmt="o", capsize=5, color=plotting.BLUE, label="Bell pair, sampled"
            )
            overall.set(ylabel="share of rounds won", xticks=[], title="All rounds")
            overall.margins(y=0.3)
            inputs.bar(names, self._sampled_per_input()[0], color=plotting.BLUE, width=0.6)
            inputs.plot(names, self._per_input(self.exact), "o", color=plotting.ORANGE)
            plan_wins = self._per_input(Strategy.of_plan(self.plan.actions).probabilities(self.game.team))
            inputs.plot(names, plan_wins, "_", color=plotting.GREY, ms=22, mew=3, clip_on=False)
            inputs.set(xlabel="private inputs", title="Each pair of inputs", ylim=(0, 1.05))
            canvas.legend(loc="outside lower center", ncols=3)
        return canvas

    def introduction(self) -> list[str]:
        """The rule, and whether the measured wins pass the classical limit."""
        if self.beats_classical:
            verdict = "That is more than luck could give a classical plan, at the 95% level."
        elif self.sampled.mean > self.classical:
            verdict = (
                "That is above the classical limit, but by too little to rule out luck in so few rounds."
            )
        else:
            verdict = "That does not pass the classical limit, which noise or too few rounds can cause."
        return [
            "Can two players who cannot talk win more often by sharing entangled qubits than by any plan "
            f"agreed beforehand? {self.game.rule}",
            f"The best classical plan wins {self.classical:.5g} of the rounds, and an ideal entangled pair "
            f"{self.quantum:.5g}. In {self.counts.sum():,} sampled rounds, the share was {self.sampled}. "
            f"{verdict}",
        ]

    def terms(self) -> dict[str, str]:
        """The table's rows."""
        return {
            "Classical plan": "An answer for each private input, agreed beforehand. Shared dice would not "
            "help.",
            "Bell pair": "Two fully entangled qubits, one for each player. It can carry no message.",
            "Exact, sampled": "Calculated for ideal qubits, or counted from shots, which are single rounds.",
            "Beyond classical luck": "Yes if a classical plan would win this often less than one time in "
            "twenty, by Hoeffding's bound, which is stricter than the ± interval.",
            "Bell test": "An experiment that also keeps the players too far apart to signal.",
            **({} if self.mitigated is None else MITIGATED_TERM),
        }

    def sections(self) -> list[Section]:
        """The plot and the circuit."""
        plot = Captioned(
            self.plot(),
            "For all rounds, look at whether the blue point and its 95% interval lie above the dashed "
            "classical limit. For each pair of inputs, bars are sampled, dots are exact, and grey dashes are "
            "the best classical plan, which wins some pairs always and others never.",
        )
        circuit = Captioned(
            self.logical_circuit(),
            "The first gates make the Bell pair. Each player then turns their own qubit by an angle that "
            "depends on their private input, and measures it to get an answer.",
        )
        return [Section("Results", [plot]), Section("Circuit", [circuit])]

    def logical_circuit(self) -> QuantumCircuit:
        """The Bell pair, with each player's angle as a parameter."""
        return bell_game_circuit()


@recorded_as("game")
@takes_backend
def play_coordination(
    game: str,
    *,
    shots: int = 16_384,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: bool = False,
    seed: int | None = None,
) -> CoordinationResult:
    """Play `different-targets` or `rendezvous`, with `shots` rounds for each pair of inputs.

    >>> play_coordination("different-targets").beats_classical
    True
    """
    rules = COORDINATION_GAMES[one_of("game", game, COORDINATION_GAMES)]
    sampler = Sampler(shots, backend, seed, mitigate=mitigate)
    exact = rules.probabilities()
    counts, mitigated = sampler.count(bell_game_circuit(), {"angle": rules.input_angles}, exact)
    return CoordinationResult(
        settings={"game": game, **sampler.settings},
        game=rules,
        plan=best_plan(rules.team),
        exact=exact,
        counts=counts,
        mitigated=mitigated,
    )
