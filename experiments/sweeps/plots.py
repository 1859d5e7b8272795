"""A sweep's figures: each metric along one axis of the grid, and the learning curves."""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting

from .curves import REGRET, Curve
from .options import text_of
from .plan import Plan, point_name
from .summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 8
MAX_SERIES = len(plotting.COLOURS)
MAX_CATEGORIES = 40
MAX_LABEL_LENGTH = 40


def intervals(plan: Plan, summaries: Sequence[Mapping[str, Summary]], metrics: Sequence[str]) -> "Figure":
    """A panel of means and 95% intervals for each metric, along the longest axis, or longest numeric one."""
    along = max(plan.axes, key=lambda name: (_is_numeric(plan.axes[name]), len(plan.axes[name])), default="")
    values = plan.axes.get(along, ["all seeds"])
    series = defaultdict(list)
    others = {name: axis for name, axis in plan.axes.items() if name != along}
    places = itertools.product(*(range(len(axis)) for axis in plan.axes.values()))
    for place, summary in zip(places, summaries, strict=True):
        series[tuple(index for name, index in zip(plan.axes, place, strict=True) if name != along)].append(
            summary
        )
    names = (point_name(others, values) for values in itertools.product(*others.values()))
    shown = list(zip(names, series.values(), strict=True))[:MAX_SERIES]
    panels = metrics[:MAX_PANELS]
    columns = max(1, len(panels) if len(panels) < 4 else 2)
    with plotting.figure(max(1, math.ceil(len(panels) / columns)), columns, squeeze=False) as (canvas, grid):
        for panel, metric in zip(grid.flat, panels, strict=False):
            _draw(panel, values, shown, metric)
            panel.set(xlabel=_label(along), title=_label(metric))
        for panel in grid.flat[len(panels) :]:
            panel.set_axis_off()
        if len(series) > 1 and panels:
            title = None if len(shown) == len(series) else f"{len(shown)} of {len(series):,} series"
            handles = grid.flat[0].get_legend_handles_labels()
            canvas.legend(*handles, loc="outside lower center", ncols=min(columns + 1, 3), title=title)
    return canvas


def learning_curves(plan: Plan, curves: Sequence[Mapping[str, Curve]]) -> "Figure":
    """The returns, and the cumulative regret where it is known, with a 95% band for each point."""
    series = [(name, each) for name, each in zip(plan.names, curves, strict=True) if each]
    titles = {"returns": "Return of an episode", REGRET: "Cumulative regret"}
    drawn = [name for name in titles if any(name in each for _, each in series[:MAX_SERIES])]
    with plotting.figure(1, len(drawn), squeeze=False) as (canvas, grid):
        for panel, name in zip(grid.flat, drawn, strict=True):
            for colour, (label, each) in zip(plotting.COLOURS, series, strict=False):
                if curve := each.get(name):
                    panel.plot(curve.episodes, curve.mean, color=colour, label=plotting.literal(label))
                    panel.fill_between(curve.episodes, curve.low, curve.high, color=colour, alpha=0.2, lw=0)
            panel.set(xlabel="episode", title=titles[name])
        if len(plan.points) > 1:
            title = f"{MAX_SERIES} of {len(series):,} points" if len(series) > MAX_SERIES else None
            columns = 1 if max(len(label) for label, _ in series) > MAX_LABEL_LENGTH else 2
            handles = grid.flat[0].get_legend_handles_labels()
            canvas.legend(*handles, loc="outside lower center", ncols=columns, title=title)
    return canvas


def _draw(
    panel: Any,
    values: Sequence[Any],
    series: Sequence[tuple[str, Sequence[Mapping[str, Summary]]]],
    metric: str,
) -> None:
    is_numeric = _is_numeric(values)
    order = np.argsort(values) if is_numeric else np.arange(min(len(values), MAX_CATEGORIES))
    for number, (label, summaries) in enumerate(series):
        estimates = [summaries[i][metric].estimate if metric in summaries[i] else (np.nan, 0) for i in order]
        means, margins = np.array(estimates).T
        offset = 0.5 * (number - (len(series) - 1) / 2) / len(series)
        panel.errorbar(
            np.array(values, float)[order] if is_numeric else order + offset,
            means,
            np.nan_to_num(margins, posinf=0),
            fmt="o-" if is_numeric else "o",
            markersize=5 if len(order) <= MAX_CATEGORIES else 0,
            capsize=3 if len(order) <= MAX_CATEGORIES else 0,
            label=_label(label),
        )
    if not is_numeric:
        labels = [_label(text_of(values[i])) for i in order]
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 36 else {}
        panel.set_xticks(order, labels, **slant)
        panel.set_xlim(-0.6, len(order) - 0.4)
    elif min(values) > 0 and max(values) >= 100 * min(values):
        panel.set_xscale("log")


def _is_numeric(values: Sequence[Any]) -> bool:
    return len(values) > 1 and all(type(value) in (int, float) for value in values)


def _label(text: str) -> str:
    return plotting.literal(text if len(text) <= MAX_LABEL_LENGTH else "…" + text[1 - MAX_LABEL_LENGTH :])
