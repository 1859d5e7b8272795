"""The textbook gain: each agent's own LQR gain on its own error, times the best scalar.

It is the local Riccati design of Zhang, Lewis and Das (IEEE Trans. Automatic Control 56, 2011), and of
Hengster-Movric, You, Lewis and Xie (Automatica 49, 2013), who divide by the degree. It needs the model.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from ...checks import Floats
from ..graphs import Sparse
from ..matrices import block_diagonal
from ..model import Model
from .costs import SampledCost, dense_cost, random_starts
from .references import riccati
from .rollouts import MAX_DENSE_STATES

MAX_OCTAVES = 12
FINEST_SCAN, FINEST_STEP = 1 / 4, 1 / 16
"""In octaves of the scalar."""


def regulators(model: Model) -> Floats | None:
    """Each agent's LQR gain for (A, B_i, Q_i, R_ii), as (agents, inputs, states). None if one has none."""
    network, A = model.network, model.dynamics
    B, inputs = network.B, np.arange(network.B.shape[2])
    R = network.R + np.eye(len(inputs)) * (inputs >= network.input_sizes[:, None, None])  # Fills the padding.
    value = riccati(A, B, network.Q, R)
    if value is None:
        return None
    return np.asarray(np.linalg.solve(R + B.mT @ value @ B, B.mT @ value @ A), dtype=float)


def textbook_gain(model: Model, generator: np.random.Generator) -> Sparse | None:
    """The cheapest of u_i = c K_i ε_i and u_i = c K_i ε_i / (d_i + g_i). None if no c has a finite cost."""
    network, local = model.network, regulators(model)
    if local is None:
        return None
    starts, degrees = random_starts(network, generator), network.laplacian.diagonal()

    def cost(gain: Sparse, bound: float) -> float:
        if network.size <= MAX_DENSE_STATES:
            return dense_cost(model, gain)
        return SampledCost(model, gain, starts).value(gain, bound)

    found = []
    for divisors in (degrees[:, None, None], degrees.max()):
        unit = block_diagonal(local / divisors, network.input_sizes, np.full(network.agents, network.states))
        found.append(_best_multiple(unit, cost))
    least, gain = min(found, key=lambda pair: pair[0])
    return sparse.csr_array(gain) if least < math.inf else None


def _best_multiple(unit: Sparse, cost: Callable[[Sparse, float], float]) -> tuple[float, Sparse]:
    """Scan outwards for a multiple with a finite cost, then descend by a pattern search on its logarithm."""
    costs: dict[float, float] = {}

    def at(octave: float) -> float:
        if octave not in costs:
            costs[octave] = cost(2**octave * unit, min(costs.values(), default=math.inf))
        return costs[octave]

    scan = sorted(np.arange(-MAX_OCTAVES, MAX_OCTAVES, FINEST_SCAN), key=lambda x: (x % 1 > 0, abs(x)))
    best, step = next((octave for octave in scan if at(octave) < math.inf), 0.0), 1.0
    while step >= FINEST_STEP:
        better = next((x for x in (best - step, best + step) if at(best) > at(x)), None)
        if better is None or abs(better) > 2 * MAX_OCTAVES:
            step /= 2
        else:
            best = better
    return at(best), 2**best * unit
