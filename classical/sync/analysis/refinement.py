"""Our central refinement of neighbour-only gains: L-BFGS-B on the team's cost, on a model.

Similar agents first share one correction, which has few parameters at any size. Then every entry moves by
itself, for as many evaluations of the exact cost as can be afforded, so that this gain tapers off with size.
A gain that is unstable, or that amplifies errors along a chain, has no cost that can be descended. Its
horizon starts short, and doubles.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ...checks import Floats
from ...progress import progress
from ..graphs import Sparse
from ..model import Model
from .candidates import Candidate
from .costs import (
    INFINITE_HORIZON,
    MAX_EXACT_STATES,
    SampledCost,
    Slope,
    dense_cost,
    entry_rows,
    exact_cost,
    random_starts,
)
from .rollouts import MAX_DENSE_STATES
from .textbook import regulators

Cost = Callable[[Sparse], Slope]

FIRST_HORIZON = 16
"""In units of the time that the plant needs to move, and at least one step each."""
MAX_STAGES = 11
STAGE_EVALUATIONS = 12
MILD_PEAK = 2.0
"""A start that amplifies offsets by more than this is far from a minimum."""
MAX_SMALL_STATES = 200
"""Up to here, exact descents have the budget to come from any start."""
LBFGS_MEMORY = 20
UNSTABLE_LOG_COST = 1e3
"""Above the logarithm of any float. It is finite because SciPy's line search stops at an infinite cost."""
# Budgets are in arithmetic, not in seconds, so that a seed always gives the same gain.
DENSE_WORK = 8e8
"""For one descent: evaluations of the exact cost, times the cube of the number of states."""
SAMPLED_WORK = 1.5e8
"""For one descent: evaluations of the sampled cost, times the numbers in one rollout."""
MIN_EVALUATIONS, MAX_EVALUATIONS, MAX_SHARED_EVALUATIONS = 6, 400, 50
RESCALED_AT = math.log(1 / 2)


def refine(model: Model, start: Candidate, generator: np.random.Generator) -> Sparse:
    """A gain with the start's stored entries: stable if one was found, and as cheap as the budget allows."""
    with progress("Refining on the model", None), np.errstate(all="ignore"):
        search, (gain, certificate, _) = _Search(model, start.gain, generator), start
        size, is_mild = model.network.size, certificate.stable and certificate.peak_amplification <= MILD_PEAK
        if not certificate.is_acceptable:
            gain = min(gain, 0 * gain, key=search.short_run_cost)
        if size > MAX_SMALL_STATES and not is_mild:
            gain = min(search.lengthen_horizon(gain), start.gain, key=search.long_run_cost)
        if size <= MAX_EXACT_STATES:
            for horizon in search.horizons:
                if dense_cost(model, gain) < math.inf:
                    break
                gain = search.move_each_entry(gain, horizon)
        return search.move_each_entry(search.move_together(gain), INFINITE_HORIZON)


class _Search:
    """The descents that refinement is made of."""

    def __init__(self, model: Model, pattern: Sparse, generator: np.random.Generator) -> None:
        self._model, self._size = model, model.network.size
        self._starts, self._shared = (
            random_starts(model.network, generator),
            _shared_corrections(model, pattern),
        )
        first = FIRST_HORIZON * 2 ** max(round(-math.log2(_natural_rate(model))) - 2, 0)
        self.horizons = [first * 2**stage for stage in range(MAX_STAGES)]

    def lengthen_horizon(self, gain: Sparse) -> Sparse:
        """Shared corrections over ever longer horizons, until the errors die out within one."""
        for horizon in self.horizons:
            sampled = self._sampled(gain, horizon)
            if sampled.steps(gain) * sampled.stride < horizon:
                break
            gain = self._on_samples(sampled, gain, STAGE_EVALUATIONS)
        return gain

    def move_together(self, gain: Sparse) -> Sparse:
        """Shared corrections over the infinite horizon."""
        if self._size > MAX_DENSE_STATES:
            return self._on_samples(self._sampled(gain), gain, MAX_SHARED_EVALUATIONS)
        return self._exactly(gain, self._shared, INFINITE_HORIZON, MAX_SHARED_EVALUATIONS)

    def move_each_entry(self, gain: Sparse, horizon: int) -> Sparse:
        """On the exact cost only. On samples, so many parameters would fit the samples' accidents."""
        if self._size > MAX_EXACT_STATES:
            return gain
        return self._exactly(gain, sparse.eye_array(gain.nnz), horizon, MAX_EVALUATIONS)

    def _sampled(self, gain: Sparse, horizon: int = INFINITE_HORIZON) -> SampledCost:
        return SampledCost(self._model, gain, self._starts, horizon)

    def short_run_cost(self, gain: Sparse) -> float:
        """Over the first horizon."""
        return self._sampled(gain, self.horizons[0]).value(gain)

    def long_run_cost(self, gain: Sparse) -> float:
        """Over the infinite horizon, or the longest that can be afforded."""
        return (
            dense_cost(self._model, gain)
            if self._size <= MAX_EXACT_STATES
            else self._sampled(gain).value(gain)
        )

    def _on_samples(self, sampled: SampledCost, gain: Sparse, evaluations: int) -> Sparse:
        affordable = SAMPLED_WORK / (sampled.steps(gain) * self._starts.size)
        return _minimise(sampled.slope, self._model, gain, self._shared, min(affordable, evaluations))

    def _exactly(self, gain: Sparse, basis: Sparse, horizon: int, evaluations: int) -> Sparse:
        cost = functools.partial(exact_cost, self._model, horizon=horizon)
        return _minimise(cost, self._model, gain, basis, min(DENSE_WORK / self._size**3, evaluations))


