"""`auto` for tens of agents: the optimal marginals, approximated by balancing a matrix.

The optimal control steers by the matching marginals P of the weights W, which cost a permanent each.
Fractional belief propagation (Chertkov and Yedidia 2013) instead scales rows and columns until
P·(1 − P)^g = Wᵏ. That is exact for two agents whenever k = 2(1 − g). Of that family, g = 1/4 has the
least regret on random layouts. Each target's price barely changes between steps, so a few sweeps keep up.
"""

import math

import numpy as np

from ..checks import Floats
from ..compiled import kernel
from .intentions import as_columns, squared_distances
from .matching import FREE, complete_matching
from .swarm import Swarm

SHARPENING = 1.5
SWEEPS, FIRST_SWEEPS = 4, 50
LARGEST_IMBALANCE = 0.25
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


@kernel
def _balance(weights: Floats, prices: Floats, temperature: float, sweeps: int, shares: Floats) -> bool:
    """Improve `shares` and `prices` until each target's load and vacancy sum to 1. Did they come close?"""
    agents, targets = weights.shape
    loads, scales, vacancies = np.empty(targets), np.ones(targets), np.zeros(targets)
    for target in range(targets if targets > agents else 0):
        vacancies[target] = math.exp(min(-prices[target] / temperature, 0.0))
    imbalance = 0.0
    for _ in range(sweeps):
        for target in range(targets):
            loads[target] = vacancies[target] * scales[target]
        for agent in range(agents):
            row, total = shares[agent], 0.0
            for target in range(targets):
                doubt = max(1 - row[target], LEAST_DOUBT)
                row[target] = weights[agent, target] * scales[target] / math.sqrt(math.sqrt(doubt))
            for target in range(targets):
                total += row[target]
            for target in range(targets):
                row[target] /= total
                loads[target] += row[target]
        imbalance = 0.0
        for target in range(targets):
            imbalance = max(imbalance, abs(loads[target] - 1))
            scales[target] /= max(loads[target], LEAST_LOAD)
    for target in range(targets):
        prices[target] -= temperature * math.log(scales[target])
    return imbalance < LARGEST_IMBALANCE


@kernel
def _steer(
    positions: Floats, columns: Floats, temperature: float, prices: Floats, fresh: bool, shares: Floats
) -> None:
    weights = np.empty(shares.shape[1:])
    for run, points in enumerate(positions):
        if temperature > 0 and not fresh:
            _weigh(points, columns, prices[run], temperature, weights)
            if _balance(weights, prices[run], temperature, SWEEPS, shares[run]):
                continue
        # The prices are lost, so start again from those of the best matching, or else steer by it.
        choice = np.full(len(points), FREE)
        for target, price in enumerate(complete_matching(points, columns, choice)):
            prices[run, target] = price
        if temperature > 0:
            _weigh(points, columns, prices[run], temperature, weights)
            if _balance(weights, prices[run], temperature, FIRST_SWEEPS, shares[run]):
                continue
        shares[run] = 0.0
        for agent, target in enumerate(choice):
            shares[run, agent, target] = 1.0


class Balancing:
    """Steers by the balanced shares, or by the best matching when closing in or with no noise."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm, self._columns = swarm, as_columns(swarm.slots)
        self.shares = np.zeros((runs, len(swarm.agents), len(swarm.slots)))
        self._prices = np.zeros((runs, len(swarm.slots)))
        self._previous: float | None = None

    def aims(self, positions: Floats, remaining: float, closing: bool) -> Floats:
        swarm = self._swarm
        temperature = 0.0 if closing else 2 * swarm.variance * remaining / SHARPENING
        # In units of cost, squared distance over τ, the prices stay put along straight paths.
        self._prices *= remaining / (self._previous or remaining)
        _steer(positions, self._columns, temperature, self._prices, self._previous is None, self.shares)
        self._previous = remaining
        return self.shares @ swarm.slots
