"""The expansion about the start's plan in another critic's place, against Riccati's solution and IPOPT."""

import dataclasses

import numpy as np
import pytest

from classical.control import Policy, linear, simulate, solve
from classical.control.auto import patches, tables, training
from classical.control.core.deadline import Deadline, OutOfTime
from qagents.benchmarks.suites._ipopt import least_costs
from qagents.benchmarks.suites._robots import ROBOTS
from qagents.benchmarks.suites._vehicles import ROCKET


def solved_with(monkeypatch, plant, weakening):
    """The critic for the whole box is the exact one, with its gradient times `weakening` of the time."""

    def train(selection):
        selection.offer([exact := selection.validation.models.critic()])
        share = weakening(exact.times)[:, None]
        weak = dataclasses.replace(exact, b=share * exact.b, P=share[..., None] * exact.P)
        selection.best = None  # The exact critic only sets the standard.
        training._offer_with_patch(selection, [weak])

    monkeypatch.setattr(training, "train", train)
    return solve(plant.as_problem([(-1, 1)] * 2, start=[0.9, 0]), seed=0)


def cart(**options):
    return linear.LinearProblem(A=[[0, 1], [0, 0]], B=[[0], [1]], R=1, horizon=2, **options)


def test_a_patch_holds_the_noisy_paths_of_the_plan(monkeypatch):
    monkeypatch.setattr(patches, "SETTINGS", dataclasses.replace(patches.SETTINGS, poor_over_box=2))
    policy = solved_with(monkeypatch, plant := cart(Q=1, Qf=1, sigma=0.1), lambda t: 0.5 + 0 * t)
    paths = policy.simulate(optimal=linear.riccati(plant), seed=1)
    assert paths.excess.mean < 1e-3 * paths.cost.mean
    assert policy([-0.9, 0], 0.0) == pytest.approx(0.5 * linear.riccati(plant)([-0.9, 0], 0.0)[0], rel=0.01)


def test_the_plan_finishes_a_precise_ending_from_all_over_the_box(monkeypatch):
    policy = solved_with(monkeypatch, plant := cart(Q=0, Qf=1e4, sigma=0.002), lambda t: 1.0 * (t < 1.85))
    x = np.random.default_rng(0).uniform(-1, 1, (30, 2))
    assert policy.simulate(x, seed=1).costs == pytest.approx(linear.riccati(plant).value(x, 0), rel=0.03)


def test_a_network_whose_later_rounds_find_no_time_is_still_patched(monkeypatch):
    def allowance(selection):
        if selection.latest:
            raise OutOfTime
        return Deadline()

    monkeypatch.setattr(training, "SETTINGS", dataclasses.replace(training.SETTINGS, efforts=(0.1, 1)))
    monkeypatch.setattr(training.Selection, "allowance", allowance)
    monkeypatch.setattr(training, "_is_good", lambda *_: True)
    policy = solve(problem := ROBOTS["dubins"].problem(), seed=0)
    x = np.vstack([problem.start, ROBOTS["dubins"].random_states(5)])
    over = simulate(problem, policy, x, noise=False).costs / least_costs(ROBOTS["dubins"], x, 8) - 1
    assert over[0] < 0.001
    assert np.median(over) < 0.5  # The plan's model alone costs several times the optimum there.


def test_a_rocket_lands_from_its_box_and_knows_where_it_cannot(monkeypatch, tmp_path):
    monkeypatch.setattr(
        tables, "SETTINGS", dataclasses.replace(tables.SETTINGS, table_nodes=((), (101, 171)))
    )
    policy = solve(problem := ROCKET.problem(), seed=1)
    x = np.vstack([[505, -79.5], ROCKET.random_states(7)])
    least = least_costs(ROCKET, x, 2)
    assert least[0] > 50 * np.median(least)
    assert policy.value(x, 0) == pytest.approx(least, rel=0.15)
    assert np.median(simulate(problem, policy, x, noise=False).costs / least) < 1.01
    policy.save(tmp_path)  # An actor, whose critic is a patched table.
    assert np.array_equal(Policy.load(tmp_path).value(x, 5.0), policy.value(x, 5.0))
