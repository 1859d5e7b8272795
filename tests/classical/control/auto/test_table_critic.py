"""Problems of one or two states, against finer grids, reference values and quadrature."""

import dataclasses

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp, trapezoid

from classical.control import Policy, Problem, examples, linear, solve, solve_on_grid
from classical.control.auto import tables, training
from classical.errors import InputError
from qagents.benchmarks.suites._robots import ROBOTS


@pytest.fixture(scope="module")
def pendulum():
    return solve(examples.pendulum(), seed=0)


def test_the_pendulum_matches_the_grid_across_its_ridges_at_all_times(pendulum):
    grid = solve_on_grid(examples.pendulum(), [(-np.pi, np.pi), (-8, 8)], nodes=131)
    assert grid.value([[np.pi, 0]], 0)[0] == pytest.approx(26.125, rel=1e-3)
    x = np.random.default_rng(0).uniform([-np.pi, -5], [np.pi, 5], (1000, 2))
    for t in (0.0, 1.2, 2.5, 3.5, 4.4):
        assert pendulum.value(x, t) == pytest.approx(grid.value(x, t), rel=0.02)
    assert pendulum.simulate(paths=200, optimal=grid, seed=1).excess.mean < 5e-4 * 26.125


def test_a_start_at_rest_on_a_sharp_ridge_is_left_at_once():
    problem = dataclasses.replace(examples.pendulum(), sigma=0.3)
    policy = solve(problem, seed=0)
    # A grid of 201 nodes gives 19.59. A spike on the ridge costs 4% more, in the value and on the paths.
    assert policy.value(problem.start, 0) == pytest.approx(policy.cost.mean, rel=0.005)
    assert policy.cost.mean == pytest.approx(19.59, rel=0.003)
    # Upright and at rest, J is the noise's cost in the Riccati equation of the linearised problem.
    upright = linear.LinearProblem(
        A=[[0, 1], [4, -0.1]], B=[[0], [1]], Q=[2, 0.1], R=1, Qf=[5, 1], sigma=0.3, horizon=5
    )
    for t in (0.0, 4.0):
        assert policy.value([0, 0], t) == pytest.approx(linear.riccati(upright).value([0, 0], t), rel=0.02)


def test_a_table_survives_saving_and_a_damaged_one_is_refused(pendulum, tmp_path):
    held = pendulum.held(0.05)
    held.save(tmp_path)
    loaded, x = Policy.load(tmp_path), np.array([[3.0, 0.2], [-40, 9]])
    assert np.array_equal(loaded(x, 1.0), held(x, 1.0))
    assert np.array_equal(loaded.value(x, 1.0), held.value(x, 1.0))
    assert loaded(x[:1], [1.0]) == pytest.approx(held(x, 1.0)[:1])
    assert loaded(x[:0], 1.0).shape == (0, 1)
    with np.load(tmp_path / "policy.npz") as file:
        whole = dict(file)
    holed = whole["table.coefficients"].copy()
    holed[5, 5, 5] = np.nan
    for changes in (
        *(
            {"table.coefficients": table}
            for table in (
                whole["table.coefficients"][1:],
                whole["table.coefficients"][:, :3, :3],
                holed,
                None,
            )
        ),
        {"table.times": whole["table.times"] / 2},
        {"table.axes": whole["table.axes"][:1]},
        {"table.axes": whole["table.axes"][:, ::-1]},
        {"table.bounds": whole["table.bounds"][:, ::-1]},
    ):
        arrays = {key: array for key, array in (whole | changes).items() if array is not None}
        np.savez(tmp_path / "policy.npz", **arrays)
        with pytest.raises(InputError, match="damaged"):
            Policy.load(tmp_path)


def test_a_pole_beside_the_box_does_not_spoil_the_values():
    def chemostat(x, t):
        growth = 0.5 * x[:, 0] * x[:, 1] / (0.2 + x[:, 1])
        return torch.stack([growth - x[:, 0] / 4, (2 - x[:, 1]) / 4 - 2 * growth], 1)

    def cost(x, t=None):
        return 5 * (x[:, 0] - 1.2) ** 2 + 0.1

    problem = Problem(
        drift=chemostat, running_cost=cost, terminal_cost=cost, B=[[0], [1]], sigma=0.02, R=2, horizon=10,
        box=[(0.2, 1.6), (0.05, 2)], control_limits=[(0, 1)],
    )  # fmt: skip
    policy, grid = solve(problem, seed=0), solve_on_grid(problem, [(0.05, 2), (-0.03, 3.2)], nodes=81)
    x = np.random.default_rng(0).uniform(*problem.box.T, (500, 2))
    for t in (0.0, 9.0):
        assert policy.value(x, t) == pytest.approx(grid.value(x, t), rel=0.01)


