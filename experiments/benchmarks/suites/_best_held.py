"""The best control that any controller with a hold can give, by dynamic programming on a grid."""

import numpy as np
import torch
from scipy import ndimage

from classical.checks import Floats
from classical.control import Problem
from classical.control.grid import GridSolution
from classical.control.tabulating import HERMITE_POINTS, HERMITE_WEIGHTS

NEWTON_STEPS, DELTA, MAX_STEP = 3, 0.1, 1.0


class BestHeld:
    """For one input without limits, one source of noise, and functions that do not depend on time."""

    def __init__(self, problem: Problem, grid: GridSolution, hold: float) -> None:
        self._problem, self._hold, self._axes = problem, hold, grid.axes
        self._spacing = np.array([nodes[1] - nodes[0] for nodes in grid.axes])
        mesh = np.stack(np.meshgrid(*grid.axes, indexing="ij"), -1)
        self._shape, self._x = mesh.shape[:-1], mesh.reshape(-1, problem.states)
        self._controls: dict[int, Floats] = {}
        value = problem.terminal_cost(torch.tensor(self._x)).numpy()
        control = grid(self._x, problem.horizon - hold)[:, 0]
        for period in reversed(range(round(problem.horizon / hold))):
            control, value = self._improve(control, self._spline(self._diffuse(value)))
            self._controls[period], value = self._spline(control), self._diffuse(value)

    def __call__(self, x: Floats, t: float) -> Floats:
        return self._look_up(self._controls[round(t / self._hold)], x)[:, None]

    def _improve(self, control: Floats, later: Floats) -> tuple[Floats, Floats]:
        """The control that costs least at each node, and that cost."""
        min_curvature = self._problem.R.item() * self._hold / 2
        for _ in range(NEWTON_STEPS):
            below, here, above = (self._cost(control + delta, later) for delta in (-DELTA, 0, DELTA))
            curvature = np.maximum((below + above - 2 * here) / DELTA**2, min_curvature)
            control = control - ((above - below) / (2 * DELTA * curvature)).clip(-MAX_STEP, MAX_STEP)
        return control, self._cost(control, later)

    def _cost(self, control: Floats, later: Floats) -> Floats:
        """One hold without noise, by Kutta's third-order method, and the value where it ends."""
        problem, hold = self._problem, self._hold
        x, forcing = torch.tensor(self._x), torch.tensor(control[:, None] @ problem.B.T)
        t = x.new_zeros(len(x))
        first = problem.drift(x, t) + forcing
        second = problem.drift(x + hold / 2 * first, t) + forcing
        third = problem.drift(x + hold * (2 * second - first), t) + forcing
        middle, end = x + hold / 4 * (first + second), x + hold / 6 * (first + 4 * second + third)
        running = (
            problem.running_cost(x, t) + 4 * problem.running_cost(middle, t) + problem.running_cost(end, t)
        )
        cost: Floats = hold * (running.numpy() / 6 + problem.R.item() / 2 * control**2)
        return cost + self._look_up(later, end.numpy())

    def _diffuse(self, value: Floats) -> Floats:
        """The mean after half a hold of noise."""
        noise_scale = (self._problem.B @ self._problem.sigma)[:, 0] * np.sqrt(self._hold / 2)
        spline = self._spline(value)
        mean: Floats = HERMITE_WEIGHTS @ [
            self._look_up(spline, self._x + point * noise_scale) for point in HERMITE_POINTS
        ]
        return mean

    def _spline(self, table: Floats) -> Floats:
        spline = table.reshape(self._shape)
        for axis in range(spline.ndim):
            mode = "grid-wrap" if axis in self._problem.angles else "mirror"
            spline = ndimage.spline_filter1d(spline, axis=axis, mode=mode)
        return spline

    def _look_up(self, spline: Floats, x: Floats) -> Floats:
        cells = ((x - [nodes[0] for nodes in self._axes]) / self._spacing).T
        for axis, count in enumerate(self._shape):
            if axis not in self._problem.angles:
                cells[axis] = cells[axis].clip(1, count - 2)
        values: Floats = ndimage.map_coordinates(spline, cells, mode="grid-wrap", prefilter=False)
        return values
