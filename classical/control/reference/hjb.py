"""Finite differences for the HJB equation (Eq. 51), backwards from the horizon.

WENO derivatives in the states, with local Lax–Friedrichs dissipation, and the third-order Runge–Kutta method
of Shu and Osher in time. A node that is too fast for the step takes a shorter one of its own (local time
stepping). Paths then cross it later, but by the same route and at the same cost.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...checks import Floats
from ...errors import RunError
from ..arrays import Array, times_vector, to_numpy
from ..core.deadline import Deadline
from ..core.limits import Limits
from ..core.system import System
from ..core.table import Table, evened
from ..problem import Problem
from .weno import derivatives

COURANT_NUMBER = 1.2
CROSSINGS, OVER_MEDIAN = 20, 8
"""Steps resolve paths that cross the grid this often in the horizon, and this multiple of the box's pace."""


class Grid(NamedTuple):
    """Nodes for one state or two."""

    axes: Floats
    """(n, nodes). Those of a state that has a period span it, with no node at the upper bound."""
    periods: Floats
    region: Floats
    """The part that paths visit. The step need not resolve the rest."""


def even_axes(bounds: Floats, periods: Floats, nodes: int) -> Floats:
    """Evenly spaced nodes over `bounds`, (n, 2), as a grid's `axes`."""
    ends = zip(*bounds.T, periods, strict=True)
    return np.array([np.linspace(low, high, nodes, endpoint=not period) for low, high, period in ends])


def solve_hjb(system: System, grid: Grid, times: Floats, steps: int, limit: Deadline) -> Table:
    """J at `times`, within that many `steps`."""
    x, equation = system.tensor(_at_nodes(grid.axes).T.copy()), _Equation(system.problem, grid, steps)
    values = [to_numpy(system.terminal_cost.finite(x)).reshape([len(axis) for axis in grid.axes])]
    for end, start in zip(times[:0:-1], times[-2::-1], strict=True):
        if limit.has_passed:
            raise RunError("The grid solution ran out of time.")
        t = x.new_full((len(x),), (start + end) / 2)
        B = system.B(x, t)
        parts = system.drift.finite(x, t), system.running_cost.finite(x, t), B, B @ system.sigma(x, t)
        values.append(equation.advance(values[-1], end - start, *map(to_numpy, parts)))
    return Table.through(np.array(values[::-1]), times, grid.axes, grid.periods)


def _at_nodes(along_axes: Iterable[Floats]) -> Floats:
    """For each state, its own axis's entry at every node, as (n, all nodes)."""
    return np.array([each.ravel() for each in np.meshgrid(*along_axes, indexing="ij")])


class _Equation:
    """Eq. 51 in the coordinates y(x) that count cells. A pace is the inverse of the longest stable step."""

    def __init__(self, problem: Problem, grid: Grid, steps: float) -> None:
        self.R, self.limits = problem.R, Limits.create(problem.R, problem.control_limits)
        self.is_periodic, self.steps_left, x = grid.periods > 0, steps, _at_nodes(grid.axes)
        self.slopes, self.bends = (
            _at_nodes(evened(axis)(axis, order) / np.diff(axis).mean() for axis in grid.axes)
            for order in (1, 2)
        )
        outside = (abs(x - x.clip(*part.T[..., None])) * self.slopes for part in (problem.box, grid.region))
        self.in_box, self.in_region = ((cells <= cells.min(1)[:, None] + 1).all(0) for cells in outside)
        self.fast = CROSSINGS * grid.axes.shape[1] / problem.horizon
        # Paths slide along the edges. If they left, J would come from extrapolation, which is unstable.
        is_edge = (x == grid.axes.T[[0, -1], :, None]) & ~self.is_periodic[:, None]
        self.velocity_bounds = np.where(is_edge, 0, np.array([-np.inf, np.inf])[:, None, None])

    def advance(self, value: Floats, span: float, f: Floats, Q: Floats, B: Floats, noise: Floats) -> Floats:
        """J a `span` earlier. f, Q, B and the `noise` Bσ have a row for each node, or are constant."""
        gain, covariance = -np.linalg.inv(self.R) @ B.mT, np.atleast_3d((noise @ noise.mT).T)
        drift = f.T * self.slopes + covariance.diagonal().T / 2 * self.bends  # Itô's lemma.
        covariance = covariance * self.slopes * self.slopes[:, None]
        diffusion, is_correlated = 1.5 * covariance.trace(), value.ndim == 2 and covariance[0, 1].any()

        def growth(value: Floats) -> tuple[Floats, Floats]:
            """−∂J/∂t and the pace at each node."""
            along = [derivatives(value, *axis).reshape(3, -1) for axis in enumerate(self.is_periodic)]
            costates = np.array([slope for slope, _, _ in along])
            control = self.limits(times_vector(gain, (costates * self.slopes).T))
            velocity = (drift + times_vector(B, control).T * self.slopes).clip(*self.velocity_bounds)
            total, pace = Q + sum((control.dot(self.R) * control).T) / 2 + sum(velocity * costates), diffusion
            for i, (_, kink, curvature) in enumerate(along):
                speed = maximum_filter1d(abs(velocity[i]).reshape(value.shape), 3, i).ravel()
                total, pace = total + speed * kink + covariance[i, i] / 2 * curvature, pace + speed
            if is_correlated:
                mixed = derivatives(costates[0].reshape(value.shape), 1, self.is_periodic[1])[0]
                total += covariance[0, 1] * mixed.ravel()
            return total, pace / COURANT_NUMBER

        def euler(value: Floats, total: Floats, pace: Floats) -> Array:
            # A pace may grow by a tenth during a step before its node is slowed.
            return value + (total / np.maximum(1 / step, pace / 1.1)).reshape(value.shape)

        while span > 0:
            total, pace = growth(value)
            resolved = max(self.fast, OVER_MEDIAN * np.median(pace[self.in_box])) + diffusion.max()
            count = max(np.ceil(span * min(pace[self.in_region].max(), resolved)), 1)
            if not (count <= self.steps_left and np.isfinite(total).all()):
                raise RunError("The grid solution diverged. Use more nodes or a smaller region.")
            step, self.steps_left = span / count, self.steps_left - 1
            stage = euler(value, total, pace)
            stage = 0.75 * value + 0.25 * euler(stage, *growth(stage))
            value = (value + 2 * euler(stage, *growth(stage))) / 3
            span -= step
        return value
