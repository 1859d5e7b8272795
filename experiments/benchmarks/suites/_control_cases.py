"""Control problems beside their true solutions, from closed forms, the Riccati equation or a grid."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from classical.checks import Floats
from classical.control import Controller, Problem, examples, linear, simulate, solve_on_grid


class Case(NamedTuple):
    """A problem, with its optimal control and its optimal cost-to-go."""

    problem: Problem
    optimal: Controller
    value: Callable[[Floats, float], Floats]

    @property
    def least_cost(self) -> float:
        """The optimal cost from the problem's start."""
        assert self.problem.start is not None
        return float(self.value(self.problem.start[None], 0)[0])

    def gap(self, controller: Controller, paths: int = 1000, hold: float | None = None) -> float:
        """E∫½(u − u*)ᵀR(u − u*) dt from the problem's start, in per cent of the least cost."""
        run = simulate(self.problem, controller, paths=paths, hold=hold, optimal=self.optimal, seed=100)
        assert run.excess is not None
        return 100 * run.excess.mean / self.least_cost


def on_grid(problem: Problem, half_widths: list[float], nodes: int) -> Case:
    """A case whose truth is the HJB equation's solution on a grid about the origin."""
    grid = solve_on_grid(problem, [(-end, end) for end in half_widths], nodes=nodes)
    return Case(problem, grid, grid.value)


def scalar() -> Case:
    """The dissertation's Case A, beside its closed form."""
    exact = linear.riccati(linear.LinearProblem(A=0, Q=5, R=1, Qf=5, sigma=0.1, horizon=5))
    return Case(examples.scalar(), examples.scalar_control, exact.value)


def van_der_pol(horizon: float = 5, nodes: int = 61) -> Case:
    """The dissertation's Case B."""
    return on_grid(replace(examples.van_der_pol(), horizon=horizon), [2.5, 3.75], nodes)


def delayed_choice() -> Case:
    """Two targets under noise, beside the closed form."""
    return Case(examples.delayed_choice(), examples.delayed_choice_control, examples.delayed_choice_value)


def pendulum() -> Case:
    """The built-in swing-up."""
    return on_grid(examples.pendulum(), [np.pi, 8], 121)


def double_well() -> Case:
    """Ten independent copies of a problem with one state."""
    return _wells(examples.double_well(10), np.eye(10), np.eye(10))


def coupled_wells() -> Case:
    """Four double wells, seen along rotated axes, so that every state acts on every other."""
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    return _rotated_wells(axes, B=axes, half_width=1.5)


def rotated_well(states: int = 20) -> Case:
    """Many such wells in a wide box. The inputs are not along the wells' axes either."""
    draws = torch.randn(states, states, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    return _rotated_wells(torch.linalg.qr(draws).Q.numpy(), B=np.eye(states), half_width=3)


def _rotated_wells(axes: Floats, B: Floats, half_width: float) -> Case:
    wells, rotation = examples.double_well(len(axes)), torch.tensor(axes)
    problem = Problem(
        drift=lambda x, t: wells.drift(x @ rotation.to(x), t) @ rotation.to(x).T,
        running_cost=wells.running_cost,
        terminal_cost=lambda x: wells.terminal_cost(x @ rotation.to(x)),
        B=B, sigma=1, R=1, horizon=1, box=[(-half_width, half_width)] * len(axes), start=-axes.sum(1),
    )  # fmt: skip
    return _wells(problem, axes, B)


def _wells(problem: Problem, axes: Floats, B: Floats) -> Case:
    """One well lies along each column of `axes`. Both matrices are orthogonal."""
    one = solve_on_grid(examples.double_well(), [(-3.5, 3.5)], nodes=141)
    return Case(
        problem,
        lambda x, t: one((x @ axes).reshape(-1, 1), t).reshape(x.shape) @ axes.T @ B,
        lambda x, t: one.value((x @ axes).reshape(-1, 1), t).reshape(x.shape).sum(1),
    )


def hjb(states: int = 100) -> Case:
    """The HJB example of Han, Jentzen and E, beside its Cole–Hopf solution J = −log E[2 / (1 + |y|²)].

    Here y is normal, with the mean x and the variance v = 2(tf − t). The moment-generating function of the
    noncentral χ² turns that mean into 2∫ exp(−a − a|x|²/w) w^(−n/2) da over a > 0, with w = 1 + 2av.
    The integral is taken by the trapezoidal rule in log a.
    """
    problem = Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: (0.5 + 0.5 * (x * x).sum(1)).log(),
        B=2 * np.eye(states), sigma=0.5**0.5, R=2, horizon=1, box=[(-3, 3)] * states, start=[0] * states,
    )  # fmt: skip
    log_a, spacing = np.linspace(-28, 4, 129, retstep=True)
    a = np.exp(log_a)

    def terms(x: Floats, t: float) -> tuple[Floats, Floats]:
        """The terms of the sum, (batch, nodes), and the factors of −|x|² in their exponents."""
        w = 1 + 4 * a * (1 - t)
        return 2 * spacing * a * np.exp(-a - np.outer((x * x).sum(1), a / w)) / w ** (states / 2), a / w

    def control(x: Floats, t: float) -> Floats:
        weights, factors = terms(x, t)
        gains: Floats = 2 * weights @ factors / weights.sum(1)
        return -gains[:, None] * x

    return Case(problem, control, lambda x, t: -np.log(terms(x, t)[0].sum(1)))


