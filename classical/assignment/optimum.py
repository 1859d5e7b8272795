"""The least expected cost of any policy, from a matrix permanent: our own reference for Eq. 167."""

import math
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..compiled import kernel
from .matching import best_matching
from .swarm import Swarm

MAX_OPTIMUM_AGENTS = 20
MAX_OPTIMUM_WORK = 2**28
NEGLIGIBLE_WEIGHT = 1e-18


class Optimum(NamedTuple):
    """Two references for a swarm's expected cost."""

    bound: float
    """J*, which no policy beats on average."""
    stepped: float
    """J_dt, the same with the noise summed over Euler steps: a reference, not a proven bound."""


@kernel
def permanent(weights: Floats, vacancy: Floats) -> float:
    """The sum over matchings of the product of their `weights` and of the `vacancy` of unused targets.

    It sums over subsets of agents with positive terms only, so nothing cancels as in Ryser's formula.
    """
    agents, targets = weights.shape
    placed = np.zeros(1 << agents)
    placed[0] = 1.0
    for target in range(targets):
        for subset in range(len(placed) - 1, -1, -1):
            weight = placed[subset]
            if weight > 0:
                placed[subset] = weight * vacancy[target]
                for agent in range(agents):
                    if subset & (1 << agent) == 0:
                        placed[subset | (1 << agent)] += weight * weights[agent, target]
    return float(placed[-1])


def optimum(swarm: Swarm) -> Optimum | None:
    """J* = σ²·[n·(d/2)·ln(τα) − ln perm W], with W = exp(−distance²/2σ²τ). None where it is too large."""
    # With spare agents the targets choose among the agents, and the formula is the same.
    fewer, more = sorted((swarm.agents, swarm.slots), key=len)
    agents, dimensions = fewer.shape
    if agents > MAX_OPTIMUM_AGENTS:
        return None
    remaining = swarm.remaining(0)
    temperature = swarm.temperature(remaining)
    distances = ((fewer[:, None] - more) ** 2).sum(axis=2)
    choice, prices = best_matching(fewer, more)
    matched = distances[np.arange(agents), choice]
    # Measured from the best matching, the largest term is 1 and nothing that matters underflows.
    reduced_costs = np.maximum(distances + prices - (matched + prices[choice])[:, None], 0)
    with np.errstate(over="ignore"):
        weights, vacancy = np.exp(-reduced_costs / temperature), np.exp(-np.maximum(prices, 0) / temperature)
    useful = weights.max(axis=0) > NEGLIGIBLE_WEIGHT
    if useful.sum() * 2**agents > MAX_OPTIMUM_WORK:
        return None
    if useful.sum() == agents:
        vacancy[:] = 0.0
    total = permanent(np.ascontiguousarray(weights[:, useful]), vacancy[useful])
    repeats = len(swarm.targets) * math.lgamma(swarm.beta + 1)
    travel = matched.sum() / (2 * remaining) - swarm.variance * (math.log(total) - repeats)
    noise = swarm.variance * agents * dimensions / 2
    steps_left = swarm.dt * np.arange(swarm.steps) + 1 / swarm.terminal_weight
    return Optimum(
        bound=float(travel + noise * math.log(remaining * swarm.terminal_weight)),
        stepped=float(travel + noise * (swarm.dt / steps_left).sum()),
    )
