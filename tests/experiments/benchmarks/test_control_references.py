"""The truths and baselines that the control suites judge by."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from classical.control import simulate
from qagents.benchmarks.suites import _control_cases as cases
from qagents.benchmarks.suites._control_runs import estimated_gap
from qagents.benchmarks.suites._ipopt import Search, least_costs
from qagents.benchmarks.suites._mpc import PredictiveControl
from qagents.benchmarks.suites._plants import SHAKEN_PENDULUM
from qagents.benchmarks.suites._robots import CART_POLE, DUBINS, WALL
from qagents.benchmarks.suites._vehicles import ROCKET


@pytest.mark.parametrize("model", [CART_POLE, ROCKET], ids=lambda model: model.name)
def test_casadi_and_the_problem_describe_the_same_system(model):
    model = replace(model, horizon=model.horizon / 3)
    start = np.array(model.start, dtype=float)
    plan = Search(model, steps=20, refinement=1).best(start, guesses=1)
    hold = model.horizon / 20

    def replay(x, t):
        return plan.variables[round(t / hold), None, :1]

    paths = simulate(model.problem(), replay, paths=1, noise=False, hold=hold)
    assert paths.costs[0] == pytest.approx(plan.cost, rel=0.02)


def test_the_walls_closed_form_agrees_with_ipopt_on_both_sides_of_the_goal():
    starts = np.array([[-0.8], [0.3], [1.02]])
    planned = least_costs(replace(WALL, least_cost=None), starts, guesses=3)
    assert least_costs(WALL, starts, guesses=0) == pytest.approx(planned, rel=1e-3)


def test_mpc_attains_the_optimum_without_noise():
    mpc = PredictiveControl(DUBINS, hold=0.2, guesses=10)
    paths = simulate(DUBINS.problem(), mpc, paths=1, noise=False, hold=0.2)
    assert paths.costs[0] == pytest.approx(1.0184, rel=0.01)


def test_the_hjb_solution_gives_the_published_value_and_its_own_gradient():
    case = cases.hjb()
    assert case.least_cost == pytest.approx(4.5901617, abs=1e-6)
    x, nudges = np.random.default_rng(0).normal(size=(1, 100)), 1e-5 * np.eye(100)
    gradient = (case.value(x + nudges, 0.6) - case.value(x - nudges, 0.6)) / 2e-5
    assert case.optimal(x, 0.6)[0] == pytest.approx(-gradient, abs=1e-8)


def test_the_generalised_riccati_equation_gives_the_cost_of_its_control():
    model = SHAKEN_PENDULUM
    cost = simulate(model.problem(), model.optimal, paths=4000, seed=0).cost
    assert cost.mean == pytest.approx(model.least_cost(np.array(model.start)), abs=2 * cost.margin)
    assert cost.margin < 0.1 * cost.mean


@pytest.mark.parametrize(
    ("estimate", "true", "met"),
    [(0.9, 0, True), (1.2, 0.1, False), (3, 5, True), (2, 5, False), (11, 5, False)],
)
def test_an_estimated_gap_is_judged_at_its_worst_seed(estimate, true, met):
    runs = [SimpleNamespace(own_gap=20), SimpleNamespace(own_gap=estimate)]
    assert estimated_gap("Car", runs, [20, true], "the true gap").met is met
