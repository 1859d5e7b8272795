"""Chooses the critic's shape from what the survey found."""

from dataclasses import replace

import numpy as np

from ..checks import Floats
from .layout import Layout
from .survey import Survey

MAX_PRODUCTS = 435
"""Every product of two among 30 states."""
LINEAR_WEIGHTS = 950
"""A fit takes the cube of the number of weights, so large problems get fewer knots."""
MAX_KNOTS, MAX_HEADS = 200, 21
WIDE = 24


def quadratic_layout(survey: Survey, region: Floats, periods: Floats) -> Layout:
    """Monomials only. Such a critic is exact for a linear-quadratic problem, and safe far from its data."""
    owners = np.array([*range(len(region)), *np.flatnonzero(periods)])
    entries = np.arange(1, len(owners) + 1)
    first, second = np.triu_indices(len(owners), 1)
    # States that never interact need no product. Of the others, the most closely linked come first.
    distance = survey.distances[owners[first], owners[second]]
    nearest = np.argsort(distance, kind="stable")[: np.isfinite(distance).sum()]
    nearest = nearest if survey.is_quadratic else nearest[:MAX_PRODUCTS]
    products = np.c_[first, second][nearest] + 1
    pairs = np.concatenate([[[0, 0]], np.c_[0 * entries, entries], np.c_[entries, entries], products])
    knots = round(sum(survey.clock.spans) * (1.5 if survey.is_quadratic else 1)) + 3
    if not survey.is_quadratic:
        knots = min(knots, LINEAR_WEIGHTS // (len(pairs) + _ridges(survey) * len(owners)))
    knots = max(6, min(knots, MAX_KNOTS))
    return Layout(survey.clock, region, periods, pairs, ridges=0, knots=knots, hidden=(), heads=0)


def full_layout(quadratic: Layout, survey: Survey, *, is_easy: bool) -> Layout:
    """`is_easy` says that the quadratic fits well, and that a table can finish the work."""
    states, pairs = len(quadratic.region), len(quadratic.pairs)
    if states > 1 and _is_separable(survey):
        width = 4
    elif 2 <= states <= 6 and not is_easy:
        width = WIDE
    else:
        width = 16
    heads = pairs if pairs <= MAX_HEADS else 1 + len(quadratic.owners)
    return replace(quadratic, ridges=_ridges(survey), hidden=(width, width), heads=heads)


def _is_separable(survey: Survey) -> bool:
    return bool(np.isfinite(survey.distances).sum() == len(survey.distances))


def _ridges(survey: Survey) -> int:
    """With few states, the network places sharp features better than fixed ridges do."""
    states = len(survey.distances)
    if states > 1 and _is_separable(survey):
        return 11
    return 5 if states > 6 else 0
