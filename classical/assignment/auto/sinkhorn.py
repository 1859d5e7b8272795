"""Sinkhorn's algorithm on sparse rows, with momentum, until each node carries its size in agents.

A node's *load* is the sum of the agents' shares of it, and `centre` holds the nodes' positions.
"""

import math

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel, step_kernel
from .candidates import Lists
from .tree import Tree, squared_distance

MIN_EXPONENT = -9.0
MOMENTUM, STEP = 0.9, 1.5
MAX_SWEEPS = 20
TOLERANCE = 0.02
"""The share of the agents that may be left on overloaded nodes."""


@step_kernel
def _entries(starts: Ints, agent: int) -> range:
    """Unsigned, so that indexing needs no test for negative values."""
    return range(np.uint64(starts[agent]), np.uint64(starts[agent + 1]))


@kernel
def weigh(
    points: Floats, centre: Floats, prices: Floats, lists: Lists, temperature: float
) -> tuple[Lists, Floats]:
    """The Gibbs kernel exp(−cost / temperature): the entries that carry weight, and their weights."""
    starts, nodes = lists
    kept_starts, kept_nodes = np.zeros(len(starts), np.int64), np.empty(starts[-1], np.uint32)
    weights, kept, inverse_temperature = np.empty(starts[-1]), 0, 1 / temperature
    for agent in range(len(points)):
        cheapest = np.inf
        for entry in _entries(starts, agent):
            weights[entry] = squared_distance(points, agent, centre, nodes[entry]) + prices[nodes[entry]]
            cheapest = min(cheapest, weights[entry])
        for entry in _entries(starts, agent):
            exponent = (cheapest - weights[entry]) * inverse_temperature
            weights[kept], kept_nodes[kept] = exponent, nodes[entry]
            kept += exponent > MIN_EXPONENT  # No branch: a negligible entry is overwritten by the next.
        kept_starts[agent + 1] = kept
    for place in range(kept):
        weights[place] = math.exp(weights[place])
    return (kept_starts, kept_nodes), weights


@kernel
def balance(
    lists: Lists,
    weights: Floats,
    active: Ints,
    size: Ints,
    ceilings: Floats,
    momenta: Floats,
    min_sweeps: int,
) -> tuple[Floats, float]:
    """Each node's scale, up to its ceiling, and the share of agents that the last sweep found misplaced."""
    starts, nodes = lists
    scales, loads, misplaced = np.ones(len(size)), np.empty(len(size)), 0.0
    for sweep in range(MAX_SWEEPS):
        if sweep >= min_sweeps and misplaced < TOLERANCE:
            break
        for node in active:
            loads[node] = 0.0
        for agent in range(len(starts) - 1):
            total = 0.0
            for entry in _entries(starts, agent):
                total += weights[entry] * scales[nodes[entry]]
            share = 1 / total
            for entry in _entries(starts, agent):
                loads[nodes[entry]] += weights[entry] * share
        misplaced = 0.0
        for place, node in enumerate(active):
            load = loads[node] * scales[node]
            misplaced += max(load - size[node], 0.0)
            # Both ratios are bounded stand-ins: for half a logarithm, and for an exponential.
            shortfall = (size[node] - load) / (size[node] + load)
            momentum = min(max(MOMENTUM * momenta[node] + STEP * shortfall, -1.0), 1.0)
            scale = scales[node] * (2 + momentum) / (2 - momentum)
            scales[node] = min(scale, ceilings[place])
            momenta[node] = momentum if scale < ceilings[place] else 0.0
        misplaced /= len(starts) - 1
    return scales, misplaced


@kernel
def normalise_rows(lists: Lists, weights: Floats, scales: Floats, centre: Floats) -> Floats:
    """Turn the weights into each agent's shares, and return its mean target."""
    starts, nodes = lists
    aims = np.empty((len(starts) - 1, 3))
    for agent in range(len(aims)):
        total = x = y = z = 0.0
        for entry in _entries(starts, agent):
            weights[entry] *= scales[nodes[entry]]
            total += weights[entry]
        for entry in _entries(starts, agent):
            node, share = nodes[entry], weights[entry] / total
            x, y, z = x + share * centre[node, 0], y + share * centre[node, 1], z + share * centre[node, 2]
            weights[entry] = share
        aims[agent, 0], aims[agent, 1], aims[agent, 2] = x, y, z
    return aims


@kernel
def dispersion(lists: Lists, shares: Floats, centre: Floats, aims: Floats) -> tuple[float, float]:
    """Summed over agents: the variance of the target, and the chance that two draws of it differ."""
    starts, nodes = lists
    spread = impurity = 0.0
    for agent in range(len(aims)):
        for entry in _entries(starts, agent):
            spread += shares[entry] * squared_distance(aims, agent, centre, nodes[entry])
            impurity += shares[entry] * (1 - shares[entry])
    return spread, impurity


@kernel
def node_loads(points: Floats, lists: Lists, shares: Floats, origins: Floats) -> tuple[Floats, Floats]:
    """Each node's load and sum of squared shares. A loaded node's origin becomes the mean of its agents."""
    starts, nodes = lists
    loads, squares = np.zeros(len(origins)), np.zeros(len(origins))
    for agent in range(len(points)):
        for entry in _entries(starts, agent):
            node, share = nodes[entry], shares[entry]
            pull = share / (loads[node] + share) if loads[node] else 1.0
            loads[node] += share
            squares[node] += share**2
            for axis in range(3):
                origins[node, axis] += pull * (points[agent, axis] - origins[node, axis])
    return loads, squares


@kernel
def logit_scatter(
    points: Floats, lists: Lists, shares: Floats, tree: Tree, origins: Floats, temperature: float
) -> Floats:
    """For each group, the summed squared deviations of its agents' log-odds between its two halves."""
    starts, nodes = lists
    sums = np.zeros(len(origins))
    for agent in range(len(points)):
        for entry in _entries(starts, agent):
            node, odds = nodes[entry], 0.0
            if tree.size[node] == 1:
                continue
            for axis in range(3):
                apart = tree.centre[tree.right[node], axis] - tree.centre[node + 1, axis]
                odds += 2 * apart * (points[agent, axis] - origins[node, axis]) / temperature
            sums[node] += shares[entry] * odds**2
    return sums


@kernel
def softmin(points: Floats, lists: Lists, centre: Floats, prices: Floats, temperature: float) -> Floats:
    """The soft minimum of each agent's costs, −temperature·ln Σ exp(−cost / temperature)."""
    starts, nodes = lists
    agent_costs = np.full(len(points), np.inf)
    for agent in range(len(points)):
        for entry in _entries(starts, agent):
            cost = squared_distance(points, agent, centre, nodes[entry]) + prices[nodes[entry]]
            closeness = math.exp(-abs(cost - agent_costs[agent]) / temperature)
            agent_costs[agent] = min(cost, agent_costs[agent]) - temperature * math.log1p(closeness)
    return agent_costs


@kernel
def initial_prices(points: Floats, agent_costs: Floats, places: Floats, temperature: float) -> Floats:
    """The price that would keep a new node at each place from overloading, which may be 0."""
    prices = np.empty(len(places))
    for place in range(len(places)):
        best, total = 0.0, 0.0
        for agent in range(len(points)):
            offer = agent_costs[agent] - squared_distance(points, agent, places, place)
            if offer > best:
                best, total = offer, 1 + total * math.exp((best - offer) / temperature)
            elif offer > best + MIN_EXPONENT * temperature:
                total += math.exp((offer - best) / temperature)
        prices[place] = best + temperature * math.log(max(total, 1.0))
    return prices
