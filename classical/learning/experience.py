"""One step of experience, and the maximum-likelihood model of the task that rules count from many."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..checks import Floats, Ints
from ..compiled import step_kernel

Arrays: TypeAlias = dict[str, NDArray[Any]]
END = -1
"""The successor of a step that terminates."""
NO_EDGE = 0
"""The end of a linked list. Edges are numbered from 1."""
PAIR = np.dtype([("visits", "f8"), ("reward_sum", "f8"), ("first_edge", "i8")], align=True)
EDGE = np.dtype(
    [
        ("count", "f8"),
        ("reward", "f8"),  # The mean.
        ("reward_squares", "f8"),  # The sum of squared deviations from the mean.
        ("state", "i4"),
        ("action", "i4"),
        ("successor", "i4"),
        ("next_outgoing", "i4"),
        ("next_incoming", "i4"),
    ],
    align=True,
)


def columns(prefix: str, records: NDArray[Any], *same: str, **renamed: str) -> Arrays:
    """Views of a record array's fields, each under the name `prefix.name` that it has in a saved agent.

    `same` lists the names that are also their field's. `renamed` gives the field for each other name.
    """
    fields = {name: name for name in same} | renamed
    return {f"{prefix}.{name}": records[field] for name, field in fields.items()}


class Step(NamedTuple):
    """One transition (s, a, r, s′). A truncated step ends the episode, but its successor has a future."""

    state: int
    action: int
    reward: float
    successor: int
    terminated: bool
    truncated: bool


class Model(NamedTuple):
    """Counts of what followed each state and action, as a graph with an edge for each (s, a, s′) seen.

    `pairs` has shape (states, actions). Each pair starts a linked list of its outgoing edges, and
    `first_incoming`, of shape (states,), starts one of the edges that lead to each state.
    """

    pairs: NDArray[Any]
    edges: NDArray[Any]
    first_incoming: Ints
    edge_count: Ints

    @classmethod
    def empty(cls, states: int, actions: int, edges: int = 0) -> "Model":
        """A model with no counts, and room for this many edges."""
        pairs, first_incoming = np.zeros((states, actions), PAIR), np.zeros(states, np.int64)
        return cls(pairs, np.zeros(1 + edges, EDGE), first_incoming, np.zeros(1, np.int64))

    def with_room(self, steps: int) -> "Model":
        """A model that can record this many more steps. Kernels cannot grow arrays."""
        needed = int(self.edge_count[0]) + 1 + steps
        if needed <= len(self.edges):
            return self
        edges = np.zeros(2 * needed, EDGE)
        edges[: len(self.edges)] = self.edges
        return self._replace(edges=edges)

    def trimmed(self) -> "Model":
        """The model without spare room."""
        return self._replace(edges=self.edges[: self.edge_count[0] + 1].copy())

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {
            **columns("model.pairs", self.pairs, "visits", "reward_sum", "first_edge"),
            **columns("model.edges", self.edges, "state", "action", "successor"),
            **columns("model.edges", self.edges, "count", "reward", reward_scatter="reward_squares"),
            **columns("model.edges", self.edges, "next_outgoing", "next_incoming"),
            "model.first_incoming": self.first_incoming,
            "model.edge_count": self.edge_count,
        }


@step_kernel
def record(model: Model, step: Step) -> None:
    """Count the step. Its edge's mean reward and sum of squares follow Welford's method."""
    pair = model.pairs[step.state, step.action]
    pair.visits += 1
    pair.reward_sum += step.reward
    edge = model.edges[_edge_of(model, step)]
    edge.count += 1
    deviation = step.reward - edge.reward
    edge.reward += deviation / edge.count
    edge.reward_squares += deviation * (step.reward - edge.reward)


@step_kernel
def forget(model: Model, state: int, action: int) -> None:
    """Set the counts of a state and action to zero. Its edges stay in their lists."""
    pair = model.pairs[state, action]
    pair.visits = pair.reward_sum = 0.0
    index = pair.first_edge
    while index != NO_EDGE:
        edge = model.edges[index]
        edge.count = edge.reward = edge.reward_squares = 0.0
        index = edge.next_outgoing


@step_kernel
def _edge_of(model: Model, step: Step) -> int:
    """The number of the step's edge, which is added if it is new."""
    pair = model.pairs[step.state, step.action]
    successor = END if step.terminated else step.successor
    index = pair.first_edge
    while index != NO_EDGE and model.edges[index].successor != successor:
        index = model.edges[index].next_outgoing
    if index == NO_EDGE:
        model.edge_count[0] += 1
        index = model.edge_count[0]
        edge = model.edges[index]
        edge.state, edge.action, edge.successor = step.state, step.action, successor
        edge.next_outgoing, pair.first_edge = pair.first_edge, index
        if successor != END:
            edge.next_incoming, model.first_incoming[successor] = model.first_incoming[successor], index
    return int(index)


@step_kernel
def successor_sums(model: Model, state_values: Floats, state: int, action: int) -> tuple[float, float]:
    """Over the visits of a state and action: the sum of the successors' values, and how many terminated."""
    value_sum, terminations, index = 0.0, 0.0, model.pairs[state, action].first_edge
    while index != NO_EDGE:
        edge = model.edges[index]
        if edge.successor == END:
            terminations += edge.count
        else:
            value_sum += edge.count * state_values[edge.successor]
        index = edge.next_outgoing
    return value_sum, terminations
