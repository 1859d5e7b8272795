"""A problem in other units of time and length has the same paths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qagents

UNITS = st.floats(-6, 6).map(lambda exponent: 10**exponent)


@pytest.mark.parametrize(
    ("method", "agents", "count", "options"),
    [
        *((method, 4, 4, {}) for method in ("auto", "fictitious", "approach1", "approach2", "posterior")),
        ("approach1", 4, 4, {"gain_offset": 0.5}),
        ("hungarian", 6, 4, {"max_speed": 1.2}),
        ("auto", 80, 80, {"dt": 0.04}),
    ],
)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.integers(0, 100), UNITS, UNITS)
def test_other_units_give_the_same_paths(method, agents, count, options, seed, second, metre):
    points = np.random.default_rng(seed).uniform(0, 8, (agents + count, 2))

    def run(second, metre):
        units = {"gain_offset": second, "dt": second, "max_speed": metre / second}
        return qagents.assign(
            metre * points[:agents],
            metre * points[agents:],
            method=method,
            runs=1,
            horizon=10 * second,
            variance=0.1 * metre**2 / second,
            backend="exact",
            seed=seed,
            **{name: value * units[name] for name, value in options.items()},
        )

    paper, other = run(1, 1), run(second, metre)
    np.testing.assert_allclose(other.paths / metre, paper.paths, atol=1e-5)
    assert other.costs * second / metre**2 == pytest.approx(paper.costs, rel=1e-5)
    assert other.distinct == paper.distinct
    assert other.closest_approach / metre == pytest.approx(paper.closest_approach, abs=1e-5)
    if paper.optimum is not None:
        assert other.optimum * second / metre**2 == pytest.approx(paper.optimum)


@pytest.mark.parametrize(("second", "metre"), [(1e-3, 1e3), (3600, 0.3048)])
def test_a_live_loop_in_other_units_has_the_same_paths(second, metre):
    def ends(second, metre):
        positions, targets = metre * np.random.default_rng(0).uniform(0, 9, (2, 80, 2))
        coordinator = qagents.Coordinator(positions, targets, horizon=second, variance=metre**2 / second)
        for step in range(120):
            moved = targets + metre * np.sin(targets[::-1] / metre) * step / 100
            positions += second / 100 * coordinator.controls(positions, step * second / 100, moved)
        return positions / metre

    np.testing.assert_allclose(ends(second, metre), ends(1, 1), atol=1e-6)


@pytest.mark.parametrize("horizon", [1e-3, 0.5, 86_400])
def test_an_agent_covers_the_same_share_of_its_way_at_any_horizon(horizon):
    result = qagents.assign([[0, 0]], [[40, 0]], method="auto", runs=1, variance=0, horizon=horizon)
    assert result.worst_miss == pytest.approx(40 / 1001)
    assert result.to_json()["closest_approach"] is None