@pytest.mark.parametrize(
    ("cost", "tolerance"),
    [
        (lambda x: 2 * (1 - (-((x[:, 0] - 1) ** 2) / 0.05).exp()), 0.01),
        (lambda x: 2.0 * ((x[:, 0] - 1).abs() > 0.5), 0.03),
    ],
)
@pytest.mark.usefixtures("brief_networks")
def test_a_goal_on_flat_ground_is_found(cost, tolerance):
    problem = Problem(
        drift=lambda x, t: 0 * x, running_cost=lambda x, t: 0 * t, terminal_cost=cost,
        B=[[1]], sigma=0.6, R=1, horizon=1, box=[(-2, 3)], start=[0],
    )  # fmt: skip
    # With no drift, J is −λ·log E exp(−φ/λ) over free paths.
    ends = np.linspace(-4, 4, 8001)
    density = np.exp(-(ends**2) / 0.72) / np.sqrt(0.72 * np.pi)
    least = -0.36 * np.log(
        trapezoid(density * np.exp(-cost(torch.tensor(ends[:, None])).numpy() / 0.36), ends)
    )
    policy = solve(problem, seed=0)
    assert policy.cost.mean == pytest.approx(least, abs=policy.cost.margin + tolerance * least)
    assert policy.value([0.0], 0.0) == pytest.approx(least, rel=tolerance)


def test_a_saturated_input_under_little_noise_gets_right_values_and_reaches_its_goal(
    mountain_car, monkeypatch
):
    brief = dataclasses.replace(training.SETTINGS, actor_efforts=(0.1,), late_efforts=(0.1,))
    monkeypatch.setattr(training, "SETTINGS", brief)
    policy = solve(mountain_car, seed=4)
    assert 3.39 < policy.cost.mean < 1.06 * 3.39
    x = np.random.default_rng(0).uniform([-0.8, -1.5], [0.4, 1.5], (9, 2))
    runs = [policy.simulate(start, paths=16, seed=1) for start in x]
    errors = policy.value(x, 0) / [np.median(run.costs) for run in runs] - 1
    assert np.median(abs(errors)) < 0.02
    assert all(np.median(run.states[:, -1, 0]) == pytest.approx(0.52, abs=0.1) for run in runs)
    # From here the car overshoots the hill, and none of this seed's random test states does.
    assert policy.simulate([0.14, 1.82], paths=4, seed=1).cost.mean < 10


def test_a_start_on_a_ridge_without_noise_keeps_its_plan_and_the_box_its_table():
    policy = solve(dataclasses.replace(examples.pendulum(), sigma=0), seed=0)
    # The best plan costs 18.89. A table alone hesitates, and loses 1%. A network's values are 8% off.
    assert policy.simulate(paths=1).costs[0] == pytest.approx(18.89, rel=0.002)
    x = np.random.default_rng(0).uniform([-np.pi, -5], [np.pi, 5], (100, 2))
    assert np.quantile(abs(policy.value(x, 0) / policy.simulate(x).costs - 1), 0.9) < 0.01
    both = np.array([[np.pi, 0], [1, 2]])
    assert policy(both - [4 * np.pi, 0], [0.0, 1.0]) == pytest.approx(
        np.array([policy(both[0], 0.0), policy(both[1], 1.0)])
    )


@pytest.mark.usefixtures("brief_networks")
def test_noise_that_grows_with_the_state_is_followed_far_past_the_box():
    problem = Problem(
        drift=lambda x, t: x / 2, B=[[1]], sigma=lambda x, t: 0.8 * x[:, :, None], R=2, horizon=2,
        running_cost=lambda x, t: x[:, 0] ** 2, terminal_cost=lambda x: x[:, 0] ** 2, box=[(-2, 2)],
    )  # fmt: skip
    # J = px², where p grows by 1 + 1.64p − p² backwards in time, and u = −px.
    p = solve_ivp(lambda _, p: 1 + 1.64 * p - p * p, (0, 2), [1], rtol=1e-8).y[0, -1]
    policy, x = solve(problem, seed=1), np.array([[-2.0], [1], [2]])
    assert policy(x, 0) == pytest.approx(-p * x, rel=0.02)
    assert policy.value(x, 0) == pytest.approx(p * x[:, 0] ** 2, rel=0.01)


@pytest.mark.usefixtures("brief_networks")
def test_a_reactor_that_ignites_from_part_of_its_box_gets_right_values_there(
    reactor, stiff_cost, monkeypatch
):
    monkeypatch.setattr(tables, "SETTINGS", dataclasses.replace(tables.SETTINGS, table_nodes=((), (41, 121))))
    policy = solve(reactor, seed=0)
    x = np.array([reactor.start, [0.9, 355], [0.7, 354], [0.8, 330], [0.35, 325]])
    costs = [stiff_cost(reactor, policy, start) for start in x]
    assert policy.cost.mean == pytest.approx(costs[0], rel=0.01)
    assert policy.value(x, 0) == pytest.approx(costs, rel=0.03)
    assert policy.simulate(hold=0.05, seed=0).cost.mean == pytest.approx(costs[0], rel=0.02)


def test_inside_a_steep_barrier_values_and_costs_are_the_closed_forms():
    wall, x = ROBOTS["wall"], np.linspace(1, 2, 6)[:, None]
    policy, least = solve(wall.problem(), seed=0), [wall.least_cost(start) for start in x]
    assert least[-1] > 1e7
    assert policy.value(x, 0) == pytest.approx(least, rel=0.02)
    assert policy.simulate(x, noise=False).costs == pytest.approx(least, rel=0.025)
