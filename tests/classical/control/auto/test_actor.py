"""The actor, against IPOPT's optima from the box."""

import dataclasses

import numpy as np
import pytest
import torch

from classical.control import Policy, linear, simulate, solve
from classical.control.auto import network_trainer, training
from classical.control.auto.actor import LateActor, NeuralActor
from qagents.benchmarks.suites._endings import DOCKING, LANDER
from qagents.benchmarks.suites._ipopt import least_costs
from qagents.benchmarks.suites.applications import measure_box


def solved_without_a_critic(problem, efforts):
    """The actor follows the quadratic critic at once, which saves the time of tables and networks."""
    with pytest.MonkeyPatch.context() as patch, torch.device("meta"):
        settings = dataclasses.replace(training.SETTINGS, actor_efforts=efforts, gradient_tail=1)
        patch.setattr(training, "SETTINGS", settings)
        patch.setattr(training, "_tabulate", lambda _: True)
        return solve(problem, seed=0)


@pytest.fixture(scope="module")
def ferry():
    return solved_without_a_critic(DOCKING.problem(), training.SETTINGS.actor_efforts)


def test_a_ferry_docks_from_all_over_its_box(ferry):
    x = np.vstack([[-102, 3.4], [-117, 5.4], [-112, 2.7], [-147, 0.9], DOCKING.random_states(8)])
    least = least_costs(DOCKING, x, 1)
    over = simulate(ferry.problem, ferry, x, noise=False).costs / least - 1
    assert over[:4].max() < 0.1  # The first three brake at the limit to the end, and the fourth is too far.
    assert np.median(over) < 0.01
    assert least[3] > 1000 * np.median(least)
    assert ferry.value(x[:4], 0) == pytest.approx(least[:4], rel=0.25)
    assert ferry.gap.mean < 0.005


def test_an_actor_is_saved_whole_and_treats_one_state_as_a_row(ferry, tmp_path):
    ferry.save(tmp_path)
    loaded, x, t = Policy.load(tmp_path), DOCKING.random_states(9), np.linspace(0, 30, 9)
    assert np.array_equal(loaded(x, t), ferry(x, t))
    assert np.array_equal(loaded.value(x, t), ferry.value(x, t))
    assert np.array(list(map(loaded, x, t))) == pytest.approx(ferry(x, t))
    assert np.array(list(map(loaded.value, x, t))) == pytest.approx(ferry.value(x, t))


def test_a_hold_corrects_the_actor_and_not_its_critic(ferry):
    x = [[-102, 3.4], [-117, 5.4]]
    assert ferry.held(0.05).simulate(x, noise=False).costs == pytest.approx([1.718, 1.984], rel=0.1)


def test_the_gap_of_an_actor_counts_its_own_errors(ferry):
    weak = dataclasses.replace(ferry.critic, units=ferry.critic.units * [1, 0.8])
    cost = simulate(ferry.problem, worse := dataclasses.replace(ferry, critic=weak), seed=1).cost
    lost = cost.mean - ferry.cost.mean
    assert lost > 0.005 * ferry.cost.mean
    assert lost / 2 < dataclasses.replace(worse, cost=cost).evaluated(seed=1).excess.mean < 2 * lost


def test_the_policy_gradient_mends_an_actor_that_brakes_too_weakly(ferry, monkeypatch):
    weak = dataclasses.replace(ferry.critic, units=ferry.critic.units * [1, 0.7])
    brief = dataclasses.replace(training.SETTINGS, gradient_iterations=(4, np.inf))
    monkeypatch.setattr(network_trainer, "SETTINGS", brief)
    monkeypatch.setattr(training, "_tabulate", lambda _: True)
    monkeypatch.setattr(training, "quadratic_critic", lambda *_: weak)
    monkeypatch.setattr(training, "SETTINGS", dataclasses.replace(training.SETTINGS, tail=(0.1, 1)))
    with torch.device("meta"):
        mended = solve(ferry.problem, seed=0)
    x, laws = DOCKING.random_states(100), (ferry, dataclasses.replace(ferry, critic=weak), mended)
    good, before, after = (np.log(simulate(ferry.problem, law, x, noise=False).costs).mean() for law in laws)
    assert before - good > 0.1
    assert after - good < (before - good) / 3


def test_an_actor_shares_the_work_between_coupled_inputs_as_the_limits_allow():
    # With one input at its limit, the other's best value is not its free one clipped.
    plant = linear.LinearProblem(A=0, B=[[1, 1]], Q=0, Qf=500, R=[[1, 0.8], [0.8, 2]], horizon=1, sigma=1e-3)
    problem = plant.as_problem([(-2, 2)], control_limits=[(-0.5, 0.5), (-np.inf, np.inf)], start=[0.2])
    policy = solved_without_a_critic(problem, (0.6,))
    assert isinstance(policy.critic, NeuralActor)
    assert policy([[1.5], [-1.0]], 0.0) == pytest.approx(np.array([[-0.5, -1], [0.5, 0.5]]), abs=0.03)


@pytest.fixture(scope="module")
def lander():
    """The late actor follows the quadratic critic at once, which knows nothing of the limit on thrust."""
    with pytest.MonkeyPatch.context() as patch, torch.device("meta"):
        patch.setattr(training, "SETTINGS", dataclasses.replace(training.SETTINGS, tail=(0.1, 1)))
        patch.setattr(training, "_train_network", lambda *_: None)
        return solve(LANDER.problem(), seed=0)


def test_late_and_far_from_the_goal_values_and_controls_are_right(lander):
    x = LANDER.random_states(50)
    assert np.median(abs(lander.value(x, 8) / (200 * (x[:, :2] ** 2).sum(1)) - 1)) < 0.03
    over, value_error = (each.value for each in measure_box(LANDER, lander, 0.9, 8))
    assert abs(over) < 0.5
    assert value_error < 3
    assert max(each.value for each in measure_box(LANDER, lander.after(1), 0.9, 8)) > 50


@pytest.mark.parametrize("constant", [0, 1e6])
def test_wrong_late_values_are_seen_whatever_constant_the_running_cost_has(monkeypatch, constant):
    asked = []
    monkeypatch.setattr(training, "_train_network", lambda *_: None)
    monkeypatch.setattr(training.NetworkTrainer, "act", lambda *_, is_late: asked.append(is_late) or [])
    solve(dataclasses.replace(LANDER.problem(), running_cost=lambda x, t: constant + 0 * t), seed=0)
    assert True in asked


def test_a_late_actor_leaves_the_paths_from_the_start_to_the_critic(lander):
    assert isinstance(lander.critic, LateActor)
    with_it, without = (simulate(lander.problem, law, paths=20, seed=1) for law in (lander, lander.after(1)))
    assert np.array_equal(with_it.controls, without.controls)
    x, t = LANDER.random_states(9), np.linspace(0, 8, 9)
    assert np.array(list(map(lander, x, t))) == pytest.approx(lander(x, t))
    assert np.array(list(map(lander.value, x, t))) == pytest.approx(lander.value(x, t))
