"""Four mechanisms, in SI units, and an epidemic."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from classical.checks import Floats

from ._model import GRAVITY, TURN, Model, squares

LINK, ELBOW_MASS, HAND_MASS = 0.5, 2.0, 1.0


def _inverse_inertia(x: Any, m: Any) -> Any:
    outer = HAND_MASS * LINK**2
    mixed = outer * (1 + m.cos(x[1]))
    inner = ELBOW_MASS * LINK**2 + 2 * mixed
    determinant = inner * outer - mixed**2
    return [[outer / determinant, -mixed / determinant], [-mixed / determinant, inner / determinant]]


def _arm_drift(x: Any, t: Any, m: Any) -> Any:
    shoulder, elbow, shoulder_rate, elbow_rate = x
    coriolis = HAND_MASS * LINK**2 * m.sin(elbow)
    hand_weight = HAND_MASS * GRAVITY * LINK * m.cos(shoulder + elbow)
    weight = (ELBOW_MASS + HAND_MASS) * GRAVITY * LINK * m.cos(shoulder) + hand_weight
    first = coriolis * elbow_rate * (2 * shoulder_rate + elbow_rate) - weight - 0.2 * shoulder_rate
    second = -coriolis * shoulder_rate**2 - hand_weight - 0.2 * elbow_rate
    return [*x[2:], *(a * first + b * second for a, b in _inverse_inertia(x, m))]


def _hand_error(x: Any, m: Any) -> Any:
    return [LINK * (m.cos(x[0]) + m.cos(x[0] + x[1])) - 0.4, LINK * (m.sin(x[0]) + m.sin(x[0] + x[1])) - 0.6]


# Two links lift the hand to a point, elbow up or down. States: the joints' angles and rates. Inputs: torques.
ARM = Model(
    name="arm",
    drift=_arm_drift,
    running_cost=lambda x, t, m: squares([2, 2, 0.02, 0.02], [*_hand_error(x, m), *x[2:]]),
    terminal_cost=lambda x, t, m: squares([200, 200, 2, 2], [*_hand_error(x, m), *x[2:]]),
    B=lambda x, t, m: [[0, 0], [0, 0], *_inverse_inertia(x, m)], sigma=0.03, R=[0.02, 0.05], horizon=1.5,
    box=[TURN, (-2.5, 2.5), (-3, 3), (-3, 3)], start=[-math.pi / 2, 0.1, 0, 0],
)  # fmt: skip

BALL_MASS, BEAM_INERTIA = 0.11, 0.05


def _beam_inertia(x: Any) -> Any:
    return BEAM_INERTIA + BALL_MASS * x[0] ** 2


def _ball_drift(x: Any, t: Any, m: Any) -> Any:
    place, speed, tilt, spin = x
    torque = -BALL_MASS * place * (2 * speed * spin + GRAVITY * m.cos(tilt))
    return [speed, 5 / 7 * (place * spin**2 - GRAVITY * m.sin(tilt)), spin, torque / _beam_inertia(x)]


# Roll a ball to the middle of a beam. States: its place and speed, the tilt and its rate. Input: torque.
BALL_AND_BEAM = Model(
    name="ball-and-beam",
    drift=_ball_drift,
    running_cost=lambda x, t, m: squares([20, 1, 5, 0.1], x),
    terminal_cost=lambda x, t, m: squares([100, 10, 20, 1], x),
    B=lambda x, t, m: [[0], [0], [0], [1 / _beam_inertia(x)]], sigma=0.002, R=[4], horizon=4,
    control_limits=[(-1, 1)], box=[(-0.5, 0.5), (-0.4, 0.4), (-0.2, 0.2), (-0.5, 0.5)],
    start=[0.45, 0.2, -0.1, 0],
)  # fmt: skip

MASSES, DRIVEN = 16, (0, 5, 10, 15)


def _chain_drift(x: Any, t: Any, m: Any) -> Any:
    places, speeds = [0, *x[:MASSES], 0], x[MASSES:]
    stretches = [places[i + 1] - places[i] for i in range(MASSES + 1)]
    tensions = [4 * stretch + 8 * stretch**3 for stretch in stretches]
    return [*speeds, *(tensions[i + 1] - tensions[i] - 0.02 * speeds[i] for i in range(MASSES))]


# Calm a row of unit masses on hardening springs by pushing four of them. States: places, then speeds.
CHAIN = Model(
    name="chain",
    drift=_chain_drift,
    running_cost=lambda x, t, m: squares([1] * 2 * MASSES, x),
    terminal_cost=lambda x, t, m: squares([2] * 2 * MASSES, x),
    B=np.eye(2 * MASSES)[:, MASSES:][:, DRIVEN], sigma=0.02, R=[0.5] * len(DRIVEN), horizon=4,
    box=[(-0.5, 0.5)] * 2 * MASSES,
    start=[0.45 * math.sin(0.92 * (i + 1)) for i in range(MASSES)] + [0] * MASSES,
)  # fmt: skip


def _infections(x: Any) -> Any:
    return 0.3 * x[0] * x[1] / 1e6


# Flatten an epidemic in a city of a million. States: susceptible and infectious people. Time is in days.
# Input: the share by which contacts are cut.
EPIDEMIC = Model(
    name="epidemic",
    drift=lambda x, t, m: [-_infections(x), _infections(x) - 0.1 * x[1]],
    running_cost=lambda x, t, m: (x[1] / 1e5) ** 2,
    terminal_cost=lambda x, t, m: 10 * (x[1] / 1e5) ** 2,
    B=lambda x, t, m: [[_infections(x)], [-_infections(x)]], sigma=0.02, R=[10], horizon=120,
    control_limits=[(0, 0.6)], box=[(6e5, 9.9e5), (1e3, 5e4)], start=[9.8e5, 5e3],
    arrays="numpy",
)  # fmt: skip

TOPPLING, SHAKING = GRAVITY, 4.5
SHAKEN_Q, SHAKEN_QF, SHAKEN_R, SHAKEN_HORIZON = (10, 1), (10, 1), 0.5, 2


@cache
def _shaken_riccati() -> Any:
    """The flattened T(t) of J = xᵀTx. The noise adds σ²T₂₂ to the weight of the angle."""
    A = np.array([[0, 1], [TOPPLING, 0]])

    def rate(t: float, entries: Floats) -> Any:
        T = entries.reshape(2, 2)
        weights = np.diag(SHAKEN_Q) + np.diag([SHAKING**2 * T[1, 1], 0])
        return -(A.T @ T + T @ A + weights - 2 / SHAKEN_R * np.outer(T[1], T[1])).ravel()

    return solve_ivp(rate, (SHAKEN_HORIZON, 0), np.diag(SHAKEN_QF).ravel(), dense_output=True, rtol=1e-9).sol


# Balance a linearised pendulum on a support that shakes up and down, so that the noise grows with the angle.
SHAKEN_PENDULUM = Model(
    name="shaken-pendulum",
    drift=lambda x, t, m: [x[1], TOPPLING * x[0]],
    running_cost=lambda x, t, m: squares(SHAKEN_Q, x),
    terminal_cost=lambda x, t, m: squares(SHAKEN_QF, x),
    B=[[0], [1]], sigma=lambda x, t, m: [[SHAKING * x[0]]], R=[SHAKEN_R], horizon=SHAKEN_HORIZON,
    box=[(-0.3, 0.3), (-1, 1)], start=[0.2, 0],
    least_cost=lambda x: float(x @ _shaken_riccati()(0).reshape(2, 2) @ x),
    optimal=lambda x, t: -2 / SHAKEN_R * x @ _shaken_riccati()(t)[2:, None],
)  # fmt: skip

PLANTS = (ARM, BALL_AND_BEAM, CHAIN, EPIDEMIC, SHAKEN_PENDULUM)
