"""WENO derivatives, against those of known functions."""

import numpy as np
import pytest

from classical.control.reference.weno import derivatives


@pytest.mark.parametrize("axis", [0, 1])
def test_smooth_functions_get_the_fifth_order_along_either_axis(axis):
    errors = []
    for nodes in (32, 64):
        cell = 2 * np.pi / nodes
        x, y = np.roll(cell * np.indices((nodes, nodes)), axis, 0)
        slope, kink, curvature = derivatives(np.sin(x + 0.3) * np.cos(y), axis, True)
        errors.append(abs((slope + kink) / cell - np.cos(x + 0.3) * np.cos(y)).mean())
        assert curvature / cell**2 == pytest.approx(-np.sin(x + 0.3) * np.cos(y), abs=1e-4)
    assert errors[0] / errors[1] > 2**4.7


@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e12])
def test_a_kink_leaves_no_ripples_and_the_ends_keep_their_slopes(unit):
    x = np.arange(-8.0, 9)
    slope, kink, _ = derivatives(unit * abs(x), 0, False) / unit
    assert slope + kink == pytest.approx(np.where(x >= 0, 1, -1), abs=1e-4)
    assert slope - kink == pytest.approx(np.where(x > 0, 1, -1), abs=1e-4)
