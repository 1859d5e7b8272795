"""Central refinement of neighbour-only gains on a model, by descent on the team's cost.

An unstable policy has no finite cost to descend. So the horizon starts short and doubles until it is stable.
"""

import functools
import math
from collections import deque
from collections.abc import Callable

import numpy as np
from scipy import sparse

from ...checks import Floats
from ...progress import progress
from ..graphs import Sparse
from ..model import Model
from .certificate import certify
from .costs import FOREVER, entry_rows, exact_cost, sampled_cost

Cost = Callable[[Sparse], tuple[float, Floats]]

MAX_DENSE_STATES = 160
ACCEPTABLE_PEAK = 1e3
FIRST_HORIZON = 16
REMEMBERED_STEPS = 20
SAMPLED_STARTS = 8
# The error matrix's entries times the steps of one rollout. It bounds both the time and the memory.
SAMPLED_WORK = 8e6


def refine(model: Model, gain: Sparse, generator: np.random.Generator) -> Sparse:
    """A gain with the same stored entries: stable if one was found, and if small a local minimum."""
    with np.errstate(all="ignore"):
        if model.network.size <= MAX_DENSE_STATES:
            cost = functools.partial(exact_cost, model)
            gain = _stabilise(model, gain, cost, generator, longest=2**14, iterations=200)
            return _descend(functools.partial(cost, horizon=FOREVER), model, gain, iterations=300)
        starts = generator.standard_normal((model.network.size, SAMPLED_STARTS))
        cost = functools.partial(sampled_cost, model, starts=starts)
        longest = np.clip(SAMPLED_WORK / model.C.nnz, 2 * FIRST_HORIZON, 1024)
        return _stabilise(model, gain, cost, generator, longest=longest, iterations=60)


def _stabilise(
    model: Model,
    gain: Sparse,
    cost: Callable[..., tuple[float, Floats]],
    generator: np.random.Generator,
    *,
    longest: float,
    iterations: int,
) -> Sparse:
    horizon = FIRST_HORIZON
    with progress("Refining on the model", None) as advance:
        while horizon <= longest and not _is_acceptable(model, gain, generator):
            stage = functools.partial(cost, horizon=horizon)
            if horizon == FIRST_HORIZON and stage(0 * gain)[0] < stage(gain)[0]:
                gain = 0 * gain
            gain = _descend(stage, model, gain, iterations)
            horizon *= 2
            advance(1)
    return gain


def _is_acceptable(model: Model, gain: Sparse, generator: np.random.Generator) -> bool:
    certificate = certify(model, gain, generator)
    return certificate.stable and certificate.peak_amplification <= ACCEPTABLE_PEAK


def _entry_scales(model: Model, gain: Sparse) -> Floats:
    """The size at which each entry matters: a hub's error is large, and a weak input needs a large gain."""
    strength = sparse.linalg.norm(model.B, axis=0)
    strength[strength == 0] = 1
    spread = np.repeat(model.network.laplacian.diagonal(), model.network.states)
    return np.asarray(1 / (strength[entry_rows(gain)] * spread[gain.indices]))


def _with_entries(gain: Sparse, entries: Floats) -> Sparse:
    return sparse.csr_array((entries, gain.indices, gain.indptr), gain.shape)


def _descend(cost: Cost, model: Model, gain: Sparse, iterations: int) -> Sparse:
    """L-BFGS on the cost's logarithm. It backtracks: SciPy's line search stops at an infinite cost."""
    scales = _entry_scales(model, gain)

    def evaluate(point: Floats) -> tuple[float, Floats]:
        value, gradient = cost(_with_entries(gain, point * scales))
        is_usable = 0 < value < math.inf and np.isfinite(gradient).all()
        return (math.log(value), gradient * scales / value) if is_usable else (math.inf, np.zeros_like(point))

    point = gain.data / scales
    value, gradient = evaluate(point)
    memory: deque[tuple[Floats, Floats]] = deque(maxlen=REMEMBERED_STEPS)
    for _ in range(iterations):
        if np.linalg.norm(gradient) < 1e-6:
            break
        step = -_newton_direction(gradient, memory)
        while (trial := evaluate(point + step))[0] > value + 1e-4 * (gradient @ step):
            step /= 4
            if not np.abs(step).max() > 1e-12:
                return _with_entries(gain, point * scales)
        turn = trial[1] - gradient
        if step @ turn > 0:
            memory.append((step, turn))
        point, (value, gradient) = point + step, trial
    return _with_entries(gain, point * scales)


def _newton_direction(gradient: Floats, memory: deque[tuple[Floats, Floats]]) -> Floats:
    if not memory:
        return np.asarray(0.05 * gradient / np.abs(gradient).max())
    direction, shares = gradient.copy(), []
    for step, turn in reversed(memory):
        shares.append(step @ direction / (step @ turn))
        direction -= shares[-1] * turn
    step, turn = memory[-1]
    direction *= step @ turn / (turn @ turn)
    for (step, turn), share in zip(memory, reversed(shares), strict=True):
        direction += (share - turn @ direction / (step @ turn)) * step
    return direction
