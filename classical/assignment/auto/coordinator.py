"""`auto`, our own addition: picks a solver by size, and says when it must commit to one matching."""

import math

import numpy as np

from ...checks import Floats
from ..swarm import Swarm
from .belief_propagation import BeliefPropagation
from .sparse_solver import SparseSolver

MAX_DENSE_PAIRS = 5_000
FINAL_STEPS = 2
MAX_LOG_ODDS_STEP = 2.0
RELATIVE_PRECISION = 1e-13


class Auto:
    """Hedging between targets pays only while the noise, not the step itself, will settle the doubt.

    One step towards the nearer of two targets moves their log-odds by about Δ²·dt / σ²ττ′, where Δ is their
    distance. Where that is large, the doubt would be gone after the step, so the solver commits at once.
    """

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        is_small = len(swarm.agents) * len(swarm.slots) <= MAX_DENSE_PAIRS
        self._solver = BeliefPropagation(swarm, runs) if is_small else SparseSolver(swarm, runs)
        # Noise that is lost in rounding could never break a tie.
        largest = max(np.abs(swarm.agents).max(), np.abs(swarm.targets).max())
        self._is_noiseless = math.sqrt(swarm.variance * swarm.dt) <= RELATIVE_PRECISION * largest

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Each agent's mean target under the approximate optimal marginals."""
        swarm = self._swarm
        commit = remaining < swarm.remaining(swarm.horizon) + (FINAL_STEPS + 0.5) * dt
        max_spread = MAX_LOG_ODDS_STEP * swarm.variance * remaining * (remaining - dt) / dt
        return self._solver.aims(positions, remaining, commit or self._is_noiseless, max_spread)
