"""The HJB equation (Eq. 51) solved on a grid, in one or two dimensions: a truth to judge critics by.

Fifth-order upwind differences in the states, and the third-order Runge–Kutta method of Shu and Osher in time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance
from ..checks import Floats, finite_array, whole_number
from ..errors import InputError, RunError, require
from .arrays import to_numpy
from .law import Law
from .problem import Problem, state_batch

GHOSTS = 3
FIRST = np.array([-1, 9, -45, 0, 45, -9, 1]) / 60
SECOND = np.array([0, -1, 16, -30, 16, -1, 0]) / 12
UPWINDING = np.array([1, -6, 15, -20, 15, -6, 1]) / 60


@dataclass(frozen=True, eq=False)
class GridSolution:
    """Called like a policy, it gives the optimal control."""

    axes: list[Floats]
    times: Floats
    tables: Floats
    """At each time, J and then each entry of ∇J, over the grid."""
    angles: tuple[int, ...]
    law: Law

    def __call__(self, x: ArrayLike, t: float) -> Floats:
        """The optimal controls (Eq. 53), (batch, m), for states (batch, n)."""
        gradient = np.stack([self._look_up(1 + axis, x, t) for axis in range(len(self.axes))], -1)
        control: Floats = self.law(gradient)
        return control

    def value(self, x: ArrayLike, t: float) -> Floats:
        """The optimal cost-to-go J(x, t) of Eq. 50, (batch,)."""
        return self._look_up(0, x, t)

    @cached_property
    def _splines(self) -> Floats:
        """Cubic splines of the tables. Each angle's axis is repeated past both ends."""
        from scipy import ndimage

        splines = self.tables
        for axis in range(len(self.axes)):
            is_angle = axis in self.angles
            splines = ndimage.spline_filter1d(
                splines, axis=axis + 2, mode="grid-wrap" if is_angle else "mirror"
            )
            widths = [(GHOSTS * (other == axis + 2),) * 2 for other in range(splines.ndim)]
            splines = np.pad(splines, widths, mode="wrap" if is_angle else "reflect")
        return splines

    def _look_up(self, table: int, x: ArrayLike, t: float) -> Floats:
        from scipy import ndimage

        x, t = state_batch(x, len(self.axes)), finite_array("t", t, ndim=0).item()
        cells = []
        for axis, (nodes, states) in enumerate(zip(self.axes, np.atleast_2d(x).T, strict=True)):
            cell = (states - nodes[0]) / (nodes[1] - nodes[0])
            cells.append(
                GHOSTS + (cell % len(nodes) if axis in self.angles else cell.clip(0, len(nodes) - 1))
            )
        place = float(np.interp(t, self.times, np.arange(len(self.times))))
        before = min(int(place), len(self.times) - 2)
        earlier, later = self._splines[before : before + 2, table]
        spline = earlier + (place - before) * (later - earlier)
        values: Floats = ndimage.map_coordinates(spline, cells, prefilter=False).reshape(x.shape[:-1])
        return values


def solve_on_grid(problem: Problem, region: ArrayLike, *, nodes: int = 81, frames: int = 200) -> GridSolution:
    """Solve over `region`, which should reach well past where paths go, and keep J at `frames` times."""
    require("torch", extra="control")
    from .system import System

    instance("problem", problem, Problem)
    bounds = finite_array("region", region, ndim=2)
    if problem.states > 2 or bounds.shape != problem.box.shape:
        raise InputError("A grid needs a problem of 1 or 2 states, and one (low, high) in region for each.")
    nodes, frames = whole_number("nodes", nodes, 11, 401), whole_number("frames", frames, 2, 1000)
    axes = [
        np.linspace(-np.pi, np.pi, nodes, endpoint=False)
        if axis in problem.angles
        else np.linspace(low, high, nodes)
        for axis, (low, high) in enumerate(bounds)
    ]
    system, shape = System(problem), (nodes,) * problem.states
    x = system.tensor(np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, problem.states))
    equation = _Equation(problem, axes)
    # J changes fastest near the horizon, so frames crowd there.
    times = problem.horizon * (1 - np.linspace(1, 0, frames) ** 2)
    value = to_numpy(system.terminal_cost.finite(x)).reshape(shape)
    tables = [equation.table(value)]
    for end, start in zip(times[:0:-1], times[-2::-1], strict=True):
        middle = x.new_full((len(x),), (start + end) / 2)
        drift = to_numpy(system.drift.finite(x, middle)).reshape(*shape, -1)
        value = equation.advance(
            value, drift, to_numpy(system.running_cost.finite(x, middle)).reshape(shape), end - start
        )
        tables.append(equation.table(value))
    return GridSolution(axes, times, np.array(tables[::-1]), problem.angles, equation.law)


class _Equation:
    def __init__(self, problem: Problem, axes: list[Floats]) -> None:
        self.problem, self.law = problem, Law.create(problem.B, problem.R, problem.control_limits)
        self.spacing = np.array([nodes[1] - nodes[0] for nodes in axes])
        diffusion = problem.B @ problem.sigma / self.spacing[:, None]
        self.covariance = diffusion @ diffusion.T
        self.first, self.second, self.upwinding = (
            [
                _difference_matrix(stencil, len(nodes), axis in problem.angles)
                for axis, nodes in enumerate(axes)
            ]
            for stencil in (FIRST, SECOND, UPWINDING)
        )

    def table(self, value: Floats) -> Floats:
        return np.array(
            [value, *(_along(self.first, axis, value) / self.spacing[axis] for axis in range(value.ndim))]
        )

    def advance(self, value: Floats, drift: Floats, cost: Floats, duration: float) -> Floats:
        while duration > 0:
            growth, pace = self._growth(value, drift, cost)
            if not duration * pace < 1e5:
                raise RunError("The grid solution diverged. Use more nodes or a smaller region.")
            step = duration / max(1, np.ceil(duration * pace / 1.2))
            stage = value + step * growth
            stage = 0.75 * value + 0.25 * (stage + step * self._growth(stage, drift, cost)[0])
            value = (value + 2 * (stage + step * self._growth(stage, drift, cost)[0])) / 3
            duration -= step
        return value

    def _growth(self, value: Floats, drift: Floats, cost: Floats) -> tuple[Floats, float]:
        """−∂J/∂t, and the rate that limits a stable step."""
        slopes = [_along(self.first, axis, value) for axis in range(value.ndim)]
        control = self.law(np.stack(slopes, -1).reshape(value.size, -1) / self.spacing)
        velocity = (drift + (control @ self.problem.B.T).reshape(drift.shape)) / self.spacing
        growth = cost + np.einsum("ij,ij->i", control @ self.problem.R, control).reshape(value.shape) / 2
        pace = 0.0
        for axis, slope in enumerate(slopes):
            speed, variance = abs(velocity[..., axis]), self.covariance[axis, axis]
            growth += velocity[..., axis] * slope + speed * _along(self.upwinding, axis, value)
            growth += variance / 2 * _along(self.second, axis, value)
            pace += speed.max() + 1.5 * variance
        if value.ndim == 2 and self.covariance[0, 1]:
            growth += self.covariance[0, 1] * _along(self.first, 1, slopes[0])
        return growth, pace


def _along(matrices: list[Floats], axis: int, value: Floats) -> Floats:
    return matrices[0] @ value if axis == 0 else value @ matrices[1].T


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
