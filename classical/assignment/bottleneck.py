"""The bottleneck assignment: the least that the longest way of any matching can be.

Augmenting paths under a rising threshold, after Derigs and Zimmermann (1978), in memory linear in the points.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from ..checks import Floats, Ints
from ..compiled import kernel
from .distances import as_columns, squared_distances
from .matching import FREE


@kernel
def _augment(
    first: int, points: Floats, columns: Floats, threshold: float, owner: Ints, choice: Ints
) -> float:
    """Give the point `first` a target. Returns the squared `threshold`, raised only as far as that needs."""
    count = len(owner)
    distances, lengths = np.empty(count), np.full(count, np.inf)
    reached_by, settled = np.empty(count, np.int64), np.zeros(count, np.bool_)
    agent, end = first, 0
    while agent != FREE:
        squared_distances(points[agent], columns, distances)
        least = np.inf
        for target in range(count):
            if not settled[target]:
                if distances[target] < lengths[target]:
                    lengths[target], reached_by[target] = distances[target], agent
                length = max(lengths[target], threshold)
                if length < least or (length == least and owner[target] == FREE):
                    least, end = length, target
        threshold, settled[end], agent = least, True, owner[end]
    while agent != first:
        agent = reached_by[end]
        owner[end] = agent
        choice[agent], end = end, choice[agent]
    return threshold


def bottleneck(agents: Floats, targets: Floats) -> float:
    """The distance within which each of the fewer, agents or targets, can have a partner of its own.

    >>> bottleneck(np.array([[0.0, 0.0], [1.0, 0.0]]), np.array([[1.0, 0.0], [3.0, 0.0]]))
    2.0
    """
    fewer, more = sorted((agents, targets), key=len)
    # No point that needs a partner can do better than its nearest.
    gaps = KDTree(more).query(fewer)[0]
    if len(fewer) == len(more):
        gaps = np.append(gaps, KDTree(fewer).query(more)[0])
    threshold, columns = float(gaps.max()) ** 2, as_columns(more)
    choice, owner = np.full(len(fewer), FREE), np.full(len(more), FREE)
    for point in range(len(fewer)):
        threshold = _augment(point, fewer, columns, threshold, owner, choice)
    return math.sqrt(threshold)
