"""Runs of the closed loop δ ← F δ, in work that does not grow with the sampling rate. They are our addition.

A plant that is sampled fast hardly moves in a step, so a run visits only as many steps as its motion needs.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from ...checks import Floats, Ints
from ..graphs import Sparse
from ..model import Model

MAX_DENSE_STATES = 400
RESOLUTION = 0.25
"""How far the fastest mode may move between two samples, relative to its size."""
MAX_SPACING = 2**20
SERIES_ORDER, SERIES_SAMPLES = 12, 8
"""One series spans a motion of 8 × 0.25 = 2, so its first omitted term is 2¹³/13!, about 10⁻⁶."""
SAMPLES_PER_DOUBLING, MAX_DOUBLINGS = 512, 30
MAX_ROLLOUT_WORK = 1e9
"""The error matrix's entries times the samples of one run."""
MIN_SAMPLES, MAX_SAMPLES = 2_000, 50_000
EXPLODED = 1e30
SETTLING_BAND = 0.02

Motion = Iterator[tuple[int, Floats]]
"""Pairs of a step and the offsets at that step, from step 0 on."""


class Response(NamedTuple):
    """What one run shows. Errors are in the states' units."""

    settling_steps: int | None
    """From this step on, the largest tracking error and the largest offset from the leader both stay within
    2% of their starts. None if the run ended before that."""
    peak_error: float
    """The largest entry of any agent's tracking error at any step."""
    worst_agent: int
    """The one with the largest sum of squared tracking errors."""
    steps: Ints
    """The steps that were visited."""
    costs: Floats
    """What the team had paid before each of them."""


def fastest_rate(model: Model, gain: Sparse) -> float:
    """The spectral radius of F − I, roughly, by power iteration: the fastest mode's change in a step."""
    vector, growth = np.random.default_rng(0).standard_normal(model.network.size), []
    with np.errstate(all="ignore"):
        for _ in range(2 * SERIES_ORDER):
            vector = _advance(model, gain, vector) - vector
            growth.append(np.abs(vector).max())
            if not 0 < growth[-1] < math.inf:
                return 1 / MAX_SPACING if growth[-1] == 0 else math.inf
            vector /= growth[-1]
    return max(float(np.exp(np.log(growth[SERIES_ORDER:]).mean())), 1 / MAX_SPACING)


def max_samples(model: Model) -> int:
    """The longest run that a network of this size can afford."""
    return int(np.clip(MAX_ROLLOUT_WORK / model.C.nnz, MIN_SAMPLES, MAX_SAMPLES))


def every_step(model: Model, gain: Sparse, offsets: Floats) -> Motion:
    """The endless run under u = K ε from `offsets`, which is (all states,) or (all states, runs)."""
    for step in itertools.count():
        yield step, offsets
        offsets = _advance(model, gain, offsets)


def motion(model: Model, gain: Sparse, offsets: Floats, max_spacing: int = MAX_SPACING) -> Motion:
    """The same run at steps that are just close enough to follow it, for as long as can be afforded."""
    spacing = max(min(int(RESOLUTION / fastest_rate(model, gain)), max_spacing), 1)
    if model.network.size <= MAX_DENSE_STATES:
        return _by_powers(model.dense.closed_loop(gain.toarray()), offsets, spacing)
    run = every_step(model, gain, offsets) if spacing == 1 else _by_series(model, gain, offsets, spacing)
    return itertools.islice(run, max_samples(model))


def respond(model: Model, gain: Sparse, run: Motion, last_step: int | None = None) -> Response:
    """Follow a run of one column up to `last_step`, or else until it is well inside the settling band."""
    steps, paid, sizes, squares = [0], [], [], np.zeros(model.network.size)
    with np.errstate(all="ignore"):
        for step, offsets in run:
            errors = model.C @ offsets
            squares += max(step - steps[-1], 1) * errors**2
            steps.append(step)
            paid.append(model.stage_cost(errors, gain @ errors))
            sizes.append(np.array([np.abs(errors).max(), np.abs(offsets).max()]))
            if last_step is None:
                is_well_settled = (sizes[-1] <= SETTLING_BAND / 4 * sizes[0]).all()
                if is_well_settled or not sizes[-1][1] <= EXPLODED * sizes[0][1]:
                    break
            elif step >= last_step:
                break
        visited, largest = np.array(steps[1:]), np.nan_to_num(sizes, nan=math.inf, posinf=math.inf)
        outside = np.flatnonzero((largest > SETTLING_BAND * largest[0]).any(axis=1)).max(initial=-1)
        return Response(
            settling_steps=int(visited[outside + 1]) if outside + 1 < len(visited) else None,
            peak_error=float(largest[:, 0].max()),
            worst_agent=int(squares.reshape(model.network.agents, -1).sum(axis=1).argmax()),
            steps=visited,
            costs=running_sum(visited, np.array(paid)),
        )


def running_sum(steps: Ints, values: Floats) -> Floats:
    """Σ f(k) over k below each of `steps`, from f at those steps alone, by the Euler–Maclaurin formula."""
    if len(steps) < 3:
        return np.concatenate([[0.0], np.diff(steps) * values[:-1]])
    gaps, slopes = np.diff(steps).astype(float), np.gradient(values, steps, edge_order=2)
    sums = gaps * values[:-1] + (gaps - 1) / 2 * np.diff(values) - (gaps**2 - 1) / 12 * np.diff(slopes)
    return np.concatenate([[0.0], np.cumsum(sums)])


def _advance(model: Model, gain: Sparse, offsets: Floats) -> Floats:
    return model.step(offsets, gain @ (model.C @ offsets))


def _by_powers(loop: Floats, offsets: Floats, spacing: int) -> Motion:
    """By powers of the dense F. The spacing doubles now and then, so that very slow modes are seen out."""
    step, power = 0, np.linalg.matrix_power(loop, spacing)
    for _ in range(MAX_DOUBLINGS):
        for _ in range(SAMPLES_PER_DOUBLING):
            yield step, offsets
            step, offsets = step + spacing, power @ offsets
        spacing, power = 2 * spacing, power @ power


def _by_series(model: Model, gain: Sparse, offsets: Floats, spacing: int) -> Motion:
    """By Newton's forward differences: F^h δ = Σ_k C(h, k) (F − I)^k δ."""
    binomials = special.binom(spacing * np.arange(SERIES_SAMPLES + 1)[:, None], np.arange(SERIES_ORDER + 1))
    # F − I is formed first, because subtracting δ from F δ would lose the digits that matter.
    drift = model.drift
    for first in itertools.count(0, spacing * SERIES_SAMPLES):
        differences = [offsets]
        for _ in range(SERIES_ORDER):
            differences.append(drift @ differences[-1] + model.B @ (gain @ (model.C @ differences[-1])))
        *samples, offsets = np.tensordot(binomials, differences, axes=1)
        yield from zip(itertools.count(first, spacing), samples)
