"""Five vehicles, in SI units."""

import math
from typing import Any

from ._model import GRAVITY, TURN, Model, squares

DRONE_MASS, ROTOR_ARM, MAX_THRUST = 0.5, 0.15, 4.0
INERTIA = (0.004, 0.004, 0.007)
HOVER = DRONE_MASS * GRAVITY / 2


def _planar_input(x: Any, t: Any, m: Any) -> Any:
    sideways, up, turn = -m.sin(x[2]) / DRONE_MASS, m.cos(x[2]) / DRONE_MASS, ROTOR_ARM / INERTIA[0]
    return [[0, 0], [0, 0], [0, 0], [sideways, sideways], [up, up], [turn, -turn]]


# Fly to the origin. States: x, height, roll, and their rates. Inputs: each rotor's thrust above hovering.
PLANAR_QUADROTOR = Model(
    name="planar-quadrotor",
    drift=lambda x, t, m: [*x[3:], -GRAVITY * m.sin(x[2]), GRAVITY * (m.cos(x[2]) - 1), 0],
    running_cost=lambda x, t, m: squares([4, 4, 1, 0.2, 0.2, 0.02], x),
    terminal_cost=lambda x, t, m: squares([20, 20, 10, 4, 4, 0.2], x),
    B=_planar_input, sigma=0.005, R=[0.5, 0.5], horizon=2.5,
    control_limits=[(-HOVER, MAX_THRUST - HOVER)] * 2,
    box=[(-3, 3), (-2, 2), (-0.8, 0.8), (-2, 2), (-2, 2), (-3, 3)], start=[-2.5, -1.5, 0.3, 0, -1, 0],
    arrays="numpy",
)  # fmt: skip


def _thrust_axis(x: Any, m: Any) -> Any:
    (sin_roll, cos_roll), (sin_pitch, cos_pitch), (sin_yaw, cos_yaw) = ((m.sin(a), m.cos(a)) for a in x[3:6])
    forward = cos_roll * sin_pitch
    return [
        forward * cos_yaw + sin_roll * sin_yaw,
        forward * sin_yaw - sin_roll * cos_yaw,
        cos_roll * cos_pitch,
    ]


def _quadrotor_drift(x: Any, t: Any, m: Any) -> Any:
    (roll, pitch), (p, q, r), (Ix, Iy, Iz) = x[3:5], x[9:], INERTIA
    yaw_rate = (q * m.sin(roll) + r * m.cos(roll)) / m.cos(pitch)
    east, north, up = _thrust_axis(x, m)
    return [
        *x[6:9],
        *(p + yaw_rate * m.sin(pitch), q * m.cos(roll) - r * m.sin(roll), yaw_rate),
        *(GRAVITY * east, GRAVITY * north, GRAVITY * (up - 1)),
        *((Iy - Iz) / Ix * q * r, (Iz - Ix) / Iy * p * r, (Ix - Iy) / Iz * p * q),
    ]


def _quadrotor_input(x: Any, t: Any, m: Any) -> Any:
    thrust = [[component / DRONE_MASS, 0, 0, 0] for component in _thrust_axis(x, m)]
    torques = [[0, 1 / INERTIA[0], 0, 0], [0, 0, 1 / INERTIA[1], 0], [0, 0, 0, 1 / INERTIA[2]]]
    return [[0] * 4] * 6 + thrust + torques


# States: position, roll, pitch, yaw, velocity, body rates. Inputs: thrust above hovering, and three torques.
QUADROTOR = Model(
    name="quadrotor",
    drift=_quadrotor_drift,
    running_cost=lambda x, t, m: squares([2] * 3 + [1] * 3 + [0.2] * 3 + [0.05] * 3, x),
    terminal_cost=lambda x, t, m: squares([20] * 3 + [5] * 3 + [2] * 3 + [0.2] * 3, x),
    B=_quadrotor_input, sigma=[0.02, 0.0005, 0.0005, 0.0005], R=[0.5, 100, 100, 100], horizon=3,
    box=[(-2, 2)] * 3 + [(-0.4, 0.4)] * 2 + [(-1.5, 1.5)] + [(-1, 1)] * 6,
    start=[1.8, -1.5, -1, 0.2, -0.1, 1.2, 0.5, 0, 0, 0, 0, 0],
)  # fmt: skip

WHEELBASE, MAX_STEERING = 2.7, math.radians(35)

# Park beside where the car stands. States: x, y, heading, speed. Inputs: tan(steering angle), acceleration.
PARKING = Model(
    name="parking",
    drift=lambda x, t, m: [x[3] * m.cos(x[2]), x[3] * m.sin(x[2]), 0, 0],
    running_cost=lambda x, t, m: 0.05 * x[3] ** 2,
    terminal_cost=lambda x, t, m: squares([10, 20, 10], [x[0], x[1], x[3]]) + 100 * (1 - m.cos(x[2])),
    B=lambda x, t, m: [[0, 0], [0, 0], [x[3] / WHEELBASE, 0], [0, 1]],
    sigma=[0.005, 0.01], R=[1, 1], horizon=10,
    control_limits=[(-math.tan(MAX_STEERING), math.tan(MAX_STEERING)), (-2, 2)],
    box=[(-7, 7), (-3, 3), (-0.8, 0.8), (-1.5, 1.5)], start=[3, 2.5, 0, 0],
    arrays="numpy",
)  # fmt: skip


def _rocket_mass(t: Any) -> Any:
    return 1500 - 20 * t


# Land softly while propellant drains at a fixed rate. States: height, vertical speed. Input: thrust.
ROCKET = Model(
    name="rocket",
    drift=lambda x, t, m: [x[1], -GRAVITY - 0.9 * x[1] * m.sqrt(x[1] ** 2 + 1) / _rocket_mass(t)],
    running_cost=lambda x, t, m: 0,
    terminal_cost=lambda x, t, m: squares([1, 4], x),
    B=lambda x, t, m: [[0], [1 / _rocket_mass(t)]], sigma=100, R=[1e-8], horizon=20,
    control_limits=[(4000, 18000)], box=[(500, 900), (-80, -40)], start=[800, -60],
    arrays="numpy",
)  # fmt: skip


def _off_figure_eight(x: Any, t: Any, m: Any) -> Any:
    phase = 2 * math.pi * t / 12
    return (x[0] - 2 * m.sin(phase)) ** 2 + (x[1] - m.sin(2 * phase)) ** 2


# A wheeled robot follows a figure of eight. States: x, y, heading, speed, turn rate. Inputs: force, torque.
TRACKING = Model(
    name="tracking",
    drift=lambda x, t, m: [x[3] * m.cos(x[2]), x[3] * m.sin(x[2]), x[4], -0.4 * x[3], -x[4]],
    running_cost=lambda x, t, m: 10 * _off_figure_eight(x, t, m),
    terminal_cost=lambda x, t, m: 10 * _off_figure_eight(x, t, m),
    B=[[0, 0], [0, 0], [0, 0], [1 / 12, 0], [0, 1 / 0.4]], sigma=[0.2, 0.01], R=[0.01, 1], horizon=12,
    box=[(-2.5, 2.5), (-1.5, 1.5), TURN, (-1.5, 1.5), (-2, 2)], start=[-0.5, 0.5, -0.5, 0, 0],
)  # fmt: skip

VEHICLES = (PLANAR_QUADROTOR, QUADROTOR, PARKING, ROCKET, TRACKING)
