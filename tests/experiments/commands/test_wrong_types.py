"""Each argument of the calls for games, control, sweeps, the course and the papers, with a wrong type."""

import inspect

import numpy as np
import pytest

import qagents
from classical.control import Policy, Problem, linear, lqr, simulate, solve, solve_on_grid
from qagents import course, games

WRONG = [object(), {"a": object()}, [object(), object()], [[1], [2, 3]], np.array([["a", "b"]] * 2), 1j, b"x"]
GAME = {"game": "chicken", "backend": "exact"}
LINEAR = {"A": 0, "Q": 1, "R": 1, "Qf": 1, "horizon": 1}
SWEEP = {"command": "amplify", "options": {"actions": 4, "marked": 1}}


def assert_refused(call, arguments, unused=()):
    for name in inspect.signature(call).parameters.keys() - set(unused):
        for value in WRONG:
            with pytest.raises(qagents.InputError):
                call(**arguments | {name: value})


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (qagents.game, GAME | {"gamma": 1, "play": ["Q", "D"]}),
        (games.play_game, GAME | {"gamma": 1, "play": ["Q", "D"]}),
        (games.search_equilibria, GAME | {"gamma": 1}),
        (games.payoff_landscape, GAME | {"gamma": 1}),
        (games.sweep_gamma, GAME),
        (games.decide, {"sweep": True}),
        (games.play_coordination, {"game": "rendezvous"}),
        (qagents.team, {"game": "rendezvous"}),
        (linear.LinearProblem, LINEAR),
        (linear.riccati, {}),
        (linear.iterate, {"problem": linear.LinearProblem(**LINEAR)}),
        (qagents.sweep, {"file": SWEEP}),
        (course.init, {"folder": "mine", "student": "s1"}),
        (course.grade, {"folder": "."}),
        (qagents.reproduce, {"ids": "figure-3.1"}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_call_refuses_wrong_types(call, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_refused(call, arguments)


def test_problems_and_controllers_refuse_wrong_types(tmp_path):
    plant = linear.LinearProblem(**LINEAR)
    problem = plant.as_problem([(-1, 1)])
    policy, grid = solve(problem, seed=0), solve_on_grid(problem, [(-2, 2)], nodes=11, frames=3)
    policy.save(tmp_path)
    assert_refused(Problem, vars(problem), unused=["name"])
    for call in (solve, lqr, qagents.control):
        assert_refused(call, {"problem": problem})
    assert_refused(solve_on_grid, {"problem": problem, "region": [(-2, 2)]})
    assert_refused(simulate, {"problem": problem, "controller": policy})
    assert_refused(Policy.load, {"folder": tmp_path})
    for method in (policy.after, policy.held, policy.evaluated, policy.simulate, policy.save):
        assert_refused(method, {})
    for controller in (policy, policy.value, grid, grid.value, lqr(problem), linear.riccati(plant).value):
        assert_refused(controller, {"x": [[0.5]], "t": 0.0})
