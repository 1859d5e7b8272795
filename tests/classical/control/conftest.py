import dataclasses

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from classical.control import Problem
from classical.control.auto import training


@pytest.fixture
def brief_networks(monkeypatch):
    """For a result that an earlier stage gives. The network's stages still run, but not for long."""
    brief = dict.fromkeys(["efforts", "path_efforts", "actor_efforts", "late_efforts"], (0.1,))
    settings = dataclasses.replace(training.SETTINGS, **brief)
    monkeypatch.setattr(training, "SETTINGS", settings)


@pytest.fixture
def reactor():
    """From the hot, rich corner of the box it ignites, and then reacts a thousand times as fast."""

    def drift(x, t):
        rate = 7.2e10 * np.exp(-8750 / x[:, 1]) * x[:, 0]
        return np.c_[1 - x[:, 0] - rate, 350 - x[:, 1] + 209.2 * rate + 2.092 * (300 - x[:, 1])]

    def cost(x, t=None):
        return 100 * (x[:, 0] - 0.5) ** 2 + 0.02 * (x[:, 1] - 350) ** 2

    return Problem(
        drift=drift, running_cost=cost, terminal_cost=cost, B=[[0], [2.092]], sigma=0.05, R=0.01, horizon=2,
        box=[(0.3, 0.9), (320, 355)], control_limits=[(-15, 15)], start=[0.8, 350], arrays="numpy",
    )  # fmt: skip


@pytest.fixture
def stiff_cost():
    """The cost of a path without noise, by SciPy's stiff solver."""

    def cost(problem, controller, start):
        def rates(t, state):
            x = state[None, :-1]
            u = controller(x, t)[0]
            return [
                *problem.drift(x, t)[0] + problem.B @ u,
                problem.running_cost(x, t)[0] + u @ problem.R @ u / 2,
            ]

        end = solve_ivp(rates, (0, problem.horizon), [*start, 0], "LSODA", rtol=1e-6, atol=1e-8).y[:, -1]
        return end[-1] + problem.terminal_cost(end[None, :-1])[0]

    return cost


@pytest.fixture
def mountain_car():
    """The best plan costs 3.39, and reaches the top with nothing to spare. Under noise it costs about 3.5."""
    return Problem(
        drift=lambda x, t: np.c_[x[:, 1], -2.5 * np.cos(3 * x[:, 0])],
        running_cost=lambda x, t: (x[:, 0] - 0.52) ** 2,
        terminal_cost=lambda x: 5 * ((x[:, 0] - 0.52) ** 2 + x[:, 1] ** 2),
        B=[[0], [1]], sigma=0.05, R=0.2, horizon=6, box=[(-1.2, 0.6), (-2, 2)], control_limits=[(-1, 1)],
        start=[-0.52, 0], arrays="numpy",
    )  # fmt: skip
