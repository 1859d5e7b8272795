"""Lays any figure out again for a phone: its panels in one column, with text of the same size."""

import copy
import itertools
import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

WIDTH = 3.7
"""In inches. At 96 CSS pixels an inch, it fills a screen of 390 pixels with its margins."""
LOWEST_PANEL, LEGEND_ROW = 2.7, 0.24
TICK_GAP = 0.06
"""In inches. Labels that are closer read as one."""
TITLE_LETTERS, LABEL_LETTERS, TICK_LETTERS = 32, 36, 18
LEGEND_LETTERS, INNER_LEGEND_LETTERS = 44, 22


def narrowed(original: Figure) -> Figure:
    """A copy of a figure from `plotting.figure`, which pyplot must no longer hold."""
    canvas = copy.deepcopy(original)
    panels: dict[Any, list[Any]] = {}  # Twin axes share a place.
    for axes in canvas.axes:
        if (place := axes.get_subplotspec()) is None:  # A colour bar follows its panels.
            axes.set_ylabel(_wrapped(axes.get_ylabel(), LABEL_LETTERS))
        elif axes.axison or axes.has_data() or axes.texts or axes.get_legend():
            panels.setdefault(place, []).append(axes)
        else:
            axes.remove()
    rows = next(iter(panels)).get_gridspec().nrows if panels else 1
    column_titles: dict[int, str] = {}
    for place, (axes, *_) in panels.items():
        # A title above one of several columns names the panels below it too.
        above = column_titles.setdefault(place.colspan.start, axes.get_title())
        if above and not axes.get_title() and place.get_gridspec().ncols > 1:
            axes.set_title(above)
    grid = canvas.add_gridspec(max(len(panels), 1), 1)
    heights = []
    for index, twins in enumerate(panels.values()):
        heights.append(_height(twins[0], canvas.get_figheight() / rows))
        for axes in twins:
            axes.set_subplotspec(grid[index])
            _fit_text(axes)
    grid.set_height_ratios(heights or [1])
    for text in canvas.texts:
        text.set_text(_wrapped(text.get_text(), TITLE_LETTERS))
    canvas.set_size_inches(WIDTH, max(sum(heights), LOWEST_PANEL) + _move_legends(canvas))
    canvas.set_layout_engine("constrained", h_pad=0.08)
    canvas.draw_without_rendering()
    for axes, *_ in panels.values():
        _turn_crowded_ticks(axes)
    return canvas


def _height(axes: Any, before: float) -> float:
    """Of a panel with its labels, in inches."""
    if axes.get_aspect() != "auto" and axes.name != "3d":
        return float(min(axes.get_data_ratio(), 1.3) * (WIDTH - 0.9) + 0.8)
    named_rows = isinstance(axes.yaxis.get_major_locator(), FixedLocator)
    return max(before if named_rows else min(before, 3.2), LOWEST_PANEL)


def _fit_text(axes: Any) -> None:
    for side in ("left", "center", "right"):
        if title := axes.get_title(side):
            axes.set_title(_wrapped(title, TITLE_LETTERS), loc=side, fontsize=10.5)
    for axis, shared, side in (
        (axes.xaxis, axes.get_shared_x_axes(), "labelbottom"),
        (axes.yaxis, axes.get_shared_y_axes(), "labelleft"),
    ):
        # Panels that shared an axis no longer stand side by side, so each needs its own labels.
        if axis.get_visible() and len(siblings := shared.get_siblings(axes)) > 1:
            axes.tick_params(**{side: True})
            labels = (getattr(each, f"get_{axis.axis_name}label")() for each in (axes, *siblings))
            axis.label.set(text=next(filter(None, labels), ""), visible=True)
        axis.label.set_text(_wrapped(axis.label.get_text(), LABEL_LETTERS))
    names = [label.get_text() for label in axes.get_yticklabels()]
    if (wrapped := [name if "$" in name else _wrapped(name, TICK_LETTERS) for name in names]) != names:
        axes.set_yticks(axes.get_yticks(), wrapped, fontsize=9)
    if (legend := axes.get_legend()) is not None:
        for text in legend.get_texts():
            text.set(text=_wrapped(text.get_text(), INNER_LEGEND_LETTERS), fontsize=9)


def _move_legends(canvas: Figure) -> float:
    """Put the figure's legends below the panels, as one. Returns its height in inches."""
    legends, canvas.legends = canvas.legends, []
    handles: list[Any] = [handle for legend in legends for handle in legend.legend_handles]
    labels = [_wrapped(text.get_text(), LEGEND_LETTERS) for legend in legends for text in legend.get_texts()]
    if not labels:
        return 0.0
    columns = max(1, min(LEGEND_LETTERS // (max(map(len, labels)) + 6), len(labels)))
    title = legends[0].get_title().get_text() or None
    canvas.legend(
        handles, labels, loc="outside lower center", ncols=columns, title=title, fontsize=9, frameon=False
    )
    return LEGEND_ROW * (sum(label.count("\n") + 1 for label in labels) / columns + bool(title))


def _turn_crowded_ticks(axes: Any) -> None:
    margin = TICK_GAP / 2 * axes.figure.dpi
    boxes = [label.get_window_extent().padded(margin) for label in axes.get_xticklabels() if label.get_text()]
    if axes.name != "3d" and any(left.overlaps(right) for left, right in itertools.pairwise(boxes)):
        axes.tick_params(axis="x", labelrotation=90, labelsize=9)


def _wrapped(text: str, letters: int) -> str:
    if "$" in text.replace(r"\$", ""):  # Mathematics cannot be broken across lines.
        return text
    return "\n".join(textwrap.fill(line, letters, break_long_words=False) for line in text.split("\n"))
