"""Means and confidence intervals over seeds, and which of them a report shows."""

import fnmatch
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from classical.statistics import Estimate, counted_estimates, estimate

from .outcomes import Cell

MAX_DEFAULT_METRICS = 4


class Summary(NamedTuple):
    """One column at one point of the grid, over the `seeds` tasks that gave it a number."""

    estimate: Estimate
    seeds: int


def summarise(tasks: Sequence[Mapping[str, Cell]]) -> dict[str, Summary]:
    """The mean and 95% interval of each numeric column, over the tasks of one point."""
    columns = defaultdict(list)
    for values in tasks:
        for name, value in values.items():
            if isinstance(value, int | float):
                columns[name].append(value)
    return {name: Summary(_estimate(values), len(values)) for name, values in columns.items()}


def _estimate(values: Sequence[float]) -> Estimate:
    if len(values) == 1:
        return Estimate(float(values[0]), float("inf"))
    if isinstance(values[0], bool):
        # Twenty successes in twenty do not make a share certain, as Student's interval alone would say.
        means, margins = counted_estimates([[len(values) - sum(values), sum(values)]], [0, 1])
        share = float(means[0])
        return Estimate(share, min(float(margins[0]), max(share, 1 - share)))
    return Estimate(float(values[0]), 0.0) if len(set(values)) == 1 else estimate(values)


def shown_metrics(main: Sequence[str], wanted: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns that match the user's names or patterns, or else the command's main ones."""
    patterns = wanted or main
    matches = list(dict.fromkeys(name for pattern in patterns for name in fnmatch.filter(columns, pattern)))
    return matches if wanted else (matches or list(columns))[:MAX_DEFAULT_METRICS]
