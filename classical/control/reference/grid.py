"""The HJB equation (Eq. 51) solved on a grid, in one or two dimensions: a truth to judge critics by.

WENO derivatives in the states, with local Lax–Friedrichs dissipation, and the third-order Runge–Kutta method
of Shu and Osher in time.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import instance
from ...checks import Floats, finite_array, whole_number
from ...errors import InputError, RunError, require
from ...statistics import estimate
from ..arrays import Array, times_vector, to_numpy
from ..core.deadline import Deadline
from ..core.feedback import Feedback, Time
from ..core.limits import Limits
from ..core.simulation import simulate, starting_states
from ..core.table import Table
from ..problem import Problem

if TYPE_CHECKING:
    from ..core.system import System

MAX_STEPS = 1_000_000
COURANT_NUMBER = 1.2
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

    instance("problem", problem, Problem)
    bounds = finite_array("region", region, ndim=2)
    if problem.states > 2 or bounds.shape != problem.box.shape or (np.diff(bounds) <= 0).any():
        raise InputError("A grid needs 1 or 2 states, and region must give each a (low, high), low < high.")
    nodes, frames = whole_number("nodes", nodes, 11, 401), whole_number("frames", frames, 2, 1000)
    periods = np.where(np.isin(np.arange(problem.states), problem.angles), 2 * np.pi, 0.0)
    bounds[periods > 0] = -np.pi, np.pi
    # J changes fastest near the horizon, so frames crowd there.
    times, system = problem.horizon * (1 - np.linspace(1, 0, frames) ** 2), System(problem)
    table = solve_hjb(system, bounds, periods, nodes, times, MAX_STEPS, Deadline())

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


def solve_hjb(
    system: "System", bounds: Floats, periods: Floats, nodes: int, times: Floats, steps: int, limit: Deadline
) -> Table:
    """J at `times`, within that many `steps`. The bounds of a state that has a period must span it."""
    ends = zip(*bounds.T, periods, strict=True)
    axes = [np.linspace(low, high, nodes, endpoint=not period) for low, high, period in ends]
    x = system.tensor(np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes)))
    equation = _Equation(system.problem, axes, periods, steps)
    values = [to_numpy(system.terminal_cost.finite(x)).reshape([nodes] * len(axes))]
    for end, start in zip(times[:0:-1], times[-2::-1], strict=True):
        if limit.has_passed:
            raise RunError("The grid solution ran out of time.")
        t = x.new_full((len(x),), (start + end) / 2)
        B = system.B(x, t)
        parts = system.drift.finite(x, t), system.running_cost.finite(x, t), B, B @ system.sigma(x, t)
        values.append(equation.advance(values[-1], end - start, *map(to_numpy, parts)))
    return Table.through(np.array(values[::-1]), times, bounds, periods)


class _Equation:
    """Eq. 51. Lengths are counted in cells."""

    def __init__(self, problem: Problem, axes: list[Floats], periods: Floats, steps: float) -> None:
        self.R, self.limits = problem.R, Limits.create(problem.R, problem.control_limits)
        self.spacing, self.steps_left = np.array([nodes[1] - nodes[0] for nodes in axes]), steps
        # Paths slide along the edges. If they left, J would come from extrapolation, which is unstable.
        nodes, self.is_periodic = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1), periods > 0
        is_edge = (nodes == np.array([0, len(axes[0]) - 1])[:, None, None]) & ~self.is_periodic[:, None]
        self.velocity_bounds = np.where(is_edge, 0, np.array([-np.inf, np.inf])[:, None, None]).mT.copy()

    def advance(self, value: Floats, span: float, f: Floats, Q: Floats, B: Floats, noise: Floats) -> Floats:
        """J a `span` earlier. f, Q, B and the `noise` Bσ have a row for each node, or are constant."""
        from scipy.ndimage import maximum_filter

        from .weno import derivatives

        drift, B, noise = f / self.spacing, B / self.spacing[:, None], noise / self.spacing[:, None]
        gain, covariance = -B @ np.linalg.inv(self.R), noise @ noise.mT

        def growth(value: Floats, speeds: list[Floats] | None = None) -> tuple[Floats, list[Floats]]:
            """−∂J/∂t, and each axis's greatest speed beside each node. Later stages keep the first's."""
            along = [derivatives(value, *axis).reshape(3, -1) for axis in enumerate(self.is_periodic)]
            costates = np.array([slope for slope, _, _ in along]).T
            control = self.limits(times_vector(gain.mT, costates))
            velocity = (drift + times_vector(B, control)).clip(*self.velocity_bounds).T
            total = Q + sum((control.dot(self.R) * control).T) / 2 + sum(velocity * costates.T)
            speeds = speeds or [maximum_filter(abs(v).reshape(value.shape), 3).ravel() for v in velocity]
            for i, (_, kink, curvature) in enumerate(along):
                total += speeds[i] * kink + covariance[..., i, i] / 2 * curvature
            if value.ndim == 2 and covariance[..., 0, 1].any():
                mixed = derivatives(along[0][0].reshape(value.shape), 1, self.is_periodic[1])[0]
                total += covariance[..., 0, 1] * mixed.ravel()
            return total.reshape(value.shape), speeds

        while span > 0:
            first, speeds = growth(value)
            pace = sum(speed.max() + 1.5 * covariance[..., i, i].max() for i, speed in enumerate(speeds))
            count = max(np.ceil(span * pace / COURANT_NUMBER), 1)
            if not count <= self.steps_left:
                raise RunError("The grid solution diverged. Use more nodes or a smaller region.")
            step, self.steps_left = span / count, self.steps_left - 1
            stage = value + step * first
            stage = 0.75 * value + 0.25 * (stage + step * growth(stage, speeds)[0])
            value = (value + 2 * (stage + step * growth(stage, speeds)[0])) / 3
            span -= step
        return value
