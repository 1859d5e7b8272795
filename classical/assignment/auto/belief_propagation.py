"""`auto` for tens of agents: the optimal marginals, approximated by balancing a matrix.

The optimal control steers by the matching marginals P of the weights W, which cost a permanent each.
Fractional belief propagation instead finds shares P that sum to 1 along rows and columns, with
P·(1 − P)^g a rescaling of Wᵏ. That is exact for two agents whenever k = 2(1 − g). Near that line,
g = 1/4 and k = 1.6 do best on random layouts. Prices barely change between steps, so a few sweeps keep up.
"""

import math

import numpy as np

from ...checks import Floats
from ...compiled import kernel, summing_kernel
from ..dissertation.intentions import as_columns, squared_distances
from ..matching import FREE, best_matching, complete_matching
from ..swarm import Swarm

SHARPENING = 1.6
SWEEPS, RESTART_SWEEPS = 4, 50
RESTART_PERIOD = 10
LARGEST_IMBALANCE, LARGEST_DISPLACEMENT = 0.25, 5.0
LEAST_LOAD = 0.1
LEAST_DOUBT = 1e-5
FAINT_EXPONENT = -30.0


@kernel
def _weigh(points: Floats, columns: Floats, prices: Floats, temperature: float, weights: Floats) -> None:
    for agent in range(len(points)):
        row, cheapest = weights[agent], np.inf
        squared_distances(points[agent], columns, row)
        for target in range(len(row)):
            row[target] += prices[target]
            cheapest = min(cheapest, row[target])
        for target in range(len(row)):
            exponent = (cheapest - row[target]) / temperature
            row[target] = math.exp(exponent) if exponent > FAINT_EXPONENT else 0.0


@summing_kernel
def _balance(weights: Floats, prices: Floats, temperature: float, sweeps: int, shares: Floats) -> Floats:
    """Improve `shares` and `prices`. Returns each target's load plus vacancy, which should be 1."""
    agents, targets = weights.shape
    loads, scales, vacancies = np.empty(targets), np.ones(targets), np.zeros(targets)
    for target in range(targets if targets > agents else 0):
        vacancies[target] = math.exp(min(-prices[target] / temperature, 0.0))
    for _ in range(sweeps):
        for target in range(targets):
            loads[target] = vacancies[target] * scales[target]
        for agent in range(agents):
            row, total = shares[agent], 0.0
            for target in range(targets):
                doubt = max(1 - row[target], LEAST_DOUBT)
                row[target] = weights[agent, target] * scales[target] / math.sqrt(math.sqrt(doubt))
                total += row[target]
            for target in range(targets):
                row[target] /= total
                loads[target] += row[target]
        for target in range(targets):
            scales[target] /= max(loads[target], LEAST_LOAD)
    for target in range(targets):
        prices[target] -= temperature * math.log(scales[target])
    return loads


@kernel
def _is_balanced(loads: Floats, radii: Floats, agents: int, temperature: float) -> bool:
    """Small errors along a chain of targets add up, so the whole misplaced load counts too."""
    worst = displacement = 0.0
    for target, load in enumerate(loads):
        worst = max(worst, abs(load - 1))
        displacement += abs(load - 1) * radii[target]
    return worst < LARGEST_IMBALANCE and displacement**2 < LARGEST_DISPLACEMENT * agents * temperature


@kernel
def _steer(
    positions: Floats,
    columns: Floats,
    radii: Floats,
    temperature: float,
    may_restart: bool,
    prices: Floats,
    shares: Floats,
) -> None:
    """Balance each run from its last prices, or else from its best matching's, or else take that matching."""
    weights = np.empty(shares.shape[1:])
    for run, points in enumerate(positions):
        if temperature > 0:
            _weigh(points, columns, prices[run], temperature, weights)
            loads = _balance(weights, prices[run], temperature, SWEEPS, shares[run])
            if _is_balanced(loads, radii, len(points), temperature):
                continue
        choice = np.full(len(points), FREE)
        matching_prices = complete_matching(points, columns, choice)
        if temperature > 0 and may_restart:
            _weigh(points, columns, matching_prices, temperature, weights)
            loads = _balance(weights, matching_prices, temperature, RESTART_SWEEPS, shares[run])
            for target, price in enumerate(matching_prices):
                prices[run, target] = price
            if _is_balanced(loads, radii, len(points), temperature):
                continue
        shares[run] = 0.0
        for agent, target in enumerate(choice):
            shares[run, agent, target] = 1.0


class Balancing:
    """Steers by the balanced shares, or by the best matching when closing in or with no noise."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm, self._columns = swarm, as_columns(swarm.slots)
        self._centred = swarm.slots - swarm.slots.mean(axis=0)
        self._radii = np.linalg.norm(self._centred, axis=1)
        self._shares = np.zeros((runs, len(swarm.agents), len(swarm.slots)))
        self._prices = np.zeros((runs, len(swarm.slots)))
        self._remaining, self._calls = swarm.remaining(0), 0

    def aims(self, positions: Floats, remaining: float, closing: bool, widest: float) -> Floats:
        """A run commits for this step if its doubt spans a squared distance above `widest`."""
        temperature = 0.0 if closing else 2 * self._swarm.variance * remaining / SHARPENING
        # In units of cost, squared distance over τ, the prices stay put along straight paths.
        self._prices *= remaining / self._remaining
        may_restart = self._calls % RESTART_PERIOD == 0
        _steer(positions, self._columns, self._radii, temperature, may_restart, self._prices, self._shares)
        self._remaining, self._calls = remaining, self._calls + 1
        slots, shares = self._swarm.slots, self._shares
        aims = shares @ slots
        spread = shares.sum(axis=1) @ self._radii**2 - ((shares @ self._centred) ** 2).sum(axis=(1, 2))
        doubt = shares.shape[1] - np.einsum("rat,rat->r", shares, shares)
        for run in np.flatnonzero((doubt > LEAST_DOUBT) & (spread > widest * doubt)):
            aims[run] = slots[best_matching(positions[run], slots)[0]]
        return aims
