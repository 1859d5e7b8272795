"""The HJB equation (Eq. 51) solved on a grid, in one or two dimensions: a truth to judge critics by.

Fifth-order upwind differences in the states, taken as central ones and then their dissipation, and the
third-order Runge–Kutta method of Shu and Osher in time.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import instance
from ...checks import Floats, finite_array, whole_number
from ...errors import InputError, RunError, require
from ..arrays import times_vector, to_numpy
from ..core.deadline import Deadline
from ..core.limits import Limits
from ..core.table import Table
from ..problem import Problem, state_batch

if TYPE_CHECKING:
    from ..core.system import System

MAX_STEPS = 1_000_000
COURANT_NUMBER, GHOSTS, UNDERSHOOT = 1.2, 3, 0.1
FIRST = np.array([-1, 9, -45, 0, 45, -9, 1]) / 60
SECOND = np.array([0, -1, 16, -30, 16, -1, 0]) / 12
UPWINDING = np.array([1, -6, 15, -20, 15, -6, 1]) / 60


@dataclass(frozen=True, eq=False)
class GridSolution:
    """Called like a policy, it gives the optimal control."""

    table: Table
    system: "System"

    def __call__(self, x: ArrayLike, t: float) -> Floats:
        """The optimal controls (Eq. 53), (batch, m), for states (batch, n)."""
        states, t = self._checked(x, t)
        rows, system = np.atleast_2d(states), self.system
        arguments = map(system.tensor, (rows, np.full(len(rows), t), self.table.gradient(rows, t)))
        return np.reshape(to_numpy(system.limits(system.free_control(*arguments))), (*states.shape[:-1], -1))

    def value(self, x: ArrayLike, t: float) -> Floats:
        """The optimal cost-to-go J(x, t) of Eq. 50, (batch,)."""
        return self.table.value(*self._checked(x, t))

    def _checked(self, x: ArrayLike, t: float) -> tuple[Floats, float]:
        time = finite_array("t", t, ndim=0).clip(0, self.system.problem.horizon).item()
        return state_batch(x, self.system.problem.states), time


def solve_on_grid(problem: Problem, region: ArrayLike, *, nodes: int = 81, frames: int = 200) -> GridSolution:
    """Solve over `region`, which should reach well past where paths go, and keep J at `frames` times."""
    require("torch", extra="control")
    from ..core.system import System

    instance("problem", problem, Problem)
    bounds = finite_array("region", region, ndim=2)
    if problem.states > 2 or bounds.shape != problem.box.shape:
        raise InputError("A grid needs a problem of 1 or 2 states, and one (low, high) in region for each.")
    nodes, frames = whole_number("nodes", nodes, 11, 401), whole_number("frames", frames, 2, 1000)
    periods = np.where(np.isin(np.arange(problem.states), problem.angles), 2 * np.pi, 0.0)
    bounds[periods > 0] = -np.pi, np.pi
    # J changes fastest near the horizon, so frames crowd there.
    times, system = problem.horizon * (1 - np.linspace(1, 0, frames) ** 2), System(problem)
    return GridSolution(solve_hjb(system, bounds, periods, nodes, times, MAX_STEPS, Deadline()), system)


def solve_hjb(
    system: "System", bounds: Floats, periods: Floats, nodes: int, times: Floats, steps: int, limit: Deadline
) -> Table:
    """J at `times`, within that many `steps`. The bounds of a state that has a period must span it."""
    ends = zip(*bounds.T, periods, strict=True)
    axes = [np.linspace(low, high, nodes, endpoint=not period) for low, high, period in ends]
    shape = (nodes,) * len(axes)
    x = system.tensor(np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes)))
    equation = _Equation(system.problem, axes, periods, steps)
    values = [to_numpy(system.terminal_cost.finite(x)).reshape(shape)]
    least = values[0].min()
    for end, start in zip(times[:0:-1], times[-2::-1], strict=True):
        if limit.has_passed:
            raise RunError("The grid solution ran out of time.")
        t = x.new_full((len(x),), (start + end) / 2)
        B = system.B(x, t)
        parts = system.drift.finite(x, t), system.running_cost.finite(x, t), B, B @ system.sigma(x, t)
        values.append(equation.advance(values[-1], end - start, *map(to_numpy, parts)))
        # Beside a narrow valley, J can undershoot what any path costs. The control then chases that.
        least += (end - start) * float(parts[1].min())
        if values[-1].min() < least - UNDERSHOOT * np.ptp(values[-1]) - 1e-9 * abs(least):
            raise RunError("The grid is too coarse for this problem. Use more nodes or a smaller region.")
    return Table.through(np.array(values[::-1]), times, bounds, periods)


class _Equation:
    """Eq. 51. Lengths are counted in cells."""

    def __init__(self, problem: Problem, axes: list[Floats], periods: Floats, steps: float) -> None:
        self.R, self.limits = problem.R, Limits.create(problem.R, problem.control_limits)
        self.spacing, self.steps_left = np.array([nodes[1] - nodes[0] for nodes in axes]), steps
        # Paths slide along the edges. If they left, J would come from extrapolation, which is unstable.
        nodes = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
        is_edge = (nodes == np.array([0, len(axes[0]) - 1])[:, None, None]) & (periods == 0)[:, None]
        self.velocity_bounds = np.where(is_edge, 0, np.array([-np.inf, np.inf])[:, None, None]).mT.copy()
        self.first, self.second, self.upwinding = (
            [_difference_matrix(stencil, len(axes[0]), period > 0) for period in periods]
            for stencil in (FIRST, SECOND, UPWINDING)
        )

    def advance(self, value: Floats, span: float, f: Floats, Q: Floats, B: Floats, noise: Floats) -> Floats:
        """J a `span` earlier. f, Q, B and the `noise` Bσ have a row for each node, or are constant."""
        from scipy.ndimage import maximum_filter

        drift, B, noise = f / self.spacing, B / self.spacing[:, None], noise / self.spacing[:, None]
        gain, covariance = -B @ np.linalg.inv(self.R), noise @ noise.mT
        noisy = [(i, j) for i, j in np.ndindex(drift.shape[1:] * 2) if i >= j and covariance[..., i, j].any()]

        def growth(value: Floats) -> tuple[Floats, Floats]:
            """−∂J/∂t by central differences, and the velocities."""
            slopes = np.array([_along(self.first, axis, value) for axis in range(value.ndim)])
            control = self.limits(times_vector(gain.mT, costates := slopes.reshape(value.ndim, -1).T))
            velocity = (drift + times_vector(B, control)).clip(*self.velocity_bounds)
            total = Q + sum((control.dot(self.R) * control).T) / 2 + sum(velocity.T * costates.T)
            for i, j in noisy:
                bend = _along(self.second, i, value) / 2 if i == j else _along(self.first, j, slopes[i])
                total += covariance[..., i, j] * bend.ravel()
            return total.reshape(value.shape), velocity

        while span > 0:
            first, velocity = growth(value)
            speeds = [abs(component).reshape(value.shape) for component in velocity.T]
            pace = sum(speed.max() + 1.5 * covariance[..., i, i].max() for i, speed in enumerate(speeds))
            count = max(np.ceil(span * pace / COURANT_NUMBER), 1)
            if not count <= self.steps_left:
                raise RunError("The grid solution diverged. Use more nodes or a smaller region.")
            step, self.steps_left = span / count, self.steps_left - 1
            stage = value + step * first
            stage = 0.75 * value + 0.25 * (stage + step * growth(stage)[0])
            value = (value + 2 * (stage + step * growth(stage)[0])) / 3
            # Local Lax–Friedrichs. On a ridge a node's own speed is zero, and a spike would grow there.
            for axis, speed in enumerate(speeds):
                value += step * maximum_filter(speed, 3) * _along(self.upwinding, axis, value)
            span -= step
        return value


def _along(matrices: list[Floats], axis: int, value: Floats) -> Floats:
    if axis == value.ndim - 1:
        return value @ matrices[axis].T
    return (matrices[axis] @ value.reshape(*value.shape[: axis + 1], -1)).reshape(value.shape)


def _difference_matrix(stencil: Floats, nodes: int, is_periodic: bool) -> Floats:
    """A stencil as a matrix. Past the ends, values wrap around or continue in a straight line."""
    extended = list(np.eye(nodes))
    if is_periodic:
        extended = extended[-GHOSTS:] + extended + extended[:GHOSTS]
    else:
        for _ in range(GHOSTS):
            extended.insert(0, 2 * extended[0] - extended[1])
            extended.append(2 * extended[-1] - extended[-2])
    return np.array([stencil @ extended[node : node + len(stencil)] for node in range(nodes)])
