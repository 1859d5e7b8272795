"""The tables and figures of both papers, and how a user may name them."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from classical.checks import one_of

from . import graph_paper
from .dissertation import amplitudes, critic, dilemma, maze, pursuit, swarms
from .dissertation.pursuit import GROVER, SOFTMAX
from .exhibit import Exhibit, Setup


class Entry(NamedTuple):
    """A table or figure of the papers, with the function that recomputes it."""

    id: str
    subject: str
    recompute: Callable[[Setup], Exhibit]

    @property
    def label(self) -> str:
        """Such as "Table 4.4". The paper on graphs numbers its figures without a chapter."""
        kind, number = self.id.split("-")
        if kind == "game":
            return f"§{number}"
        label = f"{kind.capitalize()} {number}"
        return label if "." in number else f"{label} (graphs)"


# fmt: off
PARTS = {
    "learning": (
        Entry("figure-2.1", "Probability against both phases", amplitudes.both_phases),
        Entry("figure-2.2", "Probability against φ", amplitudes.one_parameter),
        Entry("figure-2.3", "The maze", maze.environment),
        Entry("figure-2.4", "Learning the maze from S1", partial(maze.history, start="S1", slips=False)),
        Entry("figure-2.5", "Learning the maze from S2", partial(maze.history, start="S2", slips=False)),
        Entry("figure-2.6", "The noisy maze from S1", partial(maze.history, start="S1", slips=True)),
        Entry("figure-2.7", "The noisy maze from S2", partial(maze.history, start="S2", slips=True)),
        Entry("figure-2.8", "Pursuit: training with Grover", partial(pursuit.training, learner=GROVER)),
        Entry("figure-2.9", "Pursuit: training with softmax", partial(pursuit.training, learner=SOFTMAX)),
        Entry("table-2.1", "Pursuit: who wins", pursuit.statistics),
        Entry("figure-2.10", "Grover's early wins", partial(pursuit.wins, stage="initial", learner=GROVER)),
        Entry("figure-2.11", "Softmax's early wins", partial(pursuit.wins, stage="initial", learner=SOFTMAX)),
        Entry("figure-2.12", "Grover's final wins", partial(pursuit.wins, stage="final", learner=GROVER)),
        Entry("figure-2.13", "Softmax's final wins", partial(pursuit.wins, stage="final", learner=SOFTMAX)),
    ),
    "control": (
        Entry("figure-3.1", "Critic against Riccati, scalar", critic.scalar_iteration),
        Entry("figure-3.2", "Critic against Riccati, vector", critic.vector_iteration),
        Entry("figure-3.3", "Neural critic without noise", critic.without_noise),
        Entry("figure-3.4", "Neural critic by iteration", critic.iterations),
        Entry("figure-3.5", "Neural critic from 0.9", partial(critic.with_noise, start=0.9)),
        Entry("figure-3.6", "Neural critic from −0.9", partial(critic.with_noise, start=-0.9)),
        Entry("figure-3.7", "Van der Pol from (0.7, −0.7)", partial(critic.oscillator, start=(0.7, -0.7))),
        Entry("figure-3.8", "Van der Pol from (1, 1)", partial(critic.oscillator, start=(1.0, 1.0))),
    ),
    "games": (Entry("game-4.1", "Prisoner's dilemma and decision model", dilemma.game),),
    "assignment": (
        Entry("table-4.2", "The entangled choice of targets", dilemma.choice_table),
        Entry("figure-4.2", "Case I, fictitious play", partial(swarms.run, case="I", method="fictitious")),
        Entry("figure-4.3", "Case I, each run's cost", partial(swarms.cost_comparison, case="I")),
        Entry("table-4.4", "Case I, costs", partial(swarms.table, number="4.4")),
        Entry("figure-4.4", "Case II, Approach 1", partial(swarms.run, case="II", method="approach1")),
        Entry("figure-4.5", "Case II, each run's cost", partial(swarms.cost_comparison, case="II")),
        Entry("table-4.5", "Case II, costs", partial(swarms.table, number="4.5")),
        Entry("table-4.6", "Approach 1's gain", partial(swarms.table, number="4.6")),
        Entry("figure-4.6", "10 agents, Approach 2", partial(swarms.run, case="III", method="approach2")),
        Entry("figure-4.7", "20 agents, Approach 2", partial(swarms.run, case="IV", method="approach2")),
        Entry("table-4.7", "Approach 1 with more agents", partial(swarms.table, number="4.7")),
        Entry("table-4.8", "Approach 2 with more agents", partial(swarms.table, number="4.8")),
    ),
    "sync": (
        Entry("figure-1", "The critic's weights", graph_paper.critic_weights),
        Entry("figure-2", "Tracking errors", graph_paper.tracking_errors),
        Entry("figure-3", "The agents' states", graph_paper.states),
    ),
}
# fmt: on
ENTRIES = {entry.id: entry for entries in PARTS.values() for entry in entries}
WITHOUT_CIRCUIT = {
    *(entry.id for part in ("control", "sync") for entry in PARTS[part]),
    *(f"figure-{number}" for number in ("2.3", "2.9", "2.10", "2.11", "2.12", "2.13", "4.2", "4.3", "4.5")),
    "table-2.1",
}
"""Those that have none for `--qasm` and `--draw` to show."""
_KINDS = {"fig": "figure", "tab": "table", "gam": "game", "sec": "game", "§": "game"}
_NUMBERED = re.compile(r"(?:(fig|tab|gam|sec|§)[a-z]*[-_. ]*)?(\d+(?:\.\d+)?)|([^\s,]+)")


def select(names: Iterable[str]) -> list[Entry]:
    """The entries that the words name, in the papers' order. With no words, all of them."""
    wanted: set[str] = set()
    for kind, number, word in _NUMBERED.findall(" ".join(names).lower()):
        if word == "all":
            wanted |= ENTRIES.keys()
        elif not kind and "." in number and (found := [id for id in ENTRIES if id.endswith(f"-{number}")]):
            wanted.update(found)
        else:
            name = f"{_KINDS[kind]}-{number}" if kind else word or number
            # Table 4.1 holds the game's payoffs.
            name = one_of("ID", "game-4.1" if name == "table-4.1" else name, [*PARTS, *ENTRIES])
            wanted.update([entry.id for entry in PARTS[name]] if name in PARTS else [name])
    return [entry for entry in ENTRIES.values() if entry.id in wanted or not wanted]
