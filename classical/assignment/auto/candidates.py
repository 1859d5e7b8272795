"""Each agent's few cheapest nodes, kept until the agents stray from their straight paths."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...checks import Floats, Ints
from ...compiled import kernel
from .tree import Market, Tree, cheapest_nodes, squared_gap, update_floors

WINDOW = 7.0
"""A list spans this many temperatures of cost."""
FEWEST, MOST = 6, 56
LEEWAY = 0.2
"""Straying may shift costs by this share of a list's span."""
LONE_STRAY = 4.0
AGEING = 0.8

Lists: TypeAlias = tuple[Ints, NDArray[np.uint32]]
"""Starts and nodes: agent a's entries are `nodes[starts[a]:starts[a + 1]]`."""


@kernel
def _draw_up(points: Floats, tree: Tree, market: Market, window: float, fewest: int) -> tuple[Lists, Floats]:
    """Every agent's list, and the squared distance by which it may stray."""
    starts, nodes = np.zeros(len(points) + 1, np.int64), np.empty(len(points) * MOST, np.uint32)
    found, costs, leeways = np.empty(MOST, np.int64), np.empty(MOST), np.empty(len(points))
    stack, bounds = np.empty(len(tree.size), np.int64), np.empty(len(tree.size))
    for agent in range(len(points)):
        count = cheapest_nodes(points, agent, tree, market, window, fewest, found, costs, stack, bounds)
        starts[agent + 1], reach = starts[agent] + count, 0.0
        for place in range(count):
            nodes[starts[agent] + place] = found[place]
            reach = max(reach, squared_gap(tree.centre, found[place], tree.centre, found[0]))
        shift = LEEWAY * max(costs[count - 1] - costs[0], window)
        leeways[agent] = shift / reach * shift
    return (starts, nodes), leeways


@kernel
def _have_strayed(points: Floats, then: Floats, aims: Floats, left: float, leeways: Floats) -> bool:
    """Whether most agents, or one by far, are off the point with a share `left` of the way still to go."""
    total = 0.0
    for agent in range(len(points)):
        stray = 0.0
        for axis in range(3):
            stray += (points[agent, axis] - left * then[agent, axis] - (1 - left) * aims[agent, axis]) ** 2
        if stray > LONE_STRAY**2 * leeways[agent]:
            return True
        total += stray / leeways[agent] if stray > 0 else 0.0
    return total > len(points)


class Shortlists:
    """Along the straight path to its aim, an agent's choice only narrows, so its list stays good."""

    def __init__(
        self, points: Floats, remaining: float, tree: Tree, market: Market, temperature: float
    ) -> None:
        update_floors(tree, market)
        self.lists, self._leeways = _draw_up(points, tree, market, WINDOW * temperature, FEWEST)
        self._points, self._remaining = points, remaining
        self._aims: Floats | None = None

    def stale(self, points: Floats, remaining: float, last_aims: Floats) -> bool:
        """Ask at every step, from the one after the lists were drawn up."""
        self._aims = last_aims if self._aims is None else self._aims
        left = remaining / self._remaining
        return left < AGEING or _have_strayed(points, self._points, self._aims, left, self._leeways)
