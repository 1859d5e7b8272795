"""Five robots with little noise and, but for the wall, several local optima."""

import math
from typing import Any

import numpy as np
from scipy import integrate, optimize

from classical.checks import Floats

from ._model import GRAVITY, TURN, Model

POLE_MASS, POLE_LENGTH = 0.1, 0.5

DUBINS = Model(  # A car of unit speed steers so as to end at the origin. States: x, y, heading.
    name="dubins",
    drift=lambda x, t, m: [m.cos(x[2]), m.sin(x[2]), 0],
    running_cost=lambda x, t, m: 0,
    terminal_cost=lambda x, t, m: 10 * (x[0] ** 2 + x[1] ** 2),
    B=[[0], [0], [1]], sigma=0.05, R=[1], horizon=4,
    box=[(-3, 3), (-3, 3), TURN], start=[-2, -1.5, 2],
)  # fmt: skip

UNICYCLE = Model(  # Drive round an obstacle, and stop at (2, 0). States: x, y, heading, speed.
    name="unicycle",
    drift=lambda x, t, m: [x[3] * m.cos(x[2]), x[3] * m.sin(x[2]), 0, 0],
    running_cost=lambda x, t, m: 30 * m.exp(-(x[0] ** 2 + x[1] ** 2) / 0.3),
    terminal_cost=lambda x, t, m: 20 * ((x[0] - 2) ** 2 + x[1] ** 2 + x[3] ** 2),
    B=[[0, 0], [0, 0], [1, 0], [0, 1]], sigma=0.05, R=[1, 1], horizon=4,
    box=[(-3, 3), (-3, 3), TURN, (-2, 2)], start=[-2, 0.1, 0, 0],
)  # fmt: skip

POST = Model(  # A point mass misses a thin post, and stops at (2, 0). States: position, velocity.
    name="post",
    drift=lambda x, t, m: [x[2], x[3], 0, 0],
    running_cost=lambda x, t, m: 200 * m.exp(-(x[0] ** 2 + x[1] ** 2) / 0.02),
    terminal_cost=lambda x, t, m: 20 * ((x[0] - 2) ** 2 + x[1] ** 2 + x[2] ** 2 + x[3] ** 2),
    B=[[0, 0], [0, 0], [1, 0], [0, 1]], sigma=0.05, R=[1, 1], horizon=4,
    box=[(-3, 3), (-3, 3), (-2, 2), (-2, 2)], start=[-2, 0.02, 0, 0],
)  # fmt: skip


def _cart_pole_drift(x: Any, t: Any, m: Any) -> Any:
    _, speed, angle, spin = x
    sin, cos = m.sin(angle), m.cos(angle)
    cart = POLE_MASS * sin * (POLE_LENGTH * spin**2 - GRAVITY * cos) / (1 + POLE_MASS * sin**2)
    return [speed, cart, spin, (GRAVITY * sin - cart * cos) / POLE_LENGTH]


def _cart_pole_input(x: Any, t: Any, m: Any) -> Any:
    cart = 1 / (1 + POLE_MASS * m.sin(x[2]) ** 2)
    return [[0], [cart], [0], [-cart * m.cos(x[2]) / POLE_LENGTH]]


def _cart_pole_cost(x: Any, t: Any, m: Any) -> Any:
    position, speed, angle, spin = x
    return position**2 + 2 * (1 - m.cos(angle)) + 0.1 * (speed**2 + spin**2)


CART_POLE = Model(  # Swing a pole up on a cart of 1 kg. The angle is 0 upright.
    name="cart-pole",
    drift=_cart_pole_drift,
    running_cost=_cart_pole_cost,
    terminal_cost=lambda x, t, m: 20 * _cart_pole_cost(x, t, m),
    B=_cart_pole_input, sigma=0.1, R=[0.04], horizon=3,
    box=[(-2, 2), (-3, 3), TURN, (-8, 8)], start=[0, 0, math.pi, 0],
)  # fmt: skip


def _wall_optimum(start: Floats) -> float:
    """Without noise. Deep in the barrier, the path is too fast for any uniform grid in time.

    The optimal path ends at rest at some e and conserves Q − ½u², so its cost is
    Q(e)·tf + |∫ √(2(Q − Q(e))) dx| from e to the start. The e that takes the time tf minimises this.
    """

    def height(x: float) -> float:
        return float(WALL.running_cost([x], 0, np))

    def cost(end: float) -> float:
        action = integrate.quad(lambda x: math.sqrt(2 * abs(height(x) - height(end))), end, start[0])[0]
        return float(height(end) * WALL.horizon + abs(action))

    lowest = optimize.minimize_scalar(height, bounds=WALL.box[0]).x
    return float(optimize.minimize_scalar(cost, bounds=sorted([lowest, start[0]])).fun)


WALL = Model(  # Come close to a steep barrier at 1.
    name="wall",
    drift=lambda x, t, m: [0],
    running_cost=lambda x, t, m: (x[0] - 0.9) ** 2 + m.exp(40 * (x[0] - 1)),
    terminal_cost=lambda x, t, m: 0,
    B=[[1]], sigma=0.02, R=[1], horizon=2, box=[(-1, 2)], start=[0.3], least_cost=_wall_optimum,
)  # fmt: skip

ROBOTS = {model.name: model for model in (DUBINS, UNICYCLE, POST, CART_POLE, WALL)}
