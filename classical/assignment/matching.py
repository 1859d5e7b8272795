"""The best matching of points to targets, with its dual prices, in memory linear in their number.

Shortest augmenting paths, after Jonker and Volgenant (1987). SciPy's solver gives no prices and needs
the whole matrix, which is 800 MB for 10,000 agents.
"""

import numpy as np

from ..checks import Floats, Ints
from ..compiled import kernel
from .distances import as_columns, squared_distances

FREE = -1
OVERREACH_WEIGHT = 1e6
"""How much more a squared distance counts beyond an agent's reach."""


@kernel
def _augment(
    first: int, points: Floats, columns: Floats, reach: float, prices: Floats, owner: Ints, choice: Ints
) -> None:
    """Give the agent `first` a target, along the cheapest chain of exchanges."""
    count = len(prices)
    distances, lengths = np.empty(count), np.full(count, np.inf)
    reached_by, settled = np.empty(count, np.int64), np.zeros(count, np.bool_)
    agent, end, length = first, 0, 0.0
    while agent != FREE:
        squared_distances(points[agent], columns, distances)
        if reach < np.inf:
            for target in range(count):
                distances[target] += OVERREACH_WEIGHT * max(distances[target] - reach**2, 0.0)
        offset = 0.0 if agent == first else length - distances[end] - prices[end]
        length = np.inf
        for target in range(count):
            if not settled[target]:
                through = offset + distances[target] + prices[target]
                if through < lengths[target]:
                    lengths[target], reached_by[target] = through, agent
                if lengths[target] < length or (lengths[target] == length and owner[target] == FREE):
                    length, end = lengths[target], target
        settled[end] = True
        agent = owner[end]
    for target in range(count):
        if settled[target]:
            prices[target] += length - lengths[target]
    while agent != first:
        agent = reached_by[end]
        owner[end] = agent
        choice[agent], end = end, choice[agent]


@kernel
def complete_matching(points: Floats, columns: Floats, reach: float, choice: Ints) -> Floats:
    """Fill in `choice`, in which each agent is `FREE` or alone on its nearest target. Returns the prices.

    Each agent's choice then minimises squared distance plus price, and targets left over cost nothing.
    Pairs farther apart than `reach` are avoided as far as possible.
    """
    prices, owner = np.zeros(columns.shape[1]), np.full(columns.shape[1], FREE)
    for agent in range(len(points)):
        if choice[agent] != FREE:
            owner[choice[agent]] = agent
    for agent in range(len(points)):
        if choice[agent] == FREE:
            _augment(agent, points, columns, reach, prices, owner, choice)
    return prices


def best_matching(
    points: Floats, targets: Floats, nearest: Ints | None = None, reach: float = np.inf
) -> tuple[Ints, Floats]:
    """Each point's target, and each target's price. Knowing the `nearest` targets saves most of the work."""
    choice = np.full(len(points), FREE)
    if nearest is not None:
        taken, takers = np.unique(nearest, return_index=True)
        choice[takers] = taken
        if len(taken) == len(points):
            return choice, np.zeros(len(targets))
    return choice, complete_matching(points, as_columns(targets), reach, choice)


def inverse(choice: Ints, targets: int) -> Ints:
    """From each point's target to each target's point, or `FREE`. Shape (targets,)."""
    owner = np.full(targets, FREE)
    owner[choice] = np.arange(len(choice))
    return owner
