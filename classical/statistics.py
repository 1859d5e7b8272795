"""Confidence intervals and distances between distributions."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """A mean and the half-width of its 95% confidence interval."""

    mean: float
    margin: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.mean - self.margin, self.mean + self.margin

    def __str__(self) -> str:
        return f"{self.mean:.5g} ± {self.margin:.2g}" if math.isfinite(self.margin) else f"{self.mean:.5g}"


def estimate(samples: ArrayLike) -> Estimate:
    """The mean of independent samples, with Student's interval. One sample gives an infinite margin."""
    from scipy.special import stdtrit

    values = np.asarray(samples, dtype=float).ravel()
    if values.size < 2:
        return Estimate(float(values.mean()), math.inf)
    error = values.std(ddof=1) / math.sqrt(values.size)
    return Estimate(float(values.mean()), float(stdtrit(values.size - 1, 0.975) * error))


def hellinger_fidelity(exact: ArrayLike, counts: ArrayLike, *, invalid: float = 0) -> float:
    """(Σ √(p·q))² between probabilities and counts. `invalid` shots count against it."""
    measured = np.asarray(counts, dtype=float)
    shots = measured.sum() + invalid
    return float(np.sqrt(np.asarray(exact) * measured / shots).sum() ** 2) if shots else 0.0
