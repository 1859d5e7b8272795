"""Tables of splines, against smooth functions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.control.core.table import Table


@given(seed=st.integers(0, 2**32), states=st.integers(1, 2))
def test_a_table_gives_a_smooth_function_and_its_gradient(seed, states):
    rng = np.random.default_rng(seed)
    widths = 10 ** rng.uniform(-3, 3, states)
    waves, phase = rng.uniform(-2, 2, states) / widths, rng.uniform(0, 6)
    nodes = np.stack(np.meshgrid(*np.outer(widths, np.linspace(1, 2, 25)), indexing="ij"), -1)
    times = np.array([0.0, 1, 4])
    values = np.multiply.outer(times, np.sin(nodes @ waves + phase))
    table = Table.through(values, times, np.outer(widths, np.linspace(1, 2, 25)), np.zeros(states))
    x, t = widths * rng.uniform(1.3, 1.7, (6, states)), rng.uniform(0, 4, 6)
    assert table.value(x, t) == pytest.approx(t * np.sin(x @ waves + phase), abs=2e-3)
    slopes = np.outer(t * np.cos(x @ waves + phase), waves * widths)
    assert table.gradient(x, t) * widths == pytest.approx(slopes, abs=2e-3)
    assert table.gradient(x[0], t[0]) == pytest.approx(table.gradient(x, t)[0])


def test_a_table_closes_around_an_angle_and_keeps_its_edge_beyond_other_ends():
    values = np.sin(np.radians(np.arange(0, 360, 10)) + 1)[:, None] + np.linspace(-1, 1, 36)
    axes, periods = np.array([np.arange(0, 360, 10), np.linspace(-1, 1, 36)]), np.array([360.0, 0])
    table = Table.through(np.array([values, values]), np.array([0.0, 1]), axes, periods)
    x = np.array([[-721.0, 5], [0, 1e9], [359.5, -3], [1e4, -1]])
    turned = np.radians(x[:, 0]) + 1
    assert table.value(x, 0.0) == pytest.approx(np.sin(turned) + np.sign(x[:, 1]), abs=1e-5)
    assert table.gradient(x, 0.0) == pytest.approx(np.c_[np.radians(np.cos(turned)), np.ones(4)], abs=1e-5)


@given(seed=st.integers(0, 2**32))
def test_uneven_nodes_give_a_smooth_function_and_its_gradient(seed):
    rng = np.random.default_rng(seed)
    axes = np.sinh(np.linspace(-1, 1, 61) * rng.uniform(1, 2, (2, 1)))
    waves, x = rng.uniform(-1, 1, 2), rng.uniform(-0.8, 0.8, (6, 2))
    values = np.sin(np.stack(np.meshgrid(*axes, indexing="ij"), -1) @ waves)
    table = Table.through(np.array([values, values]), np.array([0.0, 1]), axes, np.zeros(2))
    assert table.value(x, 0.5) == pytest.approx(np.sin(x @ waves), abs=1e-4)
    assert table.gradient(x, 0.5) == pytest.approx(np.outer(np.cos(x @ waves), waves), abs=2e-3)
    assert table.gradient(x[0], 0.5) == pytest.approx(table.gradient(x, 0.5)[0])


def test_a_table_does_not_ripple_beside_a_jump():
    nodes, x = np.linspace(0, 1, 41), np.linspace(0, 1, 400)[:, None]
    values = nodes + 1000 * (nodes > 0.51)
    table = Table.through(np.array([values, values]), np.array([0.0, 1]), nodes[None], np.zeros(1))
    assert table.gradient(x, 0.0).min() == pytest.approx(1)
