"""Figures laid out again for a phone."""

import itertools

import numpy as np
import pytest
from matplotlib import pyplot

import qagents
from classical import plotting
from qagents.runs.narrow import WIDTH, narrowed


def test_panels_are_stacked_with_all_their_text_inside_and_the_original_is_untouched():
    with plotting.figure(2, 2, sharey=True) as (canvas, grid):
        grid[0, 0].plot([0, 1], label="a label that is a good deal too long to fit beside the panels")
        grid[0, 0].set(title="A title that is much wider than the screen of any phone", ylabel="height")
        grid[0, 1].bar([f"name {number}" for number in range(9)], 1)
        canvas.colorbar(grid[1, 0].pcolormesh(np.eye(2)), label="shade")
        grid[1, 1].set_axis_off()
        canvas.legend(loc="outside right upper")
    pyplot.close(canvas)
    narrow = narrowed(canvas)
    narrow.draw_without_rendering()
    panels = narrow.axes[:3]
    assert all(upper.bbox.y0 > lower.bbox.y1 for upper, lower in itertools.pairwise(panels))
    assert [panel.get_ylabel() for panel in panels] == ["height"] * 3
    ticks = [label.get_window_extent() for label in panels[1].get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in itertools.pairwise(ticks))
    inked = narrow.get_tightbbox()
    assert 0 <= inked.x0 < inked.x1 <= WIDTH
    assert (canvas.get_figwidth(), len(canvas.axes), grid[0, 1].get_ylabel()) == (8.8, 5, "")


@pytest.mark.parametrize("agents", [3, 4])
def test_the_assignments_of_choose_stand_apart(agents):
    canvas = qagents.choose([[0.4] * agents] * agents, backend="exact", seed=0).plot()
    pyplot.close(canvas)
    narrow = narrowed(canvas)
    narrow.draw_without_rendering()
    ticks = [label.get_window_extent() for label in narrow.axes[0].get_xticklabels()]
    assert len(ticks) >= 6
    assert min(right.x0 - left.x1 for left, right in itertools.pairwise(ticks)) > 0.03 * narrow.dpi
