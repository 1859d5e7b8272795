"""What a run of `learn` gives."""

import math
import os
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from qiskit import QuantumCircuit

from classical.checks import Floats, Ints
from classical.errors import InputError
from classical.grover import Choice, Schedule, marked_probability
from classical.learning.agent import Agent
from classical.statistics import estimate
from classical.storage import PathLike
from classical.tasks.backward_induction import MAX_WORK, optimal_return, policy_return
from classical.tasks.maze import MazeEnv
from classical.tasks.task import Task
from qcircuits.grover import grover_circuit

from ..amplification.wording import circuit_caption
from ..runs import Captioned, Item, Result, Section, Table, provenance
from . import plots, wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SOLVER_WORK_PER_DECISION = 100
"""After a long run, the exact returns may take longer too."""
LISTED_SELECTIONS = 8
VISIBLE_HORIZONS = 5
"""A reward this many horizons away counts for less than 1%."""


class Selection(NamedTuple):
    """One circuit of the pool, and how many decisions it made."""

    choice: Choice
    schedule: Schedule
    decisions: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LearnResult(Result):
    """A trained agent, and the record of its training.

    Attributes:
        returns: The undiscounted return of each episode, of shape (episodes,). `steps` has their lengths.
        policy: The best allowed action in each state, of shape (states,).
        shots_used: The shots that made a decision, out of the `shots_drawn` in `jobs` calls to the backend.
        seconds: The time of the training, without compilation.
        selections: The circuits that made decisions, the most used first.
    """

    task: Task
    agent: Agent
    returns: Floats
    steps: Ints
    policy: Ints
    shots_used: int
    shots_drawn: int
    jobs: int
    seconds: float
    selections: Sequence[Selection]

    @cached_property
    def policy_return(self) -> float | None:
        """The policy's exact mean return within the step limit, where the task's tables can be solved."""
        if self.task.tables is None:
            return None
        return policy_return(self.task.tables, self.policy, self.task.max_steps, self._solver_work)

    @cached_property
    def optimal_return(self) -> float | None:
        """The same for the best policy, which sees the whole state and the steps left. Nothing beats it."""
        if self.task.tables is None:
            return None
        return optimal_return(self.task.tables, self.task.max_steps, self._solver_work)

    @property
    def _solver_work(self) -> float:
        return MAX_WORK + SOLVER_WORK_PER_DECISION * int(self.steps.sum())

    @property
    def title(self) -> str:
        """The task and the rule."""
        verb = "Evaluating" if self.settings["evaluate"] else "Learning"
        return f"{verb} {self.task.name} with the rule {self.agent.settings.rule}"

    @property
    def origin(self) -> str:
        """Where the decisions came from."""
        if not self.agent.settings.uses_circuit:
            return f"The rule {self.agent.settings.rule} is classical: no circuit ran."
        return (
            f"Each decision was one draw from a Grover selection. The draws came from "
            f"{provenance(self.settings['backend'])}. "
            "The learning is classical, and the circuit brings no speed-up."
        )

    def data(self) -> dict[str, Any]:
        """The record by episode, the policy, the exact returns and the shots."""
        keys = ("returns", "steps", "policy", "policy_return", "optimal_return")
        return {key: getattr(self, key) for key in (*keys, "shots_used", "shots_drawn", "jobs", "seconds")}

    @property
    def _recent(self) -> int:
        """How many of the last episodes show what the agent can do."""
        return len(self.steps) if self.settings["evaluate"] else math.ceil(len(self.steps) / 10)

    def introduction(self) -> list[str]:
        """The task, whether the returns rose, and how near the policy is to the best."""
        mode = {"evaluates": self.settings["evaluate"], "is_loaded": self.settings["load"] is not None}
        late_mean = float(self.returns[-self._recent :].mean())
        standing = wording.standing(late_mean, self.policy_return, self.optimal_return)
        return [
            wording.question(self.task, self.agent.settings.rule, len(self.steps), **mode),
            f"{wording.progress(self.returns, self._recent)} {standing}",
        ]

    def terms(self) -> dict[str, str]:
        """The rule, and the rows of the table."""
        return {
            **wording.rule_terms(self.agent.settings.rule),
            **(wording.SELECTION if self.agent.settings.uses_circuit else {}),
            **wording.TERMS,
            **({} if self.policy_return is None else wording.POLICY_RETURN),
            **({} if self.optimal_return is None else wording.OPTIMUM),
            **(wording.SHOTS if self.jobs else {}),
        }

    def tables(self) -> list[Table]:
        """The late returns beside the best possible, and what the run cost."""
        count, recent = len(self.steps), self._recent
        rows: list[tuple[str, object]] = [
            ("Episodes", count),
            (f"Mean return, last {recent:,}", estimate(self.returns[-recent:])),
            (f"Mean steps, last {recent:,}", self.steps[-recent:].mean()),
        ]
        if self.policy_return is not None:
            rows.append(("Expected return of the policy", self.policy_return))
        if self.optimal_return is not None:
            rows.append((f"Best possible in {self.task.max_steps:,} steps", self.optimal_return))
        rows.append(("Decisions", self.steps.sum()))
        if self.jobs:
            shots = f"{self.shots_used:,} of {self.shots_drawn:,} drawn in {self.jobs:,} jobs"
            rows.append(("Shots used", shots))
        if advice := self._advice():
            rows.append(("Advice", advice))
        return [Table([*rows, ("Seconds", round(self.seconds, 3)), ("Seed", str(self.settings["seed"]))])]

    def _advice(self) -> str | None:
        """For a maze whose goal lies beyond the discount's horizon, or near the end of an episode."""
        env, gamma = self.task.env.unwrapped, self.agent.settings.gamma
        if not isinstance(env, MazeEnv) or self.task.tables is None:
            return None
        remedies = []
        if env.path_steps * (1 - gamma) > VISIBLE_HORIZONS:
            remedies.append("Train a new agent with the default gamma.")
        if env.path_steps > self.task.max_steps:
            remedies.append(f"Leave the step limit at its default, {env.step_limit:,}.")
        return " ".join([f"The way takes about {env.path_steps:,} steps.", *remedies]) if remedies else None

    def plot(self) -> "Figure":
        """The learning curve, beside the policy."""
        return plots.overview(self.task, self.agent, self.returns, self.optimal_return)

    def sections(self) -> list[Section]:
        """The plot, and the circuits that made most decisions."""
        caption = wording.overview_caption(self.task, has_optimum=self.optimal_return is not None)
        sections = [Section("Returns and policy", [Captioned(self.plot(), caption)])]
        if (circuit := self.logical_circuit()) is not None:
            (choice, schedule, _), form = self._typical_selection(), self.settings["circuit"]
            items: list[Item] = [
                "The rule marks the actions that it favours, and the circuit's angles set how likely they "
                "are. "
                f"This circuit selects with {len(choice.marked)} of {len(choice.valid)} actions marked.",
                Captioned(circuit, circuit_caption(form, schedule.iterations)),
                wording.SELECTIONS,
                self._most_used(),
            ]
            sections.append(Section("The circuit", items))
        return sections

    def _most_used(self) -> Table:
        rows = []
        for choice, schedule, decisions in self.selections[:LISTED_SELECTIONS]:
            valid, marked = len(choice.valid), len(choice.marked)
            probability = marked_probability(choice.share, schedule)
            rows.append((valid, marked, schedule.iterations, schedule.phi1, probability, decisions))
        header = ("Valid actions", "Marked", "Iterations", "φ1", "Marked probability", "Decisions")
        return Table(rows, header, "The most used selections")

    def _typical_selection(self) -> Selection:
        return next((each for each in self.selections if each.schedule.iterations), self.selections[0])

    def logical_circuit(self) -> QuantumCircuit | None:
        """The most used selection that amplifies, with unbound phases. None for a classical rule."""
        if not self.selections:
            return None
        choice, schedule, _ = self._typical_selection()
        return grover_circuit(
            choice.actions, choice.marked, iterations=schedule.iterations, form=self.settings["circuit"]
        )

    def arrays(self) -> dict[str, Any]:
        """The returns, the steps and the policy."""
        return {"returns": self.returns, "steps": self.steps, "policy": self.policy}

    def save_extras(self, folder: Path) -> None:
        """Save the agent beside the run."""
        self.agent.save(folder)


AgentLike: TypeAlias = Agent | LearnResult | PathLike


def agents_read(agents: Iterable[tuple[AgentLike | None, Agent]]) -> list[str]:
    """A line for each agent that was given as a folder."""
    return [
        f"{given}: an agent with the rule {agent.settings.rule}, {agent.numbering.states:,} states and "
        f"{agent.numbering.actions:,} actions, trained for {agent.episodes:,} episodes"
        for given, agent in agents
        if isinstance(given, str | os.PathLike)
    ]


def as_agent(given: AgentLike) -> Agent:
    """The agent itself, a result's agent, or the one saved in a folder."""
    if isinstance(given, str | os.PathLike):
        return Agent.load(given)
    agent = given.agent if isinstance(given, LearnResult) else given
    if not isinstance(agent, Agent):
        raise InputError(
            f"{reprlib.repr(given)} is no agent. Give a result of learn, its agent, or a saved run's folder."
        )
    return agent
