"""Paths that are too fast for the time steps, against a stiff solver and closed forms."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classical.control import Problem, examples, simulate
from classical.errors import RunError


def test_a_reactor_is_followed_through_its_ignition(reactor, stiff_cost):
    def thermostat(x, t):
        return (2 * (350 - x[:, 1:])).clip(-15, 15)

    starts = np.array([[0.8, 350], [0.9, 355], [0.4, 330], [0.9, 400]])
    paths = simulate(reactor, thermostat, starts, noise=False)
    assert paths.costs == pytest.approx([stiff_cost(reactor, thermostat, x) for x in starts], rel=0.01)
    assert paths.states[1, :, 1].max() > 500
    assert not simulate(reactor, thermostat, starts, optimal=thermostat, seed=0).excesses.any()


def test_a_held_controller_is_still_asked_once_a_period(reactor, stiff_cost):
    asked = []

    def coldest(x, t):
        asked.append(t)
        return np.full((len(x), 1), -15.0)

    cost = simulate(reactor, coldest, paths=1, noise=False, hold=0.5).costs[0]
    assert asked == pytest.approx([0, 0.5, 1, 1.5])
    assert cost == pytest.approx(stiff_cost(reactor, coldest, reactor.start), rel=0.01)


@settings(max_examples=8)
@given(start=st.floats(30, 1e4), unit=st.sampled_from([1e-3, 1, 1e4]))
def test_a_stiff_decay_from_far_outside_the_box_has_its_closed_form(start, unit):
    # For dx = −x³ dt, x² = 1 / (2t + 1 / x₀²).
    problem = Problem(
        drift=lambda x, t: -(x**3) / unit**2, running_cost=lambda x, t: (x[:, 0] / unit) ** 2,
        terminal_cost=lambda x: 0 * x[:, 0], B=[[unit]], sigma=0, R=1, horizon=1, box=[(-unit, unit)],
    )  # fmt: skip
    paths = simulate(problem, lambda x, t: 0 * x, [start * unit], paths=1)
    assert paths.states[0, -1, 0] / unit == pytest.approx((2 + start**-2) ** -0.5, rel=0.01)
    assert paths.costs[0] == pytest.approx(np.log1p(2 * start**2) / 2, rel=0.03)


def test_a_controller_that_switches_or_is_random_keeps_its_effort():
    problem, rng = (
        dataclasses.replace(examples.scalar(), running_cost=lambda x, t: 0 * t),
        np.random.default_rng(0),
    )
    problem = dataclasses.replace(problem, terminal_cost=lambda x: 0 * x[:, 0])
    assert simulate(problem, lambda x, t: -5 * np.sign(x), seed=0).costs == pytest.approx(25 / 2 * 5)
    random = simulate(problem, lambda x, t: 3 * rng.normal(size=x.shape), seed=0)
    assert random.cost.mean == pytest.approx(9 / 2 * 5, rel=0.03)


def test_a_path_that_escapes_in_finite_time_is_an_error():
    problem = dataclasses.replace(examples.scalar(), drift=lambda x, t: x**2)
    with pytest.raises(RunError, match="blew up"):
        simulate(problem, lambda x, t: 0 * x, paths=1, noise=False)


@pytest.mark.parametrize("stop", [(1e4, 0), (3e4, 0), (1e5, 0), (2e5, 0), (1e6, 0), (1e5, 50)])
def test_bounces_off_a_hard_stop_keep_their_energy(stop, stiff_cost):
    valve = Problem(
        drift=lambda x, t: np.c_[x[:, 1], -(x @ [100, 2]) - (x[:, 0] < 0) * (x @ stop)],
        running_cost=lambda x, t: 1e4 * x[:, 0] ** 2, terminal_cost=lambda x: 0.1 * x[:, 1] ** 2,
        B=[[0], [1]], sigma=0, R=1, horizon=0.5, box=[(-0.001, 0.02), (-0.5, 0.5)], arrays="numpy",
    )  # fmt: skip

    def idle(x, t):
        return 0 * x[:, :1]

    cost = simulate(valve, idle, [0.015, -0.4], paths=1).costs[0]
    assert cost == pytest.approx(stiff_cost(valve, idle, [0.015, -0.4]), rel=0.005)
