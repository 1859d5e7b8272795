"""The result of `demo`: its five parts in one report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qiskit import QuantumCircuit

from ..assignment.result import AssignResult
from ..games.sweep import GammaSweepResult
from ..learning.result import LearnResult
from ..runs import Code, Result, Section, Table, provenance
from ..synchronisation.result import SyncResult
from ..teams.result import TeamResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Part(NamedTuple):
    """One section of the report, with the command line that repeats it."""

    heading: str
    description: str
    command: str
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
            "learning": Part(
                "Learning a slippery maze",
                "One move in ten slips. The agent starts knowing nothing, and each of its moves is one shot "
                "of a Grover circuit that amplifies the actions that look best.",
                "qagents learn maze --env-arg slip=0.1",
                self.learning,
            ),
            "team": Part(
                "A team that cannot communicate",
                "Each of two agents privately reaches two of three targets, and they must choose different "
                "ones. With a Bell pair they succeed more often than any classical plan can.",
                "qagents team apart --shots 10000",
                self.team,
            ),
            "game": Part(
                "The prisoner's dilemma, entangled",
                "As the entanglement γ grows, mutual defection stops being an equilibrium, and within the "
                "two-parameter strategies the cooperative (Q, Q) becomes one.",
                "qagents game prisoners-dilemma --sweep",
                self.game,
            ),
            "swarm": Part(
                "A swarm shares out its targets",
                "Noisy agents must end on different targets. In approach2, entangled pairs settle who goes "
                "where. The classical method auto stands beside it.",
                "qagents assign --case II --method approach2,auto --runs 10",
                self.swarm,
            ),
            "sync": Part(
                "Six agents learn to follow a leader",
                "Each agent sees only its neighbours and knows nothing of the dynamics. The learned gains "
                "come with a certificate of stability.",
                "qagents sync six",
                self.sync,
            ),
        }

    def data(self) -> dict[str, Any]:
        """Each part's own `--json`, under its name."""
        return {name: part.result.to_json() for name, part in self.parts.items()}

    def tables(self) -> list[Table]:
        """One line on the outcome of each part."""
        learning, swarm = self.learning, self.swarm
        outcomes = (
            f"Return {learning.policy_return:.1f} of an optimal {learning.optimal_return:.1f}, "
            f"from {learning.steps.sum():,} decisions",
            f"Success in {self.team.sampled} of rounds; the best plan has {self.team.classical:.4f}",
            "Equilibria change at γ = " + " and ".join(f"{gamma:.4f}" for gamma in self.game.thresholds),
            f"Mean cost {swarm.costs.mean():.1f}, where no method can average below {swarm.optimum:.1f}",
            f"Certified stable, at a cost of {self.sync.cost:.0f}"
            if self.sync.certified
            else "Not certified",
        )
        headings = [part.heading for part in self.parts.values()]
        return [Table([*zip(headings, outcomes, strict=True), ("Seed", str(self.settings["seed"]))])]

    def plot(self) -> "Figure":
        """The plot of the learning run."""
        return self.learning.plot()

    def sections(self) -> list[Section]:
        """Each part's description, figures, tables and command line."""
        return [
            Section(
                part.heading,
                [
                    part.description,
                    *(item for section in part.result.sections() for item in section.items),
                    *part.result.tables(),
                    part.result.origin,
                    Code(f"{part.command} --seed {self.settings['seed']}"),
                ],
            )
            for part in self.parts.values()
        ]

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
