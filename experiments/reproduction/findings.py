"""One published number or claim beside ours, and the tests that decide whether they agree."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from classical.checks import Floats
from classical.statistics import Estimate, counted_estimates, estimate

from ..runs.content import cell_text

DEVIATIONS = 3
SIGNIFICANCE = 2 * stats.norm.sf(DEVIATIONS)
"""How often a true figure fails a test: 0.27%."""
RESAMPLES = 5000
MAX_RELATIVE_GAP = 0.25
"""A figure counts as reproduced only within this share of ours, however widely our runs scatter."""
REPRODUCED, NOT_REPRODUCED, UNDECIDED, NOT_JUDGED = "reproduced", "not reproduced", "undecided", "not judged"

Statistic = Callable[..., Floats]


class Finding(NamedTuple):
    """One published number or claim, our own, and whether they agree."""

    quantity: str
    published: float | str | None
    ours: Estimate | float | str
    reproduced: bool | None
    """None for a figure that is only shown, or that is undecided."""
    reason: str
    as_printed: bool = False
    """Whether this tries the paper's faulty form, beside a finding for the corrected one."""
    undecided: bool = False
    """Whether our runs scatter too widely to tell."""

    @property
    def verdict(self) -> str:
        """Reproduced, not reproduced, undecided or not judged."""
        if self.reproduced is None:
            return UNDECIDED if self.undecided else NOT_JUDGED
        return REPRODUCED if self.reproduced else NOT_REPRODUCED

    def printed(self) -> "Finding":
        """The same finding, marked as a trial of the paper's uncorrected form."""
        return self._replace(quantity=f"{self.quantity}, as printed", as_printed=True)

    def because(self, cause: str) -> "Finding":
        """Add what may explain a disagreement, if there is one."""
        return self._replace(reason=f"{self.reason} {cause}") if self.reproduced is False else self


def shown(quantity: str, published: float | str | None, ours: Estimate | float | str, why: str) -> Finding:
    """A figure that is reported, and not judged."""
    return Finding(quantity, published, ours, None, why)


def claim(
    quantity: str,
    published: str,
    ours: Estimate | float,
    *,
    above: float = -math.inf,
    below: float = math.inf,
) -> Finding:
    """A claim in words, read as bounds on our figure. An interval that crosses a bound decides nothing."""
    low, high = ours.interval if isinstance(ours, Estimate) else (ours, ours)
    bounds = {"above": above, "below": below}
    reading = " and ".join(f"{word} {cell_text(end)}" for word, end in bounds.items() if math.isfinite(end))
    if above < low and high < below:
        return Finding(quantity, published, ours, True, f"Read as {reading}, which ours is.")
    if above < high and low < below:
        reason = f"Read as {reading}. Our interval crosses that bound."
        return Finding(quantity, published, ours, None, reason, undecided=True)
    return Finding(quantity, published, ours, False, f"Read as {reading}, which ours is not.")


def repeated(quantity: str, published: float, repeats: ArrayLike, *, maximum: float = math.inf) -> Finding:
    """A figure from one experiment, against our repeats. Counts are skewed, so the range is in logarithms."""
    logs = np.log1p(repeats)
    half_width = DEVIATIONS * logs.std(ddof=1) * math.sqrt(1 + 1 / len(logs))
    low, high = np.expm1([logs.mean() - half_width, logs.mean() + half_width]).clip(0, maximum).round(9)
    return _within(quantity, published, estimate(repeats), low, high, "one repeat")


def resampled(quantity: str, published: float, runs: Floats, statistic: Statistic, size: int) -> Finding:
    """A statistic of `size` runs, against a double bootstrap of ours, which allows for our own sampling."""
    rng = np.random.default_rng(0)
    ours = rng.choice(runs, (RESAMPLES, len(runs)))
    theirs = np.take_along_axis(ours, rng.integers(len(runs), size=(RESAMPLES, size)), axis=1)
    low, high = np.quantile(statistic(theirs, axis=1), [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])
    value = Estimate(float(statistic(runs)), 1.96 * float(statistic(ours, axis=1).std()))
    return _within(quantity, published, value, low, high, f"{size} runs")


def _within(quantity: str, published: float, ours: Estimate, low: float, high: float, of: str) -> Finding:
    holds = bool(low <= published <= high)
    ends = (cell_text(float(f"{end:.4g}")) for end in (low, high))
    reason = f"{'Inside' if holds else 'Outside'} our 99.7% range for {of}, {' to '.join(ends)}."
    if holds and abs(published - ours.mean) > MAX_RELATIVE_GAP * max(published, ours.mean):
        reason = f"{reason} But it is over {MAX_RELATIVE_GAP:.0%} away, and so wide a range proves little."
        return Finding(quantity, published, ours, None, reason, undecided=True)
    return Finding(quantity, published, ours, holds, reason)


def proportion(quantity: str, published: float, count: int, shots: int) -> Finding:
    """A probability against the share of shots, by an exact two-sided binomial test."""
    if not shots:
        return Finding(quantity, published, "no shots", False, "No shot met the condition.")
    holds = bool(_binomial_p_values(count, shots, published) >= SIGNIFICANCE)
    reason = f"{count:,} of {shots:,} shots {'fit' if holds else 'do not fit'} that probability."
    return Finding(quantity, published, share_estimate(count, shots), holds, reason)


def share_estimate(successes: int, trials: int, scale: float = 1) -> Estimate:
    """The share of successes with its 95% interval. A `scale` of 100 gives per cent."""
    means, margins = counted_estimates([[trials - successes, successes]], [0, 1])
    return Estimate(scale * float(means[0]), scale * float(margins[0]))


def curve(quantity: str, published: str, counts: ArrayLike, shots: int, probabilities: ArrayLike) -> Finding:
    """A formula for many probabilities against the shots at each, with Bonferroni's correction."""
    p_values = _binomial_p_values(counts, shots, probabilities)
    misfits = int((p_values < SIGNIFICANCE / p_values.size).sum())
    gap = math.sqrt(np.mean((np.asarray(counts) / shots - np.asarray(probabilities)) ** 2))
    reason = f"{p_values.size - misfits:,} of {p_values.size:,} points fit, with {shots:,} shots at each."
    return Finding(quantity, published, f"within {gap:.2g} (root mean square)", not misfits, reason)


def _binomial_p_values(counts: ArrayLike, shots: int, probabilities: ArrayLike) -> Floats:
    distribution = stats.binom(shots, np.clip(probabilities, 0, 1))
    return np.asarray(2 * np.minimum(distribution.cdf(counts), distribution.sf(np.asarray(counts) - 1)))
