"""A tree of groups of targets, and the search for an agent's cheapest groups.

Nodes are in preorder: the children of a node are `node + 1` and `right[node]`. The *active* nodes are a
cut through the tree that holds each target once. An active node costs its squared distance plus its fee.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats, Ints
from ...compiled import kernel, step_kernel

ROOT, NO_NODE = 0, -1


class Tree(NamedTuple):
    size: Ints
    parent: Ints
    right: Ints
    centre: Floats
    low: Floats
    high: Floats
    extent: Floats
    """The squared diagonal of the box from `low` to `high`."""
    isolation: Floats
    """The squared gap from a group's box to its sibling's, or 0 unless that is far above its own spacing."""


class Market(NamedTuple):
    active: Bools
    fees: Floats
    origins: Floats
    """Roughly where the agents are that want each node. Any point is correct, and a good one prunes more."""
    floors: Floats
    """The least that an active node at or below each node costs from its origin."""


@step_kernel
def squared_gap(first: Floats, row: int, second: Floats, other: int) -> float:
    x, y, z = (
        first[row, 0] - second[other, 0],
        first[row, 1] - second[other, 1],
        first[row, 2] - second[other, 2],
    )
    return float(x * x + y * y + z * z)


def build_tree(targets: Floats) -> Tree:
    """Halve each group's box across its longest side, a level at a time, down to single targets."""
    count = 2 * len(targets) - 1
    size, parent, right = np.full((3, count), NO_NODE)
    centre, low, high = np.empty((3, count, 3))
    points, nodes, sizes = targets, np.array([ROOT]), np.array([len(targets)])
    while len(nodes):
        starts, groups = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(nodes)), sizes)
        size[nodes], centre[nodes] = sizes, np.add.reduceat(points, starts) / sizes[:, None]
        low[nodes], high[nodes] = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        axes = (high[nodes] - low[nodes]).argmax(axis=1)
        along = points[np.arange(len(points)), axes[groups]]
        lower = np.bincount(groups, along < (low[nodes, axes] + high[nodes, axes])[groups] / 2).astype(int)
        lower = np.where(lower == 0, sizes // 2, lower)
        points = points[np.lexsort((along, groups))][sizes[groups] > 1]
        nodes, lower, sizes = nodes[sizes > 1], lower[sizes > 1], sizes[sizes > 1]
        right[nodes] = nodes + 2 * lower
        parent[nodes + 1] = parent[right[nodes]] = nodes
        nodes, sizes = np.ravel([nodes + 1, right[nodes]], "F"), np.ravel([lower, sizes - lower], "F")
    groups, isolation = np.flatnonzero(size > 1), np.zeros(count)
    first, second = groups + 1, right[groups]
    gaps = np.maximum(np.maximum(low[first] - high[second], low[second] - high[first]), 0)
    isolation[first] = isolation[second] = (gaps**2).sum(axis=1)
    extent = ((high - low) ** 2).sum(axis=1)
    isolation[(size < 4) | (isolation * size < 4 * extent)] = 0
    return Tree(size, parent, right, centre, low, high, extent, isolation)


@kernel
def update_floors(tree: Tree, market: Market) -> None:
    """Bring the origins and floors above the active nodes up to date. Rising fees leave them valid."""
    size, parent, right, centre = tree.size, tree.parent, tree.right, tree.centre
    active, fees, origins, floors = market
    floors[:] = np.inf
    above = np.zeros(len(size), np.bool_)
    for node in range(len(size) - 1, -1, -1):
        if size[node] > 1 and (active[node + 1] or above[node + 1]):
            above[node], share = True, size[node + 1] / size[node]
            for axis in range(3):
                origins[node, axis] = (
                    share * origins[node + 1, axis] + (1 - share) * origins[right[node], axis]
                )
    for node in range(len(size)):
        ancestor = parent[node] if active[node] else NO_NODE
        while ancestor != NO_NODE:
            floors[ancestor] = min(
                floors[ancestor], squared_gap(origins, ancestor, centre, node) + fees[node]
            )
            ancestor = parent[ancestor]


@step_kernel
def cheapest_nodes(
    points: Floats,
    agent: int,
    tree: Tree,
    market: Market,
    window: float,
    fewest: int,
    found: Ints,
    costs: Floats,
    stack: Ints,
    bounds: Floats,
) -> int:
    """List the nodes within `window` of the cheapest, in order: at least `fewest`, and as many as fit.

    Moving from a node's origin to the agent changes costs linearly over its box, which bounds them.
    """
    right, centre, low, high = tree.right, tree.centre, tree.low, tree.high
    active, fees, origins, floors = market
    count, limit, depth = 0, np.inf, 1
    stack[0], bounds[0] = ROOT, -np.inf
    while depth:
        depth -= 1
        parent, base = stack[depth], depth
        if bounds[depth] >= limit:
            continue
        for node in (parent + 1, right[parent]):
            if active[node]:
                cost = squared_gap(points, agent, centre, node) + fees[node]
                if cost < limit:
                    count = min(count + 1, len(found))
                    place = count - 1
                    while place and costs[place - 1] > cost:
                        found[place], costs[place] = found[place - 1], costs[place - 1]
                        place -= 1
                    found[place], costs[place] = node, cost
                    if count >= fewest:
                        limit = max(costs[0] + window, costs[fewest - 1])
                        limit = min(limit, costs[count - 1]) if count == len(found) else limit
            else:
                bound = floors[node]
                for axis in range(3):
                    shift = points[agent, axis] - origins[node, axis]
                    middle = points[agent, axis] + origins[node, axis]
                    bound += min(
                        shift * (middle - 2 * low[node, axis]), shift * (middle - 2 * high[node, axis])
                    )
                stack[depth], bounds[depth] = node, bound
                depth += 1
        if depth == base + 2 and bounds[base] < bounds[base + 1]:
            stack[base], stack[base + 1] = stack[base + 1], stack[base]
            bounds[base], bounds[base + 1] = bounds[base + 1], bounds[base]
    while count > fewest and costs[count - 1] > limit:
        count -= 1
    return count
