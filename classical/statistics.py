"""Confidence intervals and distances between distributions."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats


class Estimate(NamedTuple):
    """A mean and the half-width of its 95% confidence interval."""

    mean: float
    margin: float

    @property
    def interval(self) -> tuple[float, float]:
        """The interval's two ends."""
        return self.mean - self.margin, self.mean + self.margin

    def __str__(self) -> str:
        if not math.isfinite(self.margin):
            return f"{self.mean:.5g}"
        is_rounding = self.margin < 1e-12 * abs(self.mean)
        margin = 0 if is_rounding else float(f"{self.margin:.2g}")  # So that 280 is not written 2.8e+02.
        return f"{self.mean:.5g} ± {margin:.5g}"


def estimate(samples: ArrayLike) -> Estimate:
    """The mean of independent samples, with Student's interval. One sample gives an infinite margin."""
    from scipy.special import stdtrit

    values = np.asarray(samples, dtype=float).ravel()
    if values.size < 2:
        return Estimate(float(values.mean()), math.inf)
    # Unlike a sum of squares, hypot cannot overflow.
    error = np.hypot.reduce(values - values.mean()) / math.sqrt(values.size * (values.size - 1))
    return Estimate(float(values.mean()), float(stdtrit(values.size - 1, 0.975) * error))


def counted_estimates(counts: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    """Means and 95% margins for each row of counts, where outcome k is worth `values[k]`.

    The rows must have equal totals. `values` may have a column for each of several quantities. The margin
    is Student's, widened like Wilson's: an outcome too rare to have been seen may still move the mean.
    """
    from scipy.special import stdtrit

    tallies, worth = np.asarray(counts, dtype=float), np.asarray(values, dtype=float)
    samples = tallies[0].sum()
    means = tallies @ worth / samples
    if samples < 2:
        return means, np.full_like(means, math.inf)
    # Centred values keep their variance when all of them are large.
    centred = worth - worth.min(axis=0)
    offsets = tallies @ centred / samples
    variances = np.maximum(tallies @ centred**2 / samples - offsets**2, 0)
    reach = np.maximum(offsets, centred.max(axis=0) - offsets)
    spread = stdtrit(samples - 1, 0.975) * np.sqrt(variances / (samples - 1))
    return means, np.hypot(spread, 1.96**2 * reach / samples)


def hellinger_fidelity(exact: ArrayLike, counts: ArrayLike, *, invalid: float = 0) -> float:
    """(Σ √(p·q))² between probabilities and counts. `invalid` shots count against it."""
    measured = np.asarray(counts, dtype=float)
    shots = measured.sum() + invalid
    return float(np.sqrt(np.asarray(exact) * measured / shots).sum() ** 2) if shots else 0.0
