"""The baseline: the linear assignment problem on squared distances, by SciPy's solver."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..checks import Floats, Ints
from .matching import FREE
from .swarm import Swarm


def linear_assignment(points: Floats, targets: Floats) -> Ints:
    """Each point's target in the best matching, or `FREE` for the points that are left over."""
    choice = np.full(len(points), FREE)
    matched, chosen = linear_sum_assignment(cdist(points, targets, "sqeuclidean"))
    choice[matched] = chosen
    return choice


class Hungarian:
    """Solves afresh at every step, or at every `period`th."""

    def __init__(self, swarm: Swarm, period: int = 1) -> None:
        self._slots = swarm.slots
        self._period = period
        self._calls = 0
        self._aims = np.empty(0)

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Each agent's target in the best matching."""
        if self._calls % self._period == 0:
            choices = [linear_assignment(run, self._slots) for run in positions]
            self._aims = self._slots[np.array(choices)]
        self._calls += 1
        return self._aims
