"""Problems whose end must be hit far more precisely than the box is wide. None depends on time."""

import math
from dataclasses import replace
from typing import Any

from ._model import GRAVITY, Model, squares

# A ferry stops at its berth. States: position and speed. From a tenth of the box it cannot get there in time.
DOCKING = Model(
    name="docking",
    drift=lambda x, t, m: [x[1], -0.02 * x[1] * m.fabs(x[1])],
    running_cost=lambda x, t, m: 0,
    terminal_cost=lambda x, t, m: squares([100, 300], x),
    B=[[0], [1]], sigma=0.003, R=[1], horizon=30,
    control_limits=[(-0.6, 0.6)], box=[(-150, -20), (0, 6)], start=[-80, 3],
    arrays="numpy",
)  # fmt: skip

# Two spacecraft meet. States: the radial and the along-track offset, and their rates.
RENDEZVOUS = Model(
    name="rendezvous",
    drift=lambda x, t, m: [*x[2:], 0.0075 * x[0] + 0.1 * x[3] - 0.01 * x[2] * m.fabs(x[2]), -0.1 * x[2]],
    running_cost=lambda x, t, m: 0,
    terminal_cost=lambda x, t, m: squares([100, 100, 300, 300], x),
    B=[[0, 0], [0, 0], [1, 0], [0, 1]], sigma=0.003, R=[1, 1], horizon=30,
    control_limits=[(-0.45, 0.45)] * 2, box=[(-50, 50)] * 2 + [(-1, 1)] * 2, start=[20, -20, 0, 0],
    arrays="numpy",
)  # fmt: skip


def _crane_drift(x: Any, t: Any, m: Any) -> Any:
    return [x[1], 0, x[3], 0, x[5], -(GRAVITY * m.sin(x[4]) + 2 * x[3] * x[5]) / x[2]]


# A gantry crane sets its load down at rest. States: trolley, rope length and sway, each followed by its rate.
CRANE = Model(
    name="crane",
    drift=_crane_drift,
    running_cost=lambda x, t, m: 50 * x[4] ** 2,
    terminal_cost=lambda x, t, m: squares([1e3] * 4 + [1e4] * 2, [x[0] - 10, x[1], x[2] - 4, *x[3:]]),
    B=lambda x, t, m: [[0, 0], [1, 0], [0, 0], [0, 1], [0, 0], [-m.cos(x[4]) / x[2], 0]],
    sigma=[0.01, 0.005], R=[1, 1], horizon=12, control_limits=[(-0.6, 0.6), (-0.4, 0.4)],
    box=[(0, 12), (-0.5, 0.5), (3, 9), (-0.3, 0.3), (-0.15, 0.15), (-0.15, 0.15)], start=[0, 0, 8, 0, 0, 0],
)  # fmt: skip

# A lander touches down. States: height, its rate, and the thrust, which lags and cannot be negative.
LANDER = Model(
    name="lander",
    drift=lambda x, t, m: [x[1], x[2] - 1.62, -2 * x[2]],
    running_cost=lambda x, t, m: 0.01 * x[1] ** 2,
    terminal_cost=lambda x, t, m: squares([200, 200], x[:2]),
    B=[[0], [0], [2]], sigma=0.02, R=[0.2], horizon=8,
    control_limits=[(0, math.inf)], box=[(5, 30), (-5, 1), (0, 3)], start=[20, -2, 1.62],
)  # fmt: skip

# The ferry again, with no limit on its engines.
STRONG_FERRY = replace(DOCKING, name="strong-ferry", control_limits=None)

ENDINGS = (DOCKING, CRANE, RENDEZVOUS, LANDER, STRONG_FERRY)
