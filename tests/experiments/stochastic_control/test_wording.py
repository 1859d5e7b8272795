"""The opening of a control report agrees with its cost and its gap."""

import re
from dataclasses import replace

import numpy as np
import pytest

from classical.control.examples import PROBLEMS
from classical.statistics import Estimate
from qagents import control

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def result():
    return control("scalar", paths=1, noise=False, seed=0)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cost": Estimate(2, 0.1), "excess": Estimate(0.1, 0.02)}, "5% ± 1% of that cost"),
        ({"cost": Estimate(2, 0.1), "excess": Estimate(2.2, 0.3)}, "100% ± 15% of that cost"),
        ({"excess": None}, "unknown"),
        ({"cost": Estimate(-2, 0.1), "excess": Estimate(0.1, 0.02)}, "0.1 ± 0.02 in the cost's own units"),
        ({"excess": Estimate(-0.01, 0.02)}, "No true gap is negative"),
        ({"stopped": "time_limit"}, "cut short by the time limit"),
    ],
)
def test_the_gap_is_told_as_far_as_it_is_known(result, changes, words):
    assert words in replace(result, policy=replace(result.policy, **changes)).introduction()[1]


def test_the_task_and_the_cost_of_noise_free_paths_are_explained(result):
    question, _, paths = result.introduction()
    assert "to zero" in question
    assert "noise was switched off" in paths
    assert "to zero" not in replace(result, is_built_in=False).introduction()[0]


def test_the_box_is_explained_only_where_the_report_names_it(result):
    assert "the box" not in result.report()
    averaged = replace(result, policy=replace(result.policy, start=None))
    assert "anywhere in the box" in str(averaged)
    assert "the box" in averaged.terms()["Start"]


def value_of(formula, **symbols):
    python = formula.translate(str.maketrans({"−": "-", "²": "**2", "½": "0.5", "₀": "a", "₁": "b"}))
    python = re.sub(r"(?<=[\d)])(?=[xu(])|(?<=x)(?=\()|(?<=[\w)]) (?=[a-z])", "*", python)
    return eval(python, {"sin": np.sin, "cos": np.cos, "exp": np.exp, "ln": np.log}, symbols)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_stated_equations_are_those_of_the_problem(result, name):
    problem = PROBLEMS[name]()
    shown = replace(result, problem=problem)
    assert "Here " in shown.introduction()[0]
    *motion, running_cost, terminal_cost = (text for _, text in shown.sections()[0].items[0].rows)
    state, u, dt, noise = np.array([0.13, -0.7])[: problem.states], 0.6, 0.2, -0.9
    symbols = {"x": state[0], "xa": state[0], "xb": state[-1], "u": u, "dt": dt, "dW": noise}
    x, t = torch.tensor(state[None]), torch.zeros(1)
    change = problem.drift(x, t)[0].numpy() * dt + problem.B[:, 0] * (u * dt + problem.sigma.item() * noise)
    assert [value_of(line.split(" = ")[1], **symbols) for line in motion] == pytest.approx(change)
    effort = problem.R.item() * u**2 / 2
    assert value_of(running_cost, **symbols) == pytest.approx(problem.running_cost(x, t).item() + effort)
    assert value_of(terminal_cost, **symbols) == pytest.approx(problem.terminal_cost(x).item())


def test_a_users_problem_is_not_given_a_built_in_ones_equations(result):
    assert "dx = u dt + 0.1 dW" in result.report()
    assert "The problem" not in [section.title for section in replace(result, is_built_in=False).sections()]
