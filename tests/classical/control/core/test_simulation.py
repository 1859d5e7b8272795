"""The integrator, against closed forms."""

import dataclasses

import numpy as np
import pytest
import torch

from classical.control import Problem, examples, simulate
from classical.control.core.rollout import two_point_increments
from classical.control.core.system import System


def test_simulated_costs_match_the_closed_form_with_and_without_noise():
    problem = dataclasses.replace(examples.scalar(), sigma=0.5)
    noisy = simulate(problem, examples.scalar_control, paths=4000, seed=0).cost
    assert abs(noisy.mean - (1.58113883 * 0.81 + 25 * 0.08272152)) < 1.5 * noisy.margin < 0.05
    quiet = simulate(problem, examples.scalar_control, paths=1, noise=False)
    assert quiet.costs[0] == pytest.approx(1.58113883 * 0.81, rel=1e-3)
    assert quiet.states[0, :, 0] == pytest.approx(0.9 * np.exp(-np.sqrt(10) * quiet.times), abs=1e-3)


def test_the_excess_of_a_poor_controller_is_its_extra_cost():
    problem = examples.scalar()
    paths = simulate(problem, lambda x, t: -x, paths=1, noise=False, optimal=examples.scalar_control)
    assert paths.excess.mean == pytest.approx(paths.costs[0] - 1.58113883 * 0.81, rel=2e-3)


def test_a_held_controller_is_asked_once_a_period_and_limits_bind():
    asked = []

    def controller(x, t):
        asked.append(t)
        return -10 * x

    problem = dataclasses.replace(examples.scalar(), control_limits=[(-0.1, 0.1)])
    paths = simulate(problem, controller, paths=1, noise=False, hold=0.3)
    assert asked == pytest.approx(np.arange(17) * 0.3)
    assert paths.states[0, -1, 0] == pytest.approx(0.9 - 0.5)


def test_noise_that_depends_on_the_state_is_itos():
    # For dx = −x dt + 0.6x dW, E x² decays at the rate 2 − 0.36. Stratonovich's would be 2 − 0.72.
    problem = Problem(
        drift=lambda x, t: -x, running_cost=lambda x, t: 0 * t, terminal_cost=lambda x: x[:, 0] ** 2,
        B=lambda x, t: 2 * x[:, :, None], sigma=lambda x, t: np.full((len(x), 1, 1), 0.3),
        R=1, horizon=1, box=[(0, 2)], start=[1], arrays="numpy",
    )  # fmt: skip
    cost = simulate(problem, lambda x, t: 0 * x, paths=20_000, seed=0).cost
    assert abs(cost.mean - np.exp(-1.64)) < 1.5 * cost.margin < 0.01


def test_an_input_matrix_that_changes_with_time_is_integrated():
    problem = dataclasses.replace(examples.scalar(), B=lambda x, t: t.cos()[:, None, None])
    paths = simulate(problem, lambda x, t: np.ones_like(x), paths=1, noise=False)
    assert paths.states[0, :, 0] == pytest.approx(0.9 + np.sin(paths.times), abs=1e-3)


def test_two_point_increments_have_the_variance_of_each_step_between_midpoints():
    times = torch.tensor([0, 0.1, 0.4, 1.0], dtype=torch.float64)[:, None].expand(-1, 4000)
    noise = two_point_increments(System(examples.scalar()), times, np.random.default_rng(0)).flatten(0, 1)
    merged = torch.cat([noise[:1], noise[1:-1:2] + noise[2::2], noise[-1:]])[..., 0].numpy()
    assert merged**2 == pytest.approx(np.outer([0.05, 0.2, 0.45, 0.3], np.ones(4000)))
    assert np.corrcoef(merged) == pytest.approx(np.eye(4), abs=0.05)
