"""One step of experience, and the counted model that rules build from many."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import Ints
from ..compiled import step_kernel

END = -1
"""The successor of a step that terminates."""
NO_EDGE = 0
PAIR = np.dtype([("visits", "f8"), ("reward_sum", "f8"), ("first_edge", "i8")], align=True)
EDGE = np.dtype(
    [
        ("count", "f8"),
        ("reward", "f8"),
        ("reward_scatter", "f8"),
        ("state", "i4"),
        ("action", "i4"),
        ("successor", "i4"),
        ("next_outgoing", "i4"),
        ("next_incoming", "i4"),
    ],
    align=True,
)


class Step(NamedTuple):
    """A truncated step ends the episode, but its successor still has a future."""

    state: int
    action: int
    reward: float
    successor: int
    terminated: bool
    truncated: bool


class Model(NamedTuple):
    """Counts of what followed each state and action. Edges are linked by pair, and by successor."""

    pairs: NDArray[Any]
    edges: NDArray[Any]
    first_incoming: Ints
    edge_count: Ints

    @classmethod
    def empty(cls, states: int, actions: int) -> "Model":
        return cls(
            np.zeros((states, actions), PAIR),
            np.zeros(1, EDGE),
            np.zeros(states, np.int64),
            np.zeros(1, np.int64),
        )

    def with_room(self, steps: int) -> "Model":
        """A model that can record this many more steps. Kernels cannot grow arrays."""
        needed = int(self.edge_count[0]) + 1 + steps
        if needed <= len(self.edges):
            return self
        edges = np.zeros(2 * needed, EDGE)
        edges[: len(self.edges)] = self.edges
        return self._replace(edges=edges)

    def trimmed(self) -> "Model":
        return self._replace(edges=self.edges[: self.edge_count[0] + 1].copy())


@step_kernel
def record(model: Model, step: Step) -> None:
    pair = model.pairs[step.state, step.action]
    pair.visits += 1
    pair.reward_sum += step.reward
    edge = model.edges[_edge_of(model, step)]
    edge.count += 1
    deviation = step.reward - edge.reward
    edge.reward += deviation / edge.count
    edge.reward_scatter += deviation * (step.reward - edge.reward)


@step_kernel
def _edge_of(model: Model, step: Step) -> int:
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