def _natural_rate(model: Model) -> float:
    """How far an agent under its own regulator moves in a step, relative to its size."""
    local = regulators(model)
    if local is None:
        return 1.0
    loops = model.dynamics - np.eye(model.network.states) - model.network.B[:100] @ local[:100]
    return float(np.abs(np.linalg.eigvals(loops)).max()) or 1.0


def _shared_corrections(model: Model, gain: Sparse) -> Sparse:
    """A basis, (stored entries, parameters), of the corrections w_ij K_i M to agent i's gain on ε_j.

    K_i is the agent's regulator. The weight w_ij is 1/d_i for j = i and a_ij/(d_i d_j) otherwise, where d is
    the degree with pinning. The matrix M is shared by all pairs whose degrees lie in the same octaves.
    """
    network, states, local = model.network, model.network.states, regulators(model)
    local = network.B.mT if local is None else local
    degrees, rows = network.laplacian.diagonal(), entry_rows(gain)
    listeners = np.repeat(np.arange(network.agents), network.input_sizes)[rows]
    sources, state = np.divmod(gain.indices, states)
    weights = np.abs(network.laplacian[listeners, sources]) / (degrees[listeners] * degrees[sources])
    octaves = np.unique(np.round(np.log2(degrees / np.median(degrees))), return_inverse=True)[1]
    kinds = 2 * octaves + (network.pinning > 0)
    pairs = kinds[listeners] * (octaves.max() + 2) + np.where(listeners == sources, 0, 1 + octaves[sources])
    group = np.unique(pairs, return_inverse=True)[1]
    entries = weights[:, None] * local[listeners, rows - network.first_input[listeners]]
    columns = ((group * states + state) * states)[:, None] + np.arange(states)
    return sparse.csr_array((entries.ravel(), columns.ravel(), states * np.arange(gain.nnz + 1)))


def _minimise(cost: Cost, model: Model, gain: Sparse, basis: Sparse, evaluations: float) -> Sparse:
    """Descend over corrections to the gain's entries in the span of a basis, in about so many evaluations."""
    left = int(max(evaluations, MIN_EVALUATIONS))
    while left > 1:
        gain, used, has_halved = _run_lbfgs(cost, model, gain, basis, left)
        left = left - used if has_halved else 0
    return gain


def _run_lbfgs(
    cost: Cost, model: Model, gain: Sparse, basis: Sparse, budget: int
) -> tuple[Sparse, int, bool]:
    """L-BFGS-B on the cost's logarithm.

    Each parameter is scaled by the Gauss–Newton curvature, which removes the units and the sampling rate.
    The scales are out of date once the cost has halved, so the run ends there.
    """
    from scipy.optimize import minimize  # It is slow to import, and the learners do not need it.

    first = cost(gain)
    if not 0 < first.value < math.inf:
        return gain, 1, False
    moved = model.C @ model.B
    input_weights = model.R.diagonal() + (moved * (model.Q @ moved)).sum(axis=0)
    curvature = basis.power(2).T @ (input_weights[entry_rows(gain)] * first.error_power[gain.indices])
    # L-BFGS-B's first step has length 1, which then moves the cost by about a hundredth.
    scales = np.where(curvature > 0, 0.1 * np.sqrt(first.value / curvature), 0.0)

    def corrected(point: Floats) -> Sparse:
        return sparse.csr_array((gain.data + basis @ (point * scales), gain.indices, gain.indptr), gain.shape)

    def log_cost(point: Floats) -> tuple[float, Floats]:
        value, gradient, _ = cost(corrected(point)) if point.any() else first
        if 0 < value < math.inf and np.isfinite(gradient).all():
            return math.log(value / first.value), (basis.T @ gradient) * scales / value
        return UNSTABLE_LOG_COST, np.zeros_like(point)

    def stop_once_halved(intermediate_result: Any) -> None:
        if intermediate_result.fun < RESCALED_AT:
            raise StopIteration

    options = {"maxfun": budget, "maxcor": LBFGS_MEMORY, "ftol": 0, "gtol": 1e-7}
    found = minimize(
        log_cost, 0 * scales, jac=True, method="L-BFGS-B", options=options, callback=stop_once_halved
    )
    return corrected(found.x), found.nfev, found.fun < RESCALED_AT
