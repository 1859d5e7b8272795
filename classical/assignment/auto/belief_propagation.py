"""`auto` for tens of agents: matching marginals by fractional belief propagation.

The optimal control steers by the matching marginals P of the weights W, which cost a permanent each.
Fractional belief propagation instead finds marginals P that sum to 1 along rows and columns, with
P·(1 − P)^g a rescaling of Wᵏ. That is exact for two agents whenever k = 2(1 − g). Near that line,
g = 1/4 and k = 1.6 do best on random layouts. Prices barely change between steps, so a few sweeps keep up.
"""

import math

import numpy as np

from ...checks import Floats
from ...compiled import kernel, summing_kernel
from ..distances import as_columns, squared_distances
from ..matching import FREE, best_matching, complete_matching
from ..swarm import Swarm

WEIGHT_EXPONENT = 1.6
SWEEPS, RESTART_SWEEPS = 4, 50
RESTART_PERIOD = 10
MAX_IMBALANCE, MAX_DISPLACEMENT = 0.25, 5.0
MIN_LOAD = 0.1
MIN_UNCERTAINTY = 1e-5
MIN_EXPONENT = -30.0


@kernel
def _weigh(points: Floats, columns: Floats, prices: Floats, temperature: float, weights: Floats) -> None:
    """exp(−(squared distance + price) / temperature), scaled so that each row's largest is 1."""
    for agent in range(len(points)):
        row, cheapest = weights[agent], np.inf
        squared_distances(points[agent], columns, row)
        for target in range(len(row)):
            row[target] += prices[target]
            cheapest = min(cheapest, row[target])
        for target in range(len(row)):
            exponent = (cheapest - row[target]) / temperature
            row[target] = math.exp(exponent) if exponent > MIN_EXPONENT else 0.0


@summing_kernel
def _balance(weights: Floats, prices: Floats, temperature: float, sweeps: int, marginals: Floats) -> Floats:
    """Improve `marginals` and `prices`. Returns each target's load plus vacancy, which should be 1."""
    agents, targets = weights.shape
    loads, scales, vacancies = np.empty(targets), np.ones(targets), np.zeros(targets)
    if targets > agents:
        for target in range(targets):
            vacancies[target] = math.exp(min(-prices[target] / temperature, 0.0))
    for _ in range(sweeps):
        for target in range(targets):
            loads[target] = vacancies[target] * scales[target]
        for agent in range(agents):
            row, total = marginals[agent], 0.0
            for target in range(targets):
                complement = max(1 - row[target], MIN_UNCERTAINTY)
                row[target] = weights[agent, target] * scales[target] / math.sqrt(math.sqrt(complement))
                total += row[target]
            for target in range(targets):
                row[target] /= total
                loads[target] += row[target]
        for target in range(targets):
            scales[target] /= max(loads[target], MIN_LOAD)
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
    return worst < MAX_IMBALANCE and displacement**2 < MAX_DISPLACEMENT * agents * temperature


@kernel
def _update(
    positions: Floats,
    columns: Floats,
    radii: Floats,
    temperature: float,
    may_restart: bool,
    prices: Floats,
    marginals: Floats,
) -> None:
    """Balance each run from its last prices, or else from its best matching's, or else take that matching."""
    weights = np.empty(marginals.shape[1:])
    for run, points in enumerate(positions):
        if temperature > 0:
            _weigh(points, columns, prices[run], temperature, weights)
            loads = _balance(weights, prices[run], temperature, SWEEPS, marginals[run])
            if _is_balanced(loads, radii, len(points), temperature):
                continue
        choice = np.full(len(points), FREE)
        matching_prices = complete_matching(points, columns, np.inf, choice)
        if temperature > 0 and may_restart:
            _weigh(points, columns, matching_prices, temperature, weights)
            loads = _balance(weights, matching_prices, temperature, RESTART_SWEEPS, marginals[run])
            for target, price in enumerate(matching_prices):
                prices[run, target] = price
            if _is_balanced(loads, radii, len(points), temperature):
                continue
        marginals[run] = 0.0
        for agent, target in enumerate(choice):
            marginals[run, agent, target] = 1.0


class BeliefPropagation:
    """Steers by the approximate marginals, or by the best matching when it must commit."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm, self._columns = swarm, as_columns(swarm.slots)
        self._centred = swarm.slots - swarm.slots.mean(axis=0)
        self._radii = np.linalg.norm(self._centred, axis=1)
        self._marginals = np.zeros((runs, len(swarm.agents), len(swarm.slots)))
        self._prices = np.zeros((runs, len(swarm.slots)))
        self._remaining, self._calls = swarm.remaining(0), 0

    def aims(self, positions: Floats, remaining: float, commit: bool, max_spread: float) -> Floats:
        """Mean targets. A run commits for now if its marginals span a squared distance over `max_spread`."""
        temperature = 0.0 if commit else 2 * self._swarm.variance * remaining / WEIGHT_EXPONENT
        # In units of cost, squared distance over τ, the prices stay put along straight paths.
        self._prices *= remaining / self._remaining
        may_restart = self._calls % RESTART_PERIOD == 0
        _update(
            positions, self._columns, self._radii, temperature, may_restart, self._prices, self._marginals
        )
        self._remaining, self._calls = remaining, self._calls + 1
        slots, marginals = self._swarm.slots, self._marginals
        aims = marginals @ slots
        spread = marginals.sum(axis=1) @ self._radii**2 - ((marginals @ self._centred) ** 2).sum(axis=(1, 2))
        impurity = marginals.shape[1] - np.einsum("rat,rat->r", marginals, marginals)
        for run in np.flatnonzero((impurity > MIN_UNCERTAINTY) & (spread > max_spread * impurity)):
            aims[run] = slots[best_matching(positions[run], slots)[0]]
        return aims