def quiet_pendulum() -> Case:
    """With little noise, the cost-to-go has sharp ridges."""
    return on_grid(replace(examples.pendulum(), sigma=np.array(0.3)), [np.pi, 8], 201)


def weak_pendulum() -> Case:
    """The motor cannot lift the pendulum in one swing."""
    return on_grid(
        replace(examples.pendulum(), sigma=np.array(0.6), control_limits=np.array([(-2.5, 2.5)])),
        [np.pi, 9],
        141,
    )


def narrow_goal() -> Case:
    """The costs are flat over most of the box."""
    problem = Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 0 * t + 0.2,
        terminal_cost=lambda x: 3 * (1 - (-(x * x).sum(1) / 0.2).exp()),
        B=np.eye(2), sigma=0.5, R=1, horizon=1, box=[(-2, 2)] * 2, start=[1.5, 0],
    )  # fmt: skip
    return on_grid(problem, [3.5, 3.5], 141)


def forced_duffing() -> Case:
    """Time-varying, with two coupled inputs, of which one has no noise."""
    problem = Problem(
        drift=lambda x, t: torch.stack([x[:, 1], x[:, 0] - x[:, 0] ** 3 - x[:, 1] / 5 + (1.5 * t).cos()], 1),
        running_cost=lambda x, t: 2 * (x[:, 0] - 1) ** 2 + 0.3 * x[:, 1] ** 2,
        terminal_cost=lambda x: (x[:, 0] - 1) ** 2,
        B=np.eye(2), sigma=[0, 0.6], R=[[8.0, 1], [1, 0.6]], horizon=4, box=[(-2, 2)] * 2, start=[-1, 0],
    )  # fmt: skip
    return on_grid(problem, [3, 5], 61)


def obstacle() -> Case:
    """Pass a hill on either side, from a start that favours neither."""
    problem = Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 12 * (-(x * x).sum(1) / 0.3).exp(),
        terminal_cost=lambda x: 4 * ((x[:, 0] - 1.5) ** 2 + x[:, 1] ** 2),
        B=np.eye(2), sigma=0.4, R=1, horizon=2, box=[(-2, 2)] * 2, start=[-1.5, 0],
    )  # fmt: skip
    return on_grid(problem, [3.5, 3.5], 81)


def reactor() -> Case:
    """Hold a stirred, exothermic reactor at its unstable state. The states are in mol/L and kelvin."""

    def drift(x: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
        concentration, temperature = x.unbind(-1)
        rate = 7.2e10 * (-8750 / temperature).exp() * concentration
        heating = 350 - temperature + 209 * rate + 2.09 * (300 - temperature)
        return torch.stack([1 - concentration - rate, heating], 1)

    problem = Problem(
        drift=drift,
        running_cost=lambda x, t: 100 * (x[:, 0] - 0.5) ** 2 + 0.02 * (x[:, 1] - 350) ** 2,
        terminal_cost=lambda x: 20 * (x[:, 0] - 0.5) ** 2 + 0.01 * (x[:, 1] - 350) ** 2,
        B=[[0.0], [2.09]], sigma=1, R=0.01, horizon=3, box=[(0.3, 0.7), (340, 358)], start=[0.65, 342],
    )  # fmt: skip
    grid = solve_on_grid(problem, [(0.05, 0.95), (315, 380)], nodes=101)
    return Case(problem, grid, grid.value)


def coupled_linear(states: int) -> Case:
    """A random unstable system with half as many inputs as states."""
    rng, inputs = np.random.default_rng(3), states // 2
    A, B = (rng.normal(size=(states, columns)) / np.sqrt(states) for columns in (states, inputs))
    plant = linear.LinearProblem(A=A, B=B, Q=1, R=1, Qf=2, sigma=np.linspace(0, 0.6, inputs), horizon=3)
    exact = linear.riccati(plant)
    return Case(plant.as_problem([(-1, 1)] * states, start=[0.8] * states), exact, exact.value)
