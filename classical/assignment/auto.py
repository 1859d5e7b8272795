"""`auto`: a classical approximation of the optimal control, by the means that suit the size."""

import math

import numpy as np

from ..checks import Floats
from .balancing import Balancing
from .large.flock import Flocks
from .swarm import Swarm

MOST_DENSE_PAIRS = 5_000
CLOSING_STEPS = 2


class Auto:
    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        is_small = len(swarm.agents) * len(swarm.slots) <= MOST_DENSE_PAIRS
        self._solver = Balancing(swarm, runs) if is_small else Flocks(swarm, runs)
        self._has_begun = False

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        swarm = self._swarm
        if not self._has_begun:
            # Agents on one point would waste a whole step waiting for the noise to part them, so the
            # first aims are those after a step of imagined noise.
            jitter = np.random.default_rng(0).standard_normal(swarm.agents.shape)
            positions, self._has_begun = positions + math.sqrt(swarm.variance * dt) * jitter, True
        closing = remaining < swarm.remaining(swarm.horizon) + (CLOSING_STEPS + 0.5) * swarm.dt
        return self._solver.aims(positions, remaining, closing)
