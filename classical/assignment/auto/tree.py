"""A k-d tree of groups of targets, and a branch-and-bound search for an agent's cheapest groups.

Nodes are in preorder: the children of a node are `node + 1` and `right[node]`. The *active* nodes are a cut
through the tree that holds each target once. An active node costs its squared distance plus its potential.
"""

from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats, Ints
from ...compiled import kernel, step_kernel

ROOT, NO_NODE = 0, -1


class Tree(NamedTuple):
    """Arrays with an entry for each node. `size` counts its targets, and `centre` is their mean."""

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
    leaves: Ints
    """Each target's node: the one array with an entry for each target."""


class DualPotentials(NamedTuple):
    """The targets' dual variables, in squared distance, for the `active` nodes, and bounds on them."""

    active: Bools
    potentials: Floats
    origins: Floats
    """Roughly where the agents are that want each node. Any point is correct, and a good one prunes more."""
    lower_bounds: Floats
    """The least that an active node at or below each node costs from its origin."""


@step_kernel
def squared_distance(first: Floats, row: int, second: Floats, other: int) -> float:
    """Between `first[row]` and `second[other]`, in three dimensions."""
    x = first[row, 0] - second[other, 0]
    y = first[row, 1] - second[other, 1]
    z = first[row, 2] - second[other, 2]
    return float(x * x + y * y + z * z)


def build_tree(targets: Floats) -> Tree:
    """Halve each group's box across its longest side, a level at a time, down to single targets."""
    count = 2 * len(targets) - 1
    size, parent, right = np.full((3, count), NO_NODE)
    centre, low, high = np.empty((3, count, 3))
    members, leaves = np.arange(len(targets)), np.empty(len(targets), np.int64)
    nodes, sizes = np.array([ROOT]), np.array([len(targets)])
    while len(nodes):
        points = targets[members]
        starts, groups = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(nodes)), sizes)
        size[nodes], centre[nodes] = sizes, np.add.reduceat(points, starts) / sizes[:, None]
        low[nodes], high[nodes] = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        axes = (high[nodes] - low[nodes]).argmax(axis=1)
        along = points[np.arange(len(points)), axes[groups]]
        lower = np.bincount(groups, along < (low[nodes, axes] + high[nodes, axes])[groups] / 2).astype(int)
        lower = np.where(lower == 0, sizes // 2, lower)
        leaves[members] = nodes[groups]
        members = members[np.lexsort((along, groups))][sizes[groups] > 1]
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
    return Tree(size, parent, right, centre, low, high, extent, isolation, leaves)


@kernel
def move_leaves(tree: Tree, targets: Floats) -> None:
    """Put the leaves on the targets' new places, and fit the boxes around them. A search needs no more."""
    centre, low, high = tree.centre, tree.low, tree.high
    for target, node in enumerate(tree.leaves):
        for axis in range(3):
            centre[node, axis] = low[node, axis] = high[node, axis] = targets[target, axis]
    for node in range(len(tree.size) - 1, -1, -1):
        if tree.size[node] > 1:
            for axis in range(3):
                low[node, axis] = min(low[node + 1, axis], low[tree.right[node], axis])
                high[node, axis] = max(high[node + 1, axis], high[tree.right[node], axis])


@kernel
def update_lower_bounds(tree: Tree, duals: DualPotentials) -> None:
    """Update the origins and bounds above the active nodes. Rising potentials leave them valid."""
    size, parent, right, centre = tree.size, tree.parent, tree.right, tree.centre
    active, potentials, origins, lower_bounds = duals
    lower_bounds[:] = np.inf
    above = np.zeros(len(size), np.bool_)
    for node in range(len(size) - 1, -1, -1):
        if size[node] > 1 and (active[node + 1] or above[node + 1]):
            above[node], share = True, size[node + 1] / size[node]
            for axis in range(3):
                first, second = origins[node + 1, axis], origins[right[node], axis]
                origins[node, axis] = share * first + (1 - share) * second
    for node in range(len(size)):
        ancestor = parent[node] if active[node] else NO_NODE
        while ancestor != NO_NODE:
            cost = squared_distance(origins, ancestor, centre, node) + potentials[node]
            lower_bounds[ancestor] = min(lower_bounds[ancestor], cost)
            ancestor = parent[ancestor]


@step_kernel
def _cost_bound(points: Floats, agent: int, tree: Tree, duals: DualPotentials, node: int) -> float:
    """A lower bound on the agent's cost of any active node below `node`.

    Moving from the node's origin to the agent changes costs linearly over its box, so a corner is least.
    """
    bound = duals.lower_bounds[node]
    for axis in range(3):
        position, origin = points[agent, axis], duals.origins[node, axis]
        shift, middle = position - origin, position + origin
        low, high = tree.low[node, axis], tree.high[node, axis]
        bound += min(shift * (middle - 2 * low), shift * (middle - 2 * high))
    return float(bound)


@step_kernel
def _insert_sorted(node: int, cost: float, place: int, found: Ints, costs: Floats) -> None:
    """Put the node at `place`, or before the dearer ones that precede it."""
    while place > 0 and costs[place - 1] > cost:
        found[place], costs[place] = found[place - 1], costs[place - 1]
        place -= 1
    found[place], costs[place] = node, cost


@step_kernel
def cheapest_nodes(
    points: Floats,
    agent: int,
    tree: Tree,
    duals: DualPotentials,
    window: float,
    min_count: int,
    found: Ints,
    costs: Floats,
    stack: Ints,
    bounds: Floats,
) -> int:
    """List the nodes within `window` of the cheapest, in order: at least `min_count`, and as many as fit.

    They go into `found` and `costs`, and their number is returned. `stack` and `bounds` are scratch space.
    """
    count, limit, depth = 0, np.inf, 1
    stack[0], bounds[0] = ROOT, -np.inf
    while depth:
        depth -= 1
        parent, base = stack[depth], depth
        if bounds[depth] >= limit:
            continue
        for node in (parent + 1, tree.right[parent]):
            if duals.active[node]:
                cost = squared_distance(points, agent, tree.centre, node) + duals.potentials[node]
                if cost < limit:
                    count = min(count + 1, len(found))
                    _insert_sorted(node, cost, count - 1, found, costs)
                    if count >= min_count:
                        limit = max(costs[0] + window, costs[min_count - 1])
                        limit = min(limit, costs[count - 1]) if count == len(found) else limit
            else:
                stack[depth], bounds[depth] = node, _cost_bound(points, agent, tree, duals, node)
                depth += 1
        if depth == base + 2 and bounds[base] < bounds[base + 1]:
            stack[base], stack[base + 1] = stack[base + 1], stack[base]
            bounds[base], bounds[base + 1] = bounds[base + 1], bounds[base]
    while count > min_count and costs[count - 1] > limit:
        count -= 1
    return count
