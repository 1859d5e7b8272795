"""Approach 2 (Rajagopal, Eq. 187–198): draw an assignment, and reinforce it by replicator dynamics."""

import math

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel
from ...pool import Draws, Pool, take
from ..distances import as_columns
from ..swarm import Swarm
from .coins import ALWAYS, NEVER, Keys, prepare_tosses
from .intentions import compute_intentions

UTILITY = 10.0
"""Table 4.3: the drawn target j is worth 10 + 10·p(j) to the agent, and every other one −10·p(j)."""
MIN_WEIGHT = 1e-100
"""Keeps every target's column of weights from underflowing to 0/0."""


@kernel
def draw_assignment(acceptance: Floats, keys: Keys, draws: Draws, choices: Ints, conditional: Floats) -> None:
    """Eq. 196–198: in each run, draw `choices`, and give each agent's `conditional` probabilities.

    `choices` has the shape (runs, agents). `acceptance` (p^N), its coins' `keys` and `conditional` have the
    shape (runs, agents, targets).
    """
    runs, count, _ = acceptance.shape
    free = np.empty(count, np.int64)
    conditional[:] = 0.0
    for run in range(runs):
        for target in range(count):
            free[target] = target
        for agent in range(count):
            last, unclaimed, chosen = count - 1 - agent, 1.0, -1
            for place in range(last + 1):
                target = free[place]
                key = keys[run, agent, target] if place < last else ALWAYS
                if key == NEVER:
                    continue
                if chosen < 0 and (key == ALWAYS or take(draws, key) == 1):
                    chosen = place
                share = unclaimed if key == ALWAYS else unclaimed * acceptance[run, agent, target]
                conditional[run, agent, target] = share
                unclaimed -= share
                if key == ALWAYS:
                    break
            choices[run, agent] = free[chosen]
            for place in range(chosen, last):
                free[place] = free[place + 1]


@kernel
def replicator_step(
    positions: Floats, columns: Floats, temperature: float, choices: Ints, dt: float, acceptance: Floats
) -> None:
    """Eq. 187 on `acceptance` (p^N), with Table 4.3's utilities χ for the drawn `choices`.

    It is solved exactly over `dt`. An Euler step would go negative beyond dt = 1/30.
    """
    runs, count, _ = acceptance.shape
    intentions, totals = np.empty(count), np.empty(count)
    for run in range(runs):
        totals[:] = 0.0
        for agent in range(count):
            compute_intentions(positions[run, agent], columns, temperature, intentions)
            drawn = choices[run, agent]
            # Utilities count from their largest possible value, so that no step overflows.
            kept = acceptance[run, agent, drawn] * math.exp(dt * UTILITY * (intentions[drawn] - 1))
            decay = math.exp(-dt * UTILITY * (intentions[drawn] + 2))
            for target in range(count):
                acceptance[run, agent, target] = max(acceptance[run, agent, target] * decay, MIN_WEIGHT**2)
            acceptance[run, agent, drawn] = max(kept, MIN_WEIGHT)
            for target in range(count):
                totals[target] += acceptance[run, agent, target]
        for agent in range(count):
            for target in range(count):
                acceptance[run, agent, target] /= totals[target]


class Approach2:
    """Each agent steers by its probabilities given the draws of the agents before it (Eq. 196–198)."""

    def __init__(self, swarm: Swarm, runs: int, *, pool: Pool, rng: np.random.Generator) -> None:
        self._swarm, self._columns = swarm, as_columns(swarm.slots)
        self._pool, self._rng = pool, rng
        count = len(swarm.agents)
        self.acceptance = np.full((runs, count, count), 1 / count)
        self._conditional = np.empty_like(self.acceptance)
        self._choices = np.empty((runs, count), np.int64)

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Draw an assignment, reinforce it, and give each agent's mean target under that draw."""
        keys = prepare_tosses(self.acceptance, 1, self._pool, self._rng)
        draw_assignment(self.acceptance, keys, self._pool.draws, self._choices, self._conditional)
        temperature = self._swarm.temperature(remaining)
        paper_dt = dt * self._swarm.pace  # Table 4.3's utilities are rates, in the paper's unit of time.
        replicator_step(positions, self._columns, temperature, self._choices, paper_dt, self.acceptance)
        return self._conditional @ self._swarm.slots
