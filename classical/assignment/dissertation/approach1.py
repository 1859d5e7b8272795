"""Approach 1 (Eq. 179–186): each agent turns its pair states towards a greedily assigned target.

The state is the weights sin²(γ/2). All of an agent's other angles turn by the same amount, so the
angle-sum formula replaces a sine and an arcsine for each.
"""

import math

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel
from ...pool import Draws, Pool, take
from ..swarm import Swarm
from .coins import ALWAYS, NEVER, Keys, stocked_keys
from .intentions import as_columns, intentions

VANISHING = 1e-12


@kernel
def assign_greedily(wishes: Floats, assigned: Ints) -> None:
    """Step (a): each target in turn goes to the free agent that wants it most."""
    assigned[:] = -1
    for target in range(len(wishes)):
        keenest, strongest = 0, -1.0
        for agent in range(len(wishes)):
            if assigned[agent] < 0 and wishes[agent, target] > strongest:
                keenest, strongest = agent, wishes[agent, target]
        assigned[keenest] = target


@kernel
def turn(weights: Floats, target: int, rivalry: float, gain: float, dt: float) -> None:
    """An Euler step of Eq. 183 and 186. Clipping the angles breaks Eq. 180, so it then renormalises."""
    angle = 2 * math.asin(math.sqrt(min(weights[target], 1.0)))
    change = dt * (rivalry + gain * (math.pi - angle))
    weights[target] = sines = 0.0
    for weight in weights:
        sines += 2 * math.sqrt(weight * max(1 - weight, 0.0))
    half_turn = min(change * math.sin(angle) / sines, math.pi) / 2 if sines > VANISHING else 0.0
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
    runs, count, _ = weights.shape
    wishes, demand, assigned = np.empty((count, count)), np.empty(count), np.empty(count, np.int64)
    for run in range(runs):
        demand[:] = 0.0
        for agent in range(count):
            intentions(positions[run, agent], columns, temperature, wishes[agent])
            for target in range(count):
                demand[target] += wishes[agent, target]
        assign_greedily(wishes, assigned)
        for agent in range(count):
            if weights[run, agent, assigned[agent]] == 1.0:
                continue
            rivalry = 0.0
            for target in range(count):
                rivalry += wishes[agent, target] * (demand[target] - wishes[agent, target])
            turn(weights[run, agent], assigned[agent], rivalry / (count - 1), gain, dt)


@kernel
def _estimate(keys: Keys, shots: int, draws: Draws, estimates: Floats) -> None:
    """Each row's share of heads. A row that measures none keeps its last estimate."""
    heads = np.empty(keys.shape[1])
    for row in range(len(keys)):
        for target, key in enumerate(keys[row]):
            heads[target] = shots if key == ALWAYS else 0
            if key != ALWAYS and key != NEVER:
                for _ in range(shots):
                    heads[target] += take(draws, key)
        total = heads.sum()
        for target in range(len(heads) if total else 0):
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
        swarm, gain = self._swarm, self._gain
        if self._gain_offset is not None:
            gain /= remaining - swarm.remaining(swarm.horizon) + self._gain_offset
        _learn(positions, self._columns, swarm.temperature(remaining), gain, dt, self.weights)
        rows = self.weights.reshape(self._estimates.shape)
        if self._pool is not None:
            keys = stocked_keys(rows, self._shots, self._pool, self._rng)
            _estimate(keys, self._shots, self._pool.draws, self._estimates)
            rows = self._estimates
        aims: Floats = rows @ swarm.slots
        return aims.reshape(positions.shape)
