"""`auto`: a classical approximation of the optimal control, by the means that suit the size."""

import math

import numpy as np

from ...checks import Floats
from ..swarm import Swarm
from .belief_propagation import Balancing
from .sparse_solver import Flocks

MOST_DENSE_PAIRS = 5_000
CLOSING_STEPS = 2
PATIENCE = 2.0
ROUNDING = 1e-13


class Auto:
    """Hedging between targets pays only while the noise, not the step itself, will settle the doubt.

    One step towards the nearer of two targets moves their log-odds by about Δ²·dt / σ²ττ′, where Δ is their
    distance. Where that is large, the doubt would be gone after the step, so the solver commits at once.
    """

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        is_small = len(swarm.agents) * len(swarm.slots) <= MOST_DENSE_PAIRS
        self._solver = Balancing(swarm, runs) if is_small else Flocks(swarm, runs)
        # Noise that is lost in rounding could never break a tie.
        largest = max(np.abs(swarm.agents).max(), np.abs(swarm.targets).max())
        self._is_noiseless = math.sqrt(swarm.variance * swarm.dt) <= ROUNDING * largest

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        swarm = self._swarm
        closing = remaining < swarm.remaining(swarm.horizon) + (CLOSING_STEPS + 0.5) * swarm.dt
        widest = PATIENCE * swarm.variance * remaining * (remaining - swarm.dt) / swarm.dt
        return self._solver.aims(positions, remaining, closing or self._is_noiseless, widest)
