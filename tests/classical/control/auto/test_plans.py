"""Trajectory optimisation, against the Riccati equation and a general optimiser."""

import dataclasses

import numpy as np
import pytest
from scipy import optimize

from classical.control import examples, linear
from classical.control.auto.ilqr import expand
from classical.control.auto.plans import Planner
from classical.control.core.deadline import Deadline
from classical.control.core.probing import checked_system


def best_plan(problem, guesses, fineness):
    planner = Planner(checked_system(problem), np.random.default_rng(0))
    plans = planner.plan(problem.start[None], np.zeros(1), guesses, Deadline(), None)
    return planner.system, planner.refined(plans, fineness, 20, Deadline())


@pytest.mark.parametrize("seed", range(4))
def test_the_backward_pass_is_the_riccati_equation(seed):
    rng = np.random.default_rng(seed)
    A, B, start = 2 * rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=3)
    plant = linear.LinearProblem(A=A, B=B, Q=1, R=[[1, 0.3], [0.3, 2]], Qf=2, horizon=6)
    system, plans = best_plan(plant.as_problem([(-1, 1)] * 3, start=start), 1, 8)
    exact = linear.riccati(plant)
    assert plans.costs.item() == pytest.approx(exact.value(start, 0), rel=1e-3)
    assert expand(system, plans).P[0, 0].numpy() == pytest.approx(
        2 * exact.T[0], abs=2e-3 * abs(exact.T[0]).max()
    )


def test_limits_bind_as_in_bounded_least_squares():
    problem = dataclasses.replace(examples.scalar(), control_limits=[(-0.5, 0.2)], horizon=2)
    _, plans = best_plan(problem, 1, 1)
    h = plans.times[:, 0].diff().numpy()
    to_midpoints = np.tril(np.ones((len(h), len(h)))) * h - np.diag(h) / 2
    design = np.vstack([np.sqrt(5 * h)[:, None] * to_midpoints, np.diag(np.sqrt(h / 2)), np.sqrt(5) * h])
    wanted = -0.9 * np.concatenate([np.sqrt(5 * h), 0 * h, [np.sqrt(5)]])
    truth = optimize.lsq_linear(design, wanted, (-0.5, 0.2), method="bvls")
    assert plans.costs.item() == pytest.approx(2 * truth.cost, rel=1e-5)
    assert plans.controls[:, 0, 0].numpy() == pytest.approx(truth.x, abs=0.01)
