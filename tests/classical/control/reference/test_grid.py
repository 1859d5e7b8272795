"""The HJB equation on a grid, against closed forms and reference values."""

import dataclasses

import numpy as np
import pytest

from classical.control import Problem, examples, linear, simulate, solve_on_grid
from classical.errors import InputError, RunError


def test_the_grid_matches_a_closed_form_and_reference_values():
    choice, x = solve_on_grid(examples.delayed_choice(), [(-6, 6)], nodes=241), np.array([[0.0], [0.8]])
    assert choice.value(x, 0) == pytest.approx(examples.delayed_choice_value(x, 0), rel=1e-3)
    assert choice(x, 1.5) == pytest.approx(examples.delayed_choice_control(x, 1.5), abs=2e-3)
    assert solve_on_grid(examples.double_well(), [(-3, 3)]).value([[-1]], 0) == pytest.approx(
        2.2427, rel=1e-3
    )


def test_correlated_noise_gives_the_riccati_value():
    sigma = [[0.5, 0.2, 0.1], [0.3, -0.4, 0]]
    plant = linear.LinearProblem(A=[[0, 1], [-1, 0]], B=np.eye(2), Q=1, R=1, Qf=0.5, sigma=sigma, horizon=1)
    grid, exact = (
        solve_on_grid(plant.as_problem([(-1, 1)] * 2), [(-4, 4)] * 2, nodes=41),
        linear.riccati(plant),
    )
    x = np.array([[0.0, 0], [1, -0.5], [0.3, 0.9]])
    for t in (0.0, 0.6):
        assert grid.value(x, t) == pytest.approx(exact.value(x, t), rel=5e-5)


def test_b_and_sigma_may_depend_on_time_and_state():
    # With B = 2 and σ = x/4, J = p(t)x², and −p′ = 5 + p/4 − 8p² settles where that is zero.
    problem = dataclasses.replace(
        examples.scalar(), B=lambda x, t: 2 + 0 * x[:, :, None], sigma=lambda x, t: x[:, :, None] / 4
    )
    grid, p = solve_on_grid(problem, [(-3, 3)], nodes=41), np.roots([-8, 0.25, 5]).max()
    assert (grid.value([0.5], 0), *grid([0.5], 0)) == pytest.approx([p / 4, -2 * p], rel=1e-4)


def test_paths_that_no_control_can_keep_on_the_grid_do_not_spoil_it():
    # Fishing can only lower both populations, which circle out of the grid and back.
    problem = Problem(
        drift=lambda x, t: x * (x[:, ::-1] - 1) * [-1, 1], B=lambda x, t: (-x * [0.4, 0.2])[:, :, None],
        running_cost=lambda x, t: ((x - 1) ** 2).sum(1), terminal_cost=lambda x: 0 * x[:, 0],
        sigma=0.1, R=0.05, horizon=12, box=[(0.3, 2)] * 2, control_limits=[(0, 1)], start=[0.5, 0.7],
        arrays="numpy",
    )  # fmt: skip
    grid = solve_on_grid(problem, [(0, 2.4)] * 2, nodes=51)
    assert grid.value(problem.start, 0) == pytest.approx(simulate(problem, grid, seed=0).cost.mean, rel=0.03)


def test_a_valley_too_narrow_for_the_grid_is_refused(mountain_car):
    with pytest.raises(RunError, match="too coarse"):
        solve_on_grid(mountain_car, [(-2, 2.8), (-3, 3)])


@pytest.mark.parametrize("start", [[450, -20], None])
def test_a_goal_far_finer_than_a_cell_is_refused(start):
    lander = Problem(
        drift=lambda x, t: np.c_[x[:, 1], 0 * t - 1.62], running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: 10 * x[:, 0] ** 2 + 50 * x[:, 1] ** 2, B=[[0], [1]], sigma=0.1, R=2,
        horizon=30, box=[(200, 600), (-30, -5)], control_limits=[(0, 4)], start=start, arrays="numpy",
    )  # fmt: skip
    with pytest.raises(RunError, match="too coarse"):
        solve_on_grid(lander, [(-100, 800), (-50, 15)])


def test_a_region_that_paths_must_leave_is_refused():
    # Its edge would stop the drift for free.
    problem = dataclasses.replace(examples.scalar(), drift=lambda x, t: 0 * x + 3, control_limits=[(-2, 2)])
    with pytest.raises(RunError, match="paths leave it"):
        solve_on_grid(problem, [(-1, 1)])


def test_a_start_on_a_ridge_or_at_rest_without_noise_is_no_reason_to_refuse():
    choice = solve_on_grid(dataclasses.replace(examples.delayed_choice(), sigma=0), [(-3, 3)])
    # A straight line to the nearer target costs (1 − |x|)² / (2 · 2.04).
    assert choice.value([[0.5], [-2]], 0) == pytest.approx([0.25 / 4.08, 1 / 4.08], rel=0.01)
    rest = solve_on_grid(dataclasses.replace(examples.scalar(), sigma=0, start=[0]), [(-2, 2)])
    assert rest.value([[0], [1]], 0) == pytest.approx([0, 2.5**0.5], abs=1e-3)


@pytest.mark.parametrize("region", [[(1, -1)], [(1, 1)], [(0, 1)] * 2])
def test_a_region_that_is_reversed_empty_or_of_another_size_is_refused(region):
    with pytest.raises(InputError, match="low < high"):
        solve_on_grid(examples.scalar(), region)
