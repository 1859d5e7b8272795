"""`auto`: a classical approximation of the optimal control, by the means that suit the size."""

import math

import numpy as np
from scipy.spatial import KDTree

from ..checks import Floats
from .balancing import Balancing
from .large.flock import Flocks
from .swarm import Swarm

MOST_DENSE_PAIRS = 5_000
CLOSING_STEPS = 2
TOGETHER = 0.1
ROUNDING = 1e-13


def _parted(positions: Floats, spread: float) -> Floats:
    """Agents on one point would waste a step waiting for the noise to part them, so imagine that it has."""
    gaps = np.array([KDTree(points).query(points, k=[2])[0] for points in positions])
    noise = spread * np.random.default_rng(0).standard_normal(positions.shape[1:])
    return np.where(gaps < TOGETHER * spread, positions + noise, positions)


class Auto:
    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        is_small = len(swarm.agents) * len(swarm.slots) <= MOST_DENSE_PAIRS
        self._solver = Balancing(swarm, runs) if is_small else Flocks(swarm, runs)
        self._has_begun = False
        # Noise that is lost in rounding could never break a tie.
        largest = max(np.abs(swarm.agents).max(), np.abs(swarm.targets).max())
        self._is_noiseless = math.sqrt(swarm.variance * swarm.dt) <= ROUNDING * largest

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        swarm = self._swarm
        if not self._has_begun:
            positions, self._has_begun = _parted(positions, math.sqrt(swarm.variance * dt)), True
        closing = remaining < swarm.remaining(swarm.horizon) + (CLOSING_STEPS + 0.5) * swarm.dt
        return self._solver.aims(positions, remaining, closing or self._is_noiseless)
