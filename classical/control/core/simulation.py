"""Closed-loop paths of a problem under any controller."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ...arguments import flag, instance
from ...checks import Floats, finite_array, positive_number, resolve_seed, whole_number
from ...errors import InputError, RunError, require
from ...statistics import Estimate, estimate
from ..arrays import Array, to_numpy
from ..problem import Problem, checked_function, state_vector
from .feedback import Feedback
from .pictures import plot_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .system import System

Controller = Callable[[Floats, float], ArrayLike]
"""Takes states, (batch, n), and a time. Gives controls, (batch, m)."""

MAX_NUMBERS = 200_000_000
MAX_STEPS = 1_000_000
FINENESS, STEPS_AT_ONCE = 4, 64


@dataclass(frozen=True, eq=False, repr=False)
class Paths:
    """Simulated closed-loop paths of Eq. 48, and their costs."""

    times: Floats
    """(steps + 1,). Steps are shorter near the horizon."""
    states: Floats
    """(paths, steps + 1, n)."""
    controls: Floats
    """(paths, steps, m): the control during each step."""
    costs: Floats
    """The total cost of each path."""
    excesses: Floats | None
    """For each path, ∫½(u − u*)ᵀR(u − u*) dt, if the optimal control u* was given."""
    seed: int

    @property
    def cost(self) -> Estimate:
        """The mean cost (Eq. 49), with its 95% confidence interval."""
        return estimate(self.costs)

    @property
    def excess(self) -> Estimate | None:
        """The mean cost above the optimum. With control limits it is a lower bound."""
        return None if self.excesses is None else estimate(self.excesses)

    def plot(self) -> "Figure":
        """States and controls against time."""
        return plot_paths(self.times, self.states, self.controls)

    def __repr__(self) -> str:
        return f"Paths({len(self.costs)} paths of {len(self.times) - 1} steps, cost {self.cost})"


def simulate(
    problem: Problem,
    controller: Controller,
    start: ArrayLike | None = None,
    *,
    paths: int = 100,
    noise: bool = True,
    hold: float | None = None,
    optimal: Controller | None = None,
    seed: int | None = None,
) -> Paths:
    """Run `controller` from time 0 to the horizon. The same seed and `hold` give the same noise.

    Args:
        start: One state, or one row for each path. Default: the problem's start, or else anywhere in its box.
        paths: How many paths, unless `start` has rows.
        noise: False leaves the noise out.
        hold: Ask the controller only this often, and keep its control in between.
        optimal: The optimal controller, if it is known, to measure `Paths.excess` by.
    """
    problem, noise = instance("problem", problem, Problem), flag("noise", noise)
    checked_function("controller", controller, "x", "t")
    optimal = None if optimal is None else checked_function("optimal", optimal, "x", "t")
    require("torch", extra="control")
    from . import probing, scaling
    from .rollout import brownian_increments, half_steps, roll_out
    from .system import torch_settings

    rng = np.random.default_rng(seed := resolve_seed(seed))
    hold = None if hold is None else positive_number("hold", hold)
    with torch_settings():
        system = probing.checked_system(problem)
        system.resolves_feedback &= isinstance(controller, Feedback)  # Another may switch, or be random.
        grid = _grid(scaling.find_clock(system).grid(FINENESS), hold)
        max_paths = MAX_NUMBERS // (len(grid) * (problem.states + problem.inputs))
        x = starting_states(problem, start, whole_number("paths", paths, 1, max_paths), rng)
        whole_number("The number of rows in start", len(x), 1, max_paths)
        states = np.empty((len(x), len(grid), problem.states))
        controls, states[:, 0] = np.empty((len(x), len(grid) - 1, problem.inputs)), x
        costs, excesses, sampler = np.zeros(len(x)), np.zeros(len(x)), _sampled(system, controller, hold)
        for first in range(0, len(grid) - 1, STEPS_AT_ONCE):
            part, steps = grid[first : first + STEPS_AT_ONCE + 1], slice(first, first + STEPS_AT_ONCE)
            times, begin = system.tensor(part)[:, None].expand(-1, len(x)), system.tensor(states[:, first])
            increments = brownian_increments(system, times, rng) if noise else None
            asked = partial(sampler, half_steps(part).tolist())
            leg = roll_out(system, asked, begin, times, increments, held=hold is not None)
            states[:, 1:][:, steps] = np.stack([to_numpy(state) for state in leg.states[1:]], 1)
            controls[:, steps] = to_numpy(leg.controls).swapaxes(0, 1)
            costs += to_numpy(leg.costs[:-1].sum(0))
            if optimal is not None:
                for u, seen, earlier, later in zip(leg.controls, leg.observed, part, part[1:], strict=False):
                    error = u - _ask(system, optimal, seen, float(earlier + later) / 2)
                    excesses += (later - earlier) * to_numpy(system.effort(error))
        costs += to_numpy(leg.costs[-1])
    if not np.isfinite(costs).all():
        raise RunError(_BLOWN_UP)
    return Paths(grid, states, controls, costs, None if optimal is None else excesses, seed)


def starting_states(problem: Problem, start: ArrayLike | None, count: int, rng: Generator) -> Floats:
    """States as (paths, n): the given rows, copies of one state, or uniform draws from the box."""
    if start is None and problem.start is None:
        return rng.uniform(problem.box[:, 0], problem.box[:, 1], (count, problem.states))
    given = finite_array("start", problem.start if start is None else start)
    if given.ndim == 2 and given.shape[1] == problem.states:
        return given
    return np.tile(state_vector("start", given, problem.states), (count, 1))


_BLOWN_UP = "Some paths blew up, or met a function that is not finite."


def _grid(times: Floats, hold: float | None) -> Floats:
    """With a hold, each of its periods is divided evenly, at least as finely as `times` is there."""
    if hold is None:
        return times
    horizon = times[-1]
    if horizon / hold > MAX_STEPS:
        raise InputError(f"hold must be at least {horizon / MAX_STEPS:g}, not {hold:g}.")
    edges = np.append(np.arange(max(1, math.ceil(horizon / hold - 1e-6))) * hold, horizon)
    parts = np.ceil(np.diff(np.interp(edges, times, np.arange(len(times))))).astype(int)
    pieces = [np.linspace(edges[i], edges[i + 1], count, endpoint=False) for i, count in enumerate(parts)]
    return np.concatenate([*pieces, [horizon]])


def _sampled(system: "System", controller: Controller, hold: float | None) -> Callable[..., Array]:
    """The controller for the integrator. With a hold, it is asked once for each period."""
    period, control = -1, None

    def controls(times: list[float], half_step: int, x: Array) -> Array:
        nonlocal period, control
        if hold is None or int(times[half_step + 1] / hold) > period:
            period, control = period + 1, _ask(system, controller, x, times[half_step])
        return control

    return controls


def _ask(system: "System", controller: Controller, x: Array, t: float) -> Array:
    problem, states = system.problem, to_numpy(x).copy()
    if not (abs(states) < 1e100).all():
        raise RunError(_BLOWN_UP)
    control = finite_array("The controller's output", controller(states, t))
    if control.shape != (len(states), problem.inputs):
        raise InputError(
            f"The controller must return the shape {(len(states), problem.inputs)} for x of shape "
            f"{states.shape}, but it returned {control.shape}."
        )
    limits = problem.control_limits
    return system.tensor(control if limits is None else control.clip(*limits.T))
