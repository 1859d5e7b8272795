"""The HJB equation (Eq. 51) solved on a grid, in one or two dimensions: a truth to judge critics by."""

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import instance
from ...checks import Floats, finite_array, whole_number
from ...errors import InputError, RunError, require
from ...statistics import estimate
from ..arrays import Array, to_numpy
from ..core.deadline import Deadline
from ..core.feedback import Feedback, Time
from ..core.limits import Limits
from ..core.simulation import simulate, starting_states
from ..problem import Problem

MAX_STEPS = 1_000_000
TEST_PATHS = 500
TOLERANCE = 0.1
"""On average, J may miss the costs of its own paths by this share."""


def solve_on_grid(problem: Problem, region: ArrayLike, *, nodes: int = 81, frames: int = 200) -> Feedback:
    """Solve over `region`, which should reach well past where paths go, and keep J at `frames` times.

    The result is called like a policy, for the optimal control (Eq. 53), and its `value` is J (Eq. 50).
    If J misses the costs of simulated paths, `RunError` is raised.
    """
    require("torch", extra="control")
    from ..core.system import System
    from .hjb import Grid, even_axes, solve_hjb

    instance("problem", problem, Problem)
    bounds = finite_array("region", region, ndim=2)
    if problem.states > 2 or bounds.shape != problem.box.shape or (np.diff(bounds) <= 0).any():
        raise InputError("A grid needs 1 or 2 states, and region must give each a (low, high), low < high.")
    nodes, frames = whole_number("nodes", nodes, 11, 401), whole_number("frames", frames, 2, 1000)
    periods = np.where(np.isin(np.arange(problem.states), problem.angles), 2 * np.pi, 0.0)
    bounds[periods > 0] = -np.pi, np.pi
    # J changes fastest near the horizon, so frames crowd there.
    times, system = problem.horizon * (1 - np.linspace(1, 0, frames) ** 2), System(problem)
    grid = Grid(even_axes(bounds, periods, nodes), periods, bounds)
    table = solve_hjb(system, grid, times, MAX_STEPS, Deadline())

    def gain(x: Floats, t: Time) -> Array:
        rows = np.atleast_2d(x)
        gains = to_numpy(system.gain(system.tensor(rows), system.tensor(np.full(len(rows), t))))
        return gains[0] if x.ndim == 1 and gains.ndim == 3 else gains

    limits = Limits.create(problem.R, problem.control_limits)
    solution = Feedback(table, gain, limits, bounds, periods, problem.horizon)
    _check_values(solution, problem)
    return solution


def _check_values(solution: Feedback, problem: Problem) -> None:
    """J must be the mean cost under its own control (Eq. 50), from the box and from the start."""
    from ..core.scaling import uniform

    rng, (low, high) = np.random.default_rng(0), solution.region.T
    x = uniform(problem.box.T.clip(low, high).T, TEST_PATHS, rng)
    # Half set out beside the start, because on a ridge itself a path would choose no side.
    x[::2] = 0.99 * starting_states(problem, None, len(x[::2]), rng).clip(low, high) + 0.01 * x[::2]
    values, costs = solution.value(x, 0), simulate(problem, solution, x, seed=0).costs
    size = abs(values).mean()
    # Unclipped, a few wild paths would widen the margin.
    error = estimate((values - costs).clip(-10 * size, 10 * size))
    if abs(error.mean) > 2 * error.margin + TOLERANCE * size:
        raise RunError(
            f"The grid's mean value is {values.mean():.3g}, but its control costs {costs.mean():.3g}. "
            "It is too coarse, or paths leave it. Use more nodes or frames, or fit the region to the paths."
        )
