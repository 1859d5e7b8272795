"""The one look of every figure. Matplotlib is imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#666666",
)  # fmt: skip


@contextmanager
def figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] | None = None, **subplots: Any
) -> Iterator[tuple["Figure", Any]]:
    """Yield a styled figure and its axes, as `pyplot.subplots` gives them. Draw inside the block."""
    import matplotlib
    from matplotlib import pyplot

    style: Any = {
        "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 11,
        "legend.frameon": False,
    }
    with pyplot.rc_context(style):
        size = size or (7.0 if columns == 1 else 4.4 * columns, 3.6 * rows)
        canvas, axes = pyplot.subplots(rows, columns, figsize=size, layout="constrained", **subplots)
        yield canvas, axes
    if "inline" in pyplot.get_backend():
        # A notebook would show a figure that is both open and returned twice.
        pyplot.close(canvas)


def literal(text: object) -> str:
    """Users' text for a label, which Matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")
