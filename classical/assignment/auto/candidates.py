"""Each agent's few cheapest nodes, which make the problem sparse, and when to list them afresh."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...checks import Floats, Ints
from ...compiled import kernel
from ..swarm import has_shrunk
from .tree import DualPotentials, Tree, cheapest_nodes, squared_distance, update_lower_bounds

WINDOW = 7.0
"""A list spans this many temperatures of cost."""
MIN_LENGTH, MAX_LENGTH = 6, 56
"""Of a list, in nodes."""
DRIFT_TOLERANCE = 0.2
"""Drift may shift costs by this share of a list's span."""
MAX_SINGLE_DRIFT = 4.0
MIN_TIME_LEFT = 0.8
"""Lists are renewed once the time that remains has shrunk to this share."""

Lists: TypeAlias = tuple[Ints, NDArray[np.uint32]]
"""Starts and nodes: agent a's entries are `nodes[starts[a]:starts[a + 1]]`."""


@kernel
def _list_candidates(
    points: Floats, tree: Tree, duals: DualPotentials, window: float
) -> tuple[Lists, Floats]:
    """Every agent's list, and the squared distance by which it may drift."""
    starts, nodes = np.zeros(len(points) + 1, np.int64), np.empty(len(points) * MAX_LENGTH, np.uint32)
    found, costs = np.empty(MAX_LENGTH, np.int64), np.empty(MAX_LENGTH)
    stack, bounds = np.empty(len(tree.size), np.int64), np.empty(len(tree.size))
    tolerances = np.empty(len(points))
    for agent in range(len(points)):
        count = cheapest_nodes(points, agent, tree, duals, window, MIN_LENGTH, found, costs, stack, bounds)
        starts[agent + 1], reach = starts[agent] + count, 0.0
        for place in range(count):
            nodes[starts[agent] + place] = found[place]
            reach = max(reach, squared_distance(tree.centre, found[place], tree.centre, found[0]))
        shift = DRIFT_TOLERANCE * max(costs[count - 1] - costs[0], window)
        tolerances[agent] = shift / reach * shift
    return (starts, nodes), tolerances


@kernel
def _have_drifted(points: Floats, earlier: Floats, aims: Floats, left: float, tolerances: Floats) -> bool:
    """Whether most agents, or one by far, are off the point with a share `left` of the way still to go."""
    total = 0.0
    for agent in range(len(points)):
        drift = 0.0
        for axis in range(3):
            drift += (points[agent, axis] - left * earlier[agent, axis] - (1 - left) * aims[agent, axis]) ** 2
        if drift > MAX_SINGLE_DRIFT**2 * tolerances[agent]:
            return True
        total += drift / tolerances[agent] if drift > 0 else 0.0
    return total > len(points)


class Candidates:
    """Along the straight path to its aim, an agent's choice only narrows, so its list stays good."""

    def __init__(
        self, points: Floats, remaining: float, tree: Tree, duals: DualPotentials, temperature: float
    ) -> None:
        update_lower_bounds(tree, duals)
        self.lists, self._tolerances = _list_candidates(points, tree, duals, WINDOW * temperature)
        self._points, self._remaining = points, remaining
        self._aims: Floats | None = None

    def is_stale(self, points: Floats, remaining: float, last_aims: Floats) -> bool:
        """Whether the lists need renewing. Ask at every step, from the one after they were made."""
        self._aims = last_aims if self._aims is None else self._aims
        if has_shrunk(remaining, self._remaining, MIN_TIME_LEFT):
            return True
        return _have_drifted(points, self._points, self._aims, remaining / self._remaining, self._tolerances)

    def tolerate(self, drifts: Floats) -> bool:
        """Whether the lists hold for agents off their paths by `drifts`, of shape (agents, 3)."""
        origins = np.zeros_like(drifts)
        return not _have_drifted(drifts, origins, origins, 1.0, self._tolerances)
