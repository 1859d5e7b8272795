"""The result of `team`: three values, the strategy, and the evidence of its measured rounds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Floats, Ints
from classical.statistics import Estimate
from classical.teams import evidence
from classical.teams.game import TeamGame
from classical.teams.measurements import Complexes
from classical.teams.solution import Solution
from classical.teams.strategy import Strategy
from classical.teams.training import Training
from qcircuits.running.mitigation import nearest_distribution
from qcircuits.teams import TeamCircuit

from ..runs import Captioned, Result, Section, Table, provenance
from . import plots, wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERDICTS = {
    "optimal": "Entanglement helps, and this strategy is optimal.",
    "improvable": "Entanglement helps. A better strategy is not ruled out.",
    "impossible": "No advantage is possible: the best classical plan is optimal.",
    "not found": "No advantage was found, but none is ruled out.",
}
SCALARS = (
    "classical", "quantum", "upper_bound", "verdict", "dimension", "measured", "measured_margin", "p_value",
    "shots_used", "rounds_needed", "measured_rounds_needed", "noise_tolerance",
)  # fmt: skip


class Learning(NamedTuple):
    """The same learners, for as many rounds, with and without a shared state."""

    entangled: Training
    classical: Training


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TeamResult(Result):
    """`counts`, `exact` and `mitigated` are shaped like the game's reward: by inputs, and then by actions.

    They, `circuit` and all that was measured belong to the strategy that was `played`.
    """

    game: TeamGame
    solution: Solution
    learning: Learning | None
    circuit: TeamCircuit
    counts: Ints
    corrected_counts: Floats | None
    """With `mitigate`, an unbiased estimate of the counts without readout errors. Some may be negative."""
    is_built_in: bool
    """Whether the game is one of the examples, whatever a user has named their own."""

    @property
    def classical(self) -> float:
        """The exact optimum without entanglement."""
        return self.solution.classical.value

    @property
    def classical_plan(self) -> tuple[tuple[int, ...], ...]:
        """`classical_plan[agent][input]` is the index of an action."""
        return self.solution.classical.actions

    @property
    def quantum(self) -> float:
        """The exact value of the best strategy found, which is `state` with `measurements`."""
        return self.solution.quantum

    @property
    def upper_bound(self) -> float | None:
        """No quantum strategy of any dimension does better. None for more than two agents."""
        return self.solution.upper_bound

    @property
    def verdict(self) -> str:
        """The advantage: `optimal`, `improvable`, `impossible` or `not found`."""
        return self.solution.verdict

    @property
    def dimension(self) -> int:
        """Of each agent's part of `state`."""
        return self.solution.strategy.dimension

    @property
    def state(self) -> Complexes:
        """dimension**agents amplitudes. Agent 0 is the most significant index."""
        return self.solution.strategy.state.ravel()

    @property
    def measurements(self) -> list[Complexes]:
        """`measurements[agent][input][action]` is a dimension × dimension projector."""
        return self.solution.strategy.projectors(self.game)

    @property
    def played(self) -> Strategy:
        """The strategy that was learnt, or else the best one found."""
        return self.solution.strategy if self.learning is None else self.learning.entangled.strategy

    @property
    def learned(self) -> float | None:
        """The exact value of the strategy that was learnt."""
        return None if self.learning is None else float(self.learning.entangled.values[-1])

    @property
    def learned_classical(self) -> float | None:
        """The same for agents who learnt without entanglement."""
        return None if self.learning is None else float(self.learning.classical.values[-1])

    @property
    def exact(self) -> Floats:
        """P(actions | inputs), by the closed form."""
        return self.played.probabilities(self.game)

    @property
    def mitigated(self) -> Floats | None:
        """The measured P(actions | inputs) without readout errors. It is uniform for inputs never drawn."""
        if self.corrected_counts is None:
            return None
        rows = self.corrected_counts.reshape(self.game.prior.size, -1)
        shares = rows / np.maximum(rows.sum(axis=1, keepdims=True), 1)
        return nearest_distribution(shares).reshape(self.counts.shape)

    @property
    def mitigated_value(self) -> float | None:
        """The mean reward without readout errors. It is no evidence of an advantage."""
        if self.corrected_counts is None:
            return None
        return float((self.corrected_counts * self.game.reward).sum() / self.counts.sum())

    @property
    def sampled(self) -> Estimate:
        """`measured` with its margin."""
        return evidence.mean_reward(self.game, self.counts)

    @property
    def measured(self) -> float:
        """The mean reward of all `shots` rounds."""
        return self.sampled.mean

    @property
    def measured_margin(self) -> float:
        """The half-width of its 95% interval."""
        return self.sampled.margin

    @property
    def p_value(self) -> float:
        """No classical team earns as much in as many rounds with a greater probability."""
        return evidence.p_value(self.game, self.classical, self.counts)

    @property
    def shots_used(self) -> int:
        """The rounds that were measured, and those of learning."""
        return int(self.counts.sum()) + (self.settings["rounds"] or 0)

    @property
    def _ideal(self) -> float:
        return self.quantum if self.learned is None else self.learned

    @property
    def _is_noisy(self) -> bool:
        return self.noise is not None or self.hardware is not None

    @property
    def rounds_needed(self) -> int | None:
        """How many rounds at the strategy's exact value give p ≤ 0.001. None without an advantage."""
        if self.noise_tolerance is None:
            return None
        return evidence.rounds_needed(self.game, self.classical, self._ideal)

    @property
    def measured_rounds_needed(self) -> int | None:
        """The same at the measured value."""
        if self.noise_tolerance is None:
            return None
        return evidence.rounds_needed(self.game, self.classical, self.measured)

    @property
    def noise_tolerance(self) -> float | None:
        """The share of white noise in the state at which the advantage ends. None without an advantage."""
        if self._ideal - self.classical <= self.game.rounding:
            return None
        return (self._ideal - self.classical) / (self._ideal - self.played.value_in_noise(self.game))

    @property
    def title(self) -> str:
        """The game's name."""
        return f"{self.game.name}: {self.game.agents} agents without communication"

    @property
    def origin(self) -> str:
        """The backend, and why this is no Bell test."""
        return (
            f"The rounds came from {provenance(self.settings['backend'])}, and none was dropped; ± is a 95% "
            "interval. Exact values, the bound and classical agents are classical calculations. One computer "
            "draws all inputs, so this shows the effect but is no Bell test."
        )

    def data(self) -> dict[str, Any]:
        """The values, the evidence and the strategies. A complex number is a pair of reals."""
        names = [*SCALARS]
        if self.learning is not None:
            names += ["learned", "learned_classical"]
        if self.corrected_counts is not None:
            names += ["mitigated_value", "mitigated"]
        return {
            **{name: getattr(self, name) for name in [*names, "classical_plan", "exact", "counts"]},
            "state": _pairs(self.state),
            "measurements": [_pairs(own) for own in self.measurements],
            "angles": self.circuit.angles,
            "outcome_actions": [own.labels for own in self.played.padded(self.circuit.levels).measurements],
        }

    def introduction(self) -> list[str]:
        """The game, its exact values, what was learnt, and what the measured rounds show."""
        game, sampled, is_noisy = self.game, self.sampled, self._is_noisy
        paragraphs = [
            wording.question(game, is_built_in=self.is_built_in),
            wording.theory(game, self.solution),
        ]
        if self.learned is not None and self.learned_classical is not None:
            rounds = self.settings["rounds"]
            paragraphs.append(
                wording.learning(game, self.classical, self.learned, self.learned_classical, rounds)
            )
        shown = wording.evidence(game, self.classical, sampled, self.settings["shots"], self.p_value)
        return [*paragraphs, f"{shown} {wording.discrepancy(game, self._ideal, sampled, is_noisy=is_noisy)}"]

    def terms(self) -> dict[str, str]:
        """The kinds of strategy, and the rows of the table."""
        return {
            **wording.TERMS,
            **(wording.NPA if self.solution.level and self.upper_bound is not None else {}),
            **({} if self.corrected_counts is None else wording.MITIGATED),
            **({} if self.noise_tolerance is None else wording.ADVANTAGE),
        }

    def tables(self) -> list[Table]:
        """The values with their verdict, and the evidence."""
        proof = f"at NPA level {level}" if (level := self.solution.level) else "the best reward of each round"
        bound = (
            "only for two agents" if self.upper_bound is None else f"{self._text(self.upper_bound)}, {proof}"
        )
        values: list[tuple[str, object]] = [
            ("Best classical plan", self._text(self.classical)),
            ("Best quantum strategy found", f"{self._text(self.quantum)}, in dimension {self.dimension}"),
            ("Proven upper bound", bound),
            ("Verdict", VERDICTS[self.verdict]),
        ]
        if self.learned is not None and self.learned_classical is not None:
            values += [
                (f"Learnt in {self.settings['rounds']:,} rounds", self._text(self.learned)),
                ("Learnt without entanglement", self._text(self.learned_classical)),
            ]
        rounds: list[tuple[str, object]] = [
            (f"Measured in {self.settings['shots']:,} rounds", wording.sampled_text(self.game, self.sampled)),
            ("p-value against any classical team", f"{self.p_value:.2g}"),
        ]
        if self.mitigated_value is not None:
            rounds.append(("Without readout errors", self._text(self.mitigated_value, 5)))
        if self.noise_tolerance is not None:
            rounds += [
                ("Enough rounds for p ≤ 0.001", self._rounds_needed_text()),
                ("White noise that it survives", f"{100 * self.noise_tolerance:.3g}%"),
            ]
        return [Table([*values, *rounds, ("Seed", str(self.settings["seed"]))])]

    def _rounds_needed_text(self) -> str:
        """Without noise, the measured mean differs from the exact one only by luck, and so is left out."""
        if not self._is_noisy:
            return f"{self.rounds_needed:,}"
        again = self.measured_rounds_needed
        noisy = "no number is enough" if again is None else f"{again:,}"
        return f"{self.rounds_needed:,} without noise, and {noisy} at the measured mean"

    def _text(self, value: float, digits: int = 7) -> str:
        return wording.value_text(self.game, value, digits)

    def plot(self) -> "Figure":
        """The three values and the measured one, beside the learning curves if there are any."""
        return plots.values(self.solution, self.sampled, self.learning or ())

    def sections(self) -> list[Section]:
        """The values, the problem, each agent's strategy, and the circuit."""
        strategies = plots.strategies(self.game, self.played, self.classical_plan)
        pictures = {
            "Values": Captioned(self.plot(), wording.values_caption(has_learning=self.learning is not None)),
            "The problem": Captioned(plots.problem(self.game), wording.PROBLEM_CAPTION),
            "Each agent's strategy": Captioned(strategies, wording.strategies_caption(self.played.dimension)),
            "Circuit": Captioned(self.logical_circuit(), wording.CIRCUIT_CAPTION),
        }
        return [Section(title, [picture]) for title, picture in pictures.items()]

    def arrays(self) -> dict[str, Any]:
        """The game, the counts, the strategy found, and the one that was learnt with its curves."""
        arrays = {"prior": self.game.prior, "reward": self.game.reward, "exact": self.exact}
        strategies = {"": self.solution.strategy}
        if self.learning is not None:
            entangled, classical = self.learning
            strategies["learned_"] = entangled.strategy
            arrays |= {"learning_values": entangled.values, "classical_learning_values": classical.values}
        saved: dict[str, Any] = {**arrays, "counts": self.counts}
        for prefix, strategy in strategies.items():
            saved[f"{prefix}state"] = strategy.state.ravel()
            saved |= {
                f"{prefix}measurements_{k}": own for k, own in enumerate(strategy.projectors(self.game))
            }
        return saved

    def logical_circuit(self) -> QuantumCircuit:
        """The circuit of every round. The vector `agentK` takes `angles[K][input]`."""
        return self.circuit.circuit


def _pairs(numbers: Complexes) -> Floats:
    return np.stack([numbers.real, numbers.imag], axis=-1)
