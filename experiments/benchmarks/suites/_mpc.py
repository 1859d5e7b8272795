"""Shrinking-horizon model predictive control with CasADi and IPOPT, as a controller for `simulate`."""

import time

import numpy as np

from classical.checks import Floats

from ._ipopt import OPTIONS, Plan, Search, Shooting
from ._model import Model

# A warm start needs a small barrier and an iterate that is left where it is. A looser tolerance than a
# reference solution's saves an iteration or two.
WARM_OPTIONS = OPTIONS | {
    "ipopt.warm_start_init_point": "yes",
    "ipopt.warm_start_bound_push": 1e-9,
    "ipopt.warm_start_mult_bound_push": 1e-9,
    "ipopt.mu_init": 1e-6,
    "ipopt.tol": 1e-4,
}


class PredictiveControl:
    """At each hold, every path plans to the horizon again, from its last plan and that plan's multipliers.

    The solvers, one for each number of holds left, are built beforehand. So is the first plan, which is the
    best of many from the model's start.
    """

    def __init__(self, model: Model, hold: float, guesses: int) -> None:
        holds = round(model.horizon / hold)
        self._hold, self._inputs = hold, len(model.R)
        self._programs = [Shooting(model, left, hold, WARM_OPTIONS) for left in range(holds, 0, -1)]
        self._first = Search(model, holds, refinement=1).best(np.array(model.start), guesses)
        self._plans: list[Plan] = []
        self.seconds: list[float] = []
        """How long each step of each path took."""

    def __call__(self, x: Floats, t: float) -> Floats:
        period = round(t / self._hold)
        plans = self._plans if period else [self._first] * len(x)
        program = self._programs[period]
        self._plans = [self._step(program, state, plan) for state, plan in zip(x, plans, strict=True)]
        return np.array([plan.variables[0, : self._inputs] for plan in self._plans])

    def _step(self, program: Shooting, state: Floats, last: Plan) -> Plan:
        began, left = time.perf_counter(), len(program.times)
        plan = program.solve(
            state,
            last.variables[-left:],
            lam_x0=last.bound_multipliers[-left:].ravel(),
            lam_g0=last.costates[-left:].ravel(),
        )
        self.seconds.append(time.perf_counter() - began)
        return plan
