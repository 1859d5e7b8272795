"""The result of `demo`: its five parts in one report."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qiskit import QuantumCircuit

from classical.statistics import estimate
from classical.teams.evidence import SIGNIFICANCE

from ..assignment.result import AssignResult
from ..commands.calls import Call
from ..games.sweep import GammaSweepResult
from ..learning.result import LearnResult
from ..runs import Result, Section, Table, Terms, provenance
from ..synchronisation.result import SyncResult
from ..teams.result import TeamResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Part(NamedTuple):
    """One section of the report."""

    heading: str
    result: Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DemoResult(Result):
    """The results of the demo's five runs."""

    learning: LearnResult
    team: TeamResult
    game: GammaSweepResult
    swarm: AssignResult
    sync: SyncResult

    @property
    def title(self) -> str:
        """The report's heading."""
        return "Agents that learn, play and coordinate"

    @property
    def origin(self) -> str:
        """Which parts drew from a circuit, and on which backend."""
        return (
            f"The learner's decisions, the team's and the game's outcomes and the swarm's choices came from "
            f"{provenance(self.settings['backend'])}. Synchronisation is classical. "
            "Nothing is faster for being quantum, but on ideal qubits the team beats every classical one."
        )

    @property
    def failure(self) -> str | None:
        """Why the synchronisation failed, if it did."""
        return self.sync.failure

    @property
    def parts(self) -> dict[str, Part]:
        """The five runs by name, in the report's order."""
        return {
            "learning": Part("Learning a slippery maze", self.learning),
            "team": Part("A team that cannot communicate", self.team),
            "game": Part("The prisoner's dilemma, entangled", self.game),
            "swarm": Part("A swarm shares out its targets", self.swarm),
            "sync": Part("Six agents learn to follow a leader", self.sync),
        }

    def data(self) -> dict[str, Any]:
        """Each part's own `--json`, under its name."""
        return {name: part.result.to_json() for name, part in self.parts.items()}

    def tables(self) -> list[Table]:
        """One line on the outcome of each part."""
        learning = self.learning
        outcomes = (
            f"Return {learning.policy_return:.1f} of an optimal {learning.optimal_return:.1f}, "
            f"from {learning.steps.sum():,} decisions",
            f"Success in {self.team.sampled} of rounds; the best classical plan has "
            f"{self.team.classical:.4f}",
            "Equilibria change at γ = " + " and ".join(f"{gamma:.4f}" for gamma in self.game.thresholds),
            self._swarm_outcome(),
            f"Certified stable, at a cost of {self.sync.cost:.0f}"
            if self.sync.certified
            else "Not certified",
        )
        headings = [part.heading for part in self.parts.values()]
        return [Table([*zip(headings, outcomes, strict=True), ("Seed", str(self.settings["seed"]))])]

    def _swarm_outcome(self) -> str:
        methods, optimum = self.swarm.methods, self.swarm.optimum
        assert optimum is not None
        expected = estimate(methods["approach2"].steadied_costs)
        remark = ", so this estimate is low by sampling error" if expected.mean < optimum else ""
        return f"approach2 costs {expected} on average; the long-run optimum is {optimum:.5g}{remark}"

    def plot(self) -> "Figure":
        """The plot of the learning run."""
        return self.learning.plot()

    def introduction(self) -> list[str]:
        """What the five runs ask, and how the team did."""
        verdict = "This run does not show that they beat it."
        if self.team.p_value <= SIGNIFICANCE:
            verdict = "So entanglement beat that limit here."
        return [
            "What can agents do with quantum circuits, and where does that help? Five small runs show it. "
            "One agent learns a maze in which one move in ten slips, a team acts without talking, two "
            "players face a dilemma, a swarm shares out targets, and a network learns to follow its leader.",
            f"The team is where entanglement can do what nothing classical can. Its two agents succeeded in "
            f"{self.team.sampled} of the rounds, and the limit for classical ones is "
            f"{self.team.classical:.4f}. {verdict} The table has each run's outcome, and the sections below "
            "explain them.",
        ]

    def terms(self) -> dict[str, str]:
        """The words of the five outcomes."""
        return {
            "Return": "The reward that the learnt way through the maze collects on average. Higher is "
            "better.",
            "±": "A 95% interval: how far chance may have moved a figure that was estimated from samples.",
            "Equilibria, γ": "Choices from which no player gains by switching alone, and the strength of the "
            "entanglement, from 0 to π/2.",
            "approach2": "The dissertation's second way to steer a swarm with entangled pairs of qubits. "
            "Its cost is the effort of steering plus a penalty for missing, so lower is better.",
            "Certified stable": "Shown by calculation to bring every agent into step with the leader. The "
            "cost adds up the errors and the effort on the way.",
        }

    def sections(self) -> list[Section]:
        """Each part's own report, under one heading."""
        return [
            Section(
                heading,
                [
                    *result.introduction(),
                    *result.tables(),
                    Terms(result.terms()),
                    *(item for section in result.sections() for item in section.items),
                    result.origin,
                    *self._on_same_backend(result).repeat_items(),
                ],
            )
            for heading, result in self.parts.values()
        ]

    def _on_same_backend(self, part: Result) -> Result:
        """A part was handed the backend as an object. Its repeat names the backend as the demo's call did."""
        if self.call is None or part.call is None or "backend" not in part.call.arguments:
            return part
        own = {key: value for key, value in part.call.arguments.items() if key != "backend"}
        return replace(part, call=Call(part.call.function, {**own, **self.call.arguments}))

    def logical_circuit(self) -> QuantumCircuit | None:
        """The learner's circuit."""
        return self.learning.logical_circuit()

    def arrays(self) -> dict[str, Any]:
        """Every part's arrays, as `PART_NAME`."""
        return {
            f"{name}_{key}": array
            for name, part in self.parts.items()
            for key, array in part.result.arrays().items()
        }

    def save_extras(self, folder: Path) -> None:
        """Save the trained agent."""
        self.learning.save_extras(folder)
