"""Approach 1 (Rajagopal, Eq. 179–186): agents turn their pair states towards a greedy assignment.

The state is the weights sin²(γ/2). All of an agent's other angles turn by the same amount, so the
angle-sum formula replaces a sine and an arcsine for each.
"""

import math

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel
from ...pool import Draws, Pool, take
from ..distances import as_columns
from ..swarm import Swarm
from .coins import ALWAYS, NEVER, Keys, prepare_tosses
from .intentions import compute_intentions

MIN_SINE_SUM = 1e-12


@kernel
def assign_greedily(intentions: Floats, assigned: Ints) -> None:
    """§4.5.1, step (a): each target in turn goes to the free agent whose intention for it is highest."""
    assigned[:] = -1
    for target in range(len(intentions)):
        best_agent, strongest = 0, -1.0
        for agent in range(len(intentions)):
            if assigned[agent] < 0 and intentions[agent, target] > strongest:
                best_agent, strongest = agent, intentions[agent, target]
        assigned[best_agent] = target


@kernel
def update_angles(weights: Floats, target: int, conflict: float, gain: float, dt: float) -> None:
    """An Euler step of Eq. 183 and 186 on one agent's `weights`, sin²(γ/2), towards `target`.

    `conflict` is p_aᵀ·p_mean, and `gain` is K_g. Clipping γ breaks Eq. 180, so it then renormalises.
    """
    angle = 2 * math.asin(math.sqrt(min(weights[target], 1.0)))
    change = dt * (conflict + gain * (math.pi - angle))
    weights[target] = sines = 0.0
    for weight in weights:
        sines += 2 * math.sqrt(weight * max(1 - weight, 0.0))
    half_turn = min(change * math.sin(angle) / sines, math.pi) / 2 if sines > MIN_SINE_SUM else 0.0
    cosine, sine = math.cos(half_turn), math.sin(half_turn)
    for other, weight in enumerate(weights):
        weights[other] = max(math.sqrt(weight) * cosine - math.sqrt(max(1 - weight, 0.0)) * sine, 0.0) ** 2
    weights[target] = math.sin(min(angle + change, math.pi) / 2) ** 2
    share = 1 / weights.sum()
    for other in range(len(weights)):
        weights[other] *= share


@kernel
def _learn(
    positions: Floats, columns: Floats, temperature: float, gain: float, dt: float, weights: Floats
) -> None:
    """Steps (a) and (b) in each run, on `weights` of shape (runs, agents, targets)."""
    runs, count, _ = weights.shape
    intentions, demand, assigned = np.empty((count, count)), np.empty(count), np.empty(count, np.int64)
    for run in range(runs):
        demand[:] = 0.0
        for agent in range(count):
            compute_intentions(positions[run, agent], columns, temperature, intentions[agent])
            for target in range(count):
                demand[target] += intentions[agent, target]
        assign_greedily(intentions, assigned)
        for agent in range(count):
            if weights[run, agent, assigned[agent]] == 1.0:
                continue
            conflict = 0.0
            for target in range(count):
                conflict += intentions[agent, target] * (demand[target] - intentions[agent, target])
            update_angles(weights[run, agent], assigned[agent], conflict / (count - 1), gain, dt)


@kernel
def _estimate_weights(keys: Keys, shots: int, draws: Draws, estimates: Floats) -> None:
    """Each row's share of heads. A row that measures none keeps its last estimate."""
    heads = np.empty(keys.shape[1])
    for row in range(len(keys)):
        for target, key in enumerate(keys[row]):
            heads[target] = shots if key == ALWAYS else 0
            if key != ALWAYS and key != NEVER:
                for _ in range(shots):
                    heads[target] += take(draws, key)
        total = heads.sum()
        if total > 0:
            for target in range(len(heads)):
                estimates[row, target] = heads[target] / total


class Approach1:
    """Steers by the weights as `shots` measurements of each estimate them, or with no pool as they are.

    With a `gain_offset` c, the gain is `gain` / (T − t + c), as in Eq. 185.
    """

    def __init__(
        self,
        swarm: Swarm,
        runs: int,
        *,
        gain: float,
        gain_offset: float | None,
        shots: int,
        pool: Pool | None,
        rng: np.random.Generator,
    ) -> None:
        self._swarm, self._columns = swarm, as_columns(swarm.slots)
        self._gain, self._gain_offset = gain, gain_offset
        self._shots, self._pool, self._rng = shots, pool, rng
        count = len(swarm.agents)
        self.weights = np.full((runs, count, count), 1 / count)
        self._estimates = self.weights.reshape(-1, count).copy()

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Update the angles, then give the weighted means of targets of Eq. 182."""
        swarm, gain = self._swarm, self._gain
        if self._gain_offset is not None:
            gain /= remaining - swarm.remaining(swarm.horizon) + self._gain_offset
        # Eq. 183 adds a probability to a rate, so it holds in the paper's unit of time.
        temperature = swarm.temperature(remaining)
        _learn(positions, self._columns, temperature, gain / swarm.pace, dt * swarm.pace, self.weights)
        rows = self.weights.reshape(self._estimates.shape)
        if self._pool is not None:
            keys = prepare_tosses(rows, self._shots, self._pool, self._rng)
            _estimate_weights(keys, self._shots, self._pool.draws, self._estimates)
            rows = self._estimates
        aims: Floats = rows @ swarm.slots
        return aims.reshape(positions.shape)
