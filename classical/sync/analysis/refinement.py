"""Our central refinement of neighbour-only gains: L-BFGS-B on the team's cost, on a model.

An unstable policy has no finite cost to descend. So the horizon starts short and doubles until it is stable.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from ...checks import Floats
from ...progress import progress
from ..graphs import Sparse
from ..model import Model
from .certificate import certify
from .costs import INFINITE_HORIZON, entry_rows, exact_cost, sampled_cost

Cost = Callable[[Sparse], tuple[float, Floats]]

MAX_DENSE_STATES = 160
FIRST_HORIZON = 16
LBFGS_MEMORY = 20
UNSTABLE_LOG_COST = 1e3
"""Above the logarithm of any float. It is finite because SciPy's line search stops at an infinite cost."""
SAMPLED_STARTS = 8
# The error matrix's entries times the steps of one rollout. It bounds both the time and the memory.
MAX_SAMPLED_WORK = 8e6


def refine(model: Model, gain: Sparse, generator: np.random.Generator) -> Sparse:
    """A gain with the same stored entries: stable if one was found, and if small a local minimum."""
    with np.errstate(all="ignore"):
        if model.network.size <= MAX_DENSE_STATES:
            cost = functools.partial(exact_cost, model)
            gain = _stabilise(model, gain, cost, generator, max_horizon=2**14, iterations=200)
            return _minimise(functools.partial(cost, horizon=INFINITE_HORIZON), model, gain, iterations=300)
        starts = generator.standard_normal((model.network.size, SAMPLED_STARTS))
        cost = functools.partial(sampled_cost, model, starts=starts)
        max_horizon = np.clip(MAX_SAMPLED_WORK / model.C.nnz, 2 * FIRST_HORIZON, 1024)
        return _stabilise(model, gain, cost, generator, max_horizon=max_horizon, iterations=60)


def _stabilise(
    model: Model,
    gain: Sparse,
    cost: Callable[..., tuple[float, Floats]],
    generator: np.random.Generator,
    *,
    max_horizon: float,
    iterations: int,
) -> Sparse:
    horizon = FIRST_HORIZON
    with progress("Refining on the model", None) as advance:
        while horizon <= max_horizon and not certify(model, gain, generator).is_acceptable:
            stage = functools.partial(cost, horizon=horizon)
            if horizon == FIRST_HORIZON and stage(0 * gain)[0] < stage(gain)[0]:
                gain = 0 * gain
            gain = _minimise(stage, model, gain, iterations)
            horizon *= 2
            advance(1)
    return gain


def _entry_scales(model: Model, gain: Sparse) -> Floats:
    """The size at which each entry matters: a hub's error is large, and a weak input needs a large gain."""
    input_norms = sparse.linalg.norm(model.B, axis=0)
    input_norms[input_norms == 0] = 1
    degrees = np.repeat(model.network.laplacian.diagonal(), model.network.states)
    return np.asarray(1 / (input_norms[entry_rows(gain)] * degrees[gain.indices]))


def _with_entries(gain: Sparse, entries: Floats) -> Sparse:
    return sparse.csr_array((entries, gain.indices, gain.indptr), gain.shape)


def _minimise(cost: Cost, model: Model, gain: Sparse, iterations: int) -> Sparse:
    """L-BFGS-B on the cost's logarithm, over the gain's stored entries."""
    from scipy.optimize import minimize  # It is slow to import, and large networks seldom need it.

    scales = _entry_scales(model, gain)

    def log_cost(point: Floats) -> tuple[float, Floats]:
        value, gradient = cost(_with_entries(gain, point * scales))
        if 0 < value < math.inf and np.isfinite(gradient).all():
            return math.log(value), gradient * scales / value
        return UNSTABLE_LOG_COST, np.zeros_like(point)

    options = {"maxiter": iterations, "maxcor": LBFGS_MEMORY, "ftol": 0, "gtol": 1e-6}
    found = minimize(log_cost, gain.data / scales, jac=True, method="L-BFGS-B", options=options)
    return _with_entries(gain, found.x * scales)
