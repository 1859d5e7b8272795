"""The built-in problems, and the optimal solutions that are known in closed form."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import Floats, whole_number
from .arrays import library
from .problem import MAX_STATES, Problem

TARGET_VARIANCE = 0.04


def scalar() -> Problem:
    """The dissertation's Case A (§3.6.1): dx = u dt + 0.1 dW, with the costs 5x²."""
    return Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 5 * x[:, 0] ** 2,
        terminal_cost=lambda x: 5 * x[:, 0] ** 2,
        B=[[1]], sigma=0.1, R=1, horizon=5, box=[(-1, 1)], start=[0.9], name="scalar",
    )  # fmt: skip


def van_der_pol() -> Problem:
    """The dissertation's Case B (§3.6.2): bring a Van der Pol oscillator to rest."""

    def drift(x: Any, t: Any) -> Any:
        position, speed = x.unbind(-1)
        return library(x).stack([speed, 0.9 * (1 - position * position) * speed - position], -1)

    return Problem(
        drift=drift,
        running_cost=lambda x, t: 5 * x[:, 0] ** 2 + 10 * x[:, 1] ** 2,
        terminal_cost=lambda x: 10 * (x * x).sum(-1),
        B=[[0], [1]], sigma=0.1, R=1, horizon=5, box=[(-1.5, 1.5)] * 2, start=[0.7, -0.7], name="van-der-pol",
    )  # fmt: skip


def delayed_choice() -> Problem:
    """End at +1 or at −1. Under noise it pays to choose late, which no deterministic plan can see."""

    def terminal_cost(x: Any) -> Any:
        pull = x[:, 0].abs() / TARGET_VARIANCE
        return (x[:, 0] ** 2 + 1) / (2 * TARGET_VARIANCE) - pull - (-2 * pull).exp().log1p()

    return Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 0 * t,
        terminal_cost=terminal_cost,
        B=[[1]], sigma=1, R=1, horizon=2, box=[(-3, 3)], start=[0], name="delayed-choice",
    )  # fmt: skip


def pendulum() -> Problem:
    """Swing a noisy pendulum up from hanging (θ = π), and hold it upright (θ = 0)."""

    def drift(x: Any, t: Any) -> Any:
        angle, speed = x.unbind(-1)
        return library(x).stack([speed, 4 * angle.sin() - 0.1 * speed], -1)

    return Problem(
        drift=drift,
        running_cost=lambda x, t: 4 * (1 - x[:, 0].cos()) + 0.1 * x[:, 1] ** 2,
        terminal_cost=lambda x: 10 * (1 - x[:, 0].cos()) + x[:, 1] ** 2,
        B=[[0], [1]], sigma=1, R=1, horizon=5, box=[(-math.pi, math.pi), (-5, 5)],
        angles=[0], start=[math.pi, 0], name="pendulum",
    )  # fmt: skip


def double_well(dimension: int = 1) -> Problem:
    """Carry each of `dimension` noisy particles over a barrier, from the well at −1 to the well at +1."""
    dimension = whole_number("dimension", dimension, 1, MAX_STATES)
    return Problem(
        drift=lambda x, t: 4 * x * (1 - x * x),
        running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: ((x - 1) ** 2).sum(-1),
        B=np.eye(dimension), sigma=1, R=1, horizon=1, box=[(-2, 2)] * dimension,
        start=[-1] * dimension, name="double-well",
    )  # fmt: skip


_BUILT_IN: list[Callable[..., Problem]] = [scalar, van_der_pol, delayed_choice, pendulum, double_well]
PROBLEMS = {make.__name__.replace("_", "-"): make for make in _BUILT_IN}


def scalar_control(x: Floats, t: float) -> Floats:
    """The optimal control of `scalar`: Eq. 139, corrected."""
    rate, settled = math.sqrt(10), math.sqrt(2.5)
    mismatch = (settled - 5) / (settled + 5) * math.exp(-2 * rate * (5 - t))
    return -rate * (1 - mismatch) / (1 + mismatch) * np.asarray(x)


def delayed_choice_control(x: Floats, t: float) -> Floats:
    """The optimal control of `delayed_choice`."""
    variance = TARGET_VARIANCE + 2 - t
    return np.asarray((np.tanh(np.asarray(x) / variance) - x) / variance)


def delayed_choice_value(x: Floats, t: float) -> Floats:
    """The optimal cost-to-go of `delayed_choice`."""
    variance, position = TARGET_VARIANCE + 2 - t, np.asarray(x)[..., 0]
    choice = np.logaddexp(position / variance, -position / variance)
    return np.asarray((position**2 + 1) / (2 * variance) - choice + math.log(variance / TARGET_VARIANCE) / 2)
