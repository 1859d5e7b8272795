"""Optimal plans without noise, by direct multiple shooting with CasADi and IPOPT."""

import math
from typing import Any, NamedTuple

import casadi
import numpy as np

from classical.checks import Floats
from classical.errors import RunError

from ._model import Model

COARSE_STEPS, REFINEMENT = 40, 8
REFINED_PLANS = 3
REACH = 3
"""How far a guess may go from the centre of the box, in half-widths."""
OPTIONS = {
    "expand": True,
    "print_time": False,
    "show_eval_warnings": False,
    "calc_lam_p": False,
    "ipopt.print_level": 0,
    "ipopt.sb": "yes",
    "ipopt.max_iter": 200,
}


class Plan(NamedTuple):
    """A solution. Each row of its arrays is one step: the control, and then the state that it leads to."""

    cost: float
    """Infinite if IPOPT did not converge."""
    variables: Floats
    bound_multipliers: Floats
    costates: Floats


class Shooting:
    """The nonlinear program for the last `steps` steps before the horizon, each of length `step`."""

    def __init__(self, model: Model, steps: int, step: float, options: dict[str, Any] = OPTIONS) -> None:
        states, inputs = len(model.start), len(model.R)
        self.advance = _runge_kutta(model, step)
        self.times = model.horizon - step * np.arange(steps, 0, -1)
        start, variables = casadi.MX.sym("start", states), casadi.MX.sym("plan", inputs + states, steps)
        u, x = variables[:inputs, :], casadi.horzcat(start, variables[inputs:, :])
        reached, costs = self.advance.map(steps)(x[:, :-1], u, self.times[None])
        end = model.terminal_cost(casadi.vertsplit(x[:, -1]), model.horizon, casadi)
        program = {
            "x": casadi.vec(variables),
            "p": start,
            "f": casadi.sum2(costs) + end,
            "g": casadi.vec(reached - x[:, 1:]),
        }
        self._solver: Any = casadi.nlpsol("shooting", "ipopt", program, options)
        free = [(-math.inf, math.inf)]
        low, high = np.tile(np.transpose([*(model.control_limits or free * inputs), *free * states]), steps)
        self._bounds = {"lbx": casadi.DM(low), "ubx": casadi.DM(high), "lbg": 0, "ubg": 0}

    def solve(self, start: Floats, guess: Floats, **multipliers: Floats) -> Plan:
        """The local optimum that IPOPT reaches from `guess`, (steps, m + n)."""
        found = self._solver(p=start, x0=guess.ravel(), **multipliers, **self._bounds)
        cost = float(found["f"]) if self._solver.stats()["success"] else math.inf
        return Plan(cost, *(found[key].full().reshape(len(guess), -1) for key in ("x", "lam_x", "lam_g")))


class Search:
    """The best of many local optima. Each is found on a coarse grid, and the best few are refined."""

    def __init__(self, model: Model, steps: int = COARSE_STEPS, refinement: int = REFINEMENT) -> None:
        self._model, self._refinement = model, refinement
        self._coarse, self._fine = (
            Shooting(model, count, model.horizon / count) for count in (steps, steps * refinement)
        )

    def best(self, start: Floats, guesses: int) -> Plan:
        """The plan of least cost on the fine grid."""
        rng = np.random.default_rng(0)
        found = [self._coarse.solve(start, self._guess(start, rng)) for _ in range(guesses)]
        distinct = {float(f"{plan.cost:.4g}"): plan.variables for plan in found}
        refined = [
            self._fine.solve(start, distinct[cost].repeat(self._refinement, axis=0))
            for cost in sorted(distinct)[:REFINED_PLANS]
        ]
        best = min(refined, key=lambda plan: plan.cost)
        if best.cost == math.inf:
            raise RunError(f"IPOPT found no plan for {self._model.name} from {start}.")
        return best

    def _guess(self, start: Floats, rng: np.random.Generator) -> Floats:
        """No control, and a straight line that reaches a random state at a random time and stays there.

        That state is at the centre of the box in about half of its components. The others may be well
        outside, so that an angle can end a whole turn away.
        """
        low, high = np.transpose(self._model.box)
        offsets = rng.uniform(-REACH, REACH, len(start)) * rng.integers(2, size=len(start))
        end = (high + low + offsets * (high - low)) / 2
        along = np.linspace(0, 1 / rng.uniform(0.1, 1), len(self._coarse.times)).clip(max=1)[:, None]
        return np.hstack([np.zeros((len(along), len(self._model.R))), start + along * (end - start)])


def least_costs(model: Model, starts: Floats, guesses: int) -> Floats:
    """The optimum from each start: the model's closed form, or else IPOPT's best plan."""
    if model.least_cost is not None:
        return np.array([model.least_cost(start) for start in starts])
    search = Search(model)
    return np.array([search.best(start, guesses).cost for start in starts])


def _runge_kutta(model: Model, step: float) -> Any:
    """The state after one step of RK4 and the step's cost, as a CasADi function of (x, u, t)."""
    x, u, t = casadi.SX.sym("x", len(model.start)), casadi.SX.sym("u", len(model.R)), casadi.SX.sym("t")

    def rates(state: Any, time: Any) -> Any:
        arguments = casadi.vertsplit(state), time, casadi
        B = casadi.blockcat(model.B(*arguments)) if callable(model.B) else casadi.DM(model.B)
        effort = casadi.dot(casadi.DM(model.R), u**2) / 2
        velocity = casadi.vertcat(*model.drift(*arguments)) + B @ u
        return casadi.vertcat(velocity, model.running_cost(*arguments) + effort)

    slopes = [rates(x, t)]
    for share in (0.5, 0.5, 1):
        slopes.append(rates(x + share * step * slopes[-1][:-1], t + share * step))
    change = step / 6 * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3])
    return casadi.Function("advance", [x, u, t], [x + change[:-1], change[-1]], {"cse": True})
