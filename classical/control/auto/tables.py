"""With one or two states, dynamic programming on a grid that holds all good paths from the box."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...checks import Floats
from ...errors import InputError, RunError
from ..arrays import to_numpy
from ..core.deadline import Deadline
from ..core.scaling import uniform
from ..core.table import Table
from ..reference.hjb import Grid, even_axes, solve_hjb
from .settings import SETTINGS
from .validation import Validation


def table_critics(validation: Validation, allowance: Callable[[], Deadline]) -> Iterator[Table]:
    """A table on an even grid, and then on finer, graded ones."""
    periods, grid, system = validation.periods, validation.grid, validation.system
    bounds, steps = _with_margins(validation), SETTINGS.table_steps[len(periods) - 1]
    closed = np.where(np.diff(bounds)[:, 0] >= periods, periods, 0)
    bounds[closed > 0] = (bounds.mean(1)[:, None] + np.outer(closed, [-0.5, 0.5]))[closed > 0]
    # A long horizon can make it too slow, and a function need not be finite outside the box.
    with contextlib.suppress(RunError, InputError):
        for attempt, nodes in enumerate(SETTINGS.table_nodes[len(periods) - 1]):
            affordable = int(SETTINGS.stored_numbers / nodes ** len(periods))
            frames = min(len(grid), max(SETTINGS.frames, affordable))
            times = np.interp(np.linspace(0, len(grid) - 1, frames), np.arange(len(grid)), grid)
            axes = even_axes(bounds, closed, nodes)
            mesh = Grid(_graded(validation, axes) if attempt else axes, closed, validation.region)
            table = solve_hjb(system, mesh, times, steps, allowance().part(0.6))
            if system.terminal_cost.has_jumps:  # The last steps would call for unbounded controls.
                table.coefficients[-SETTINGS.frames_of_jump :] = table.coefficients[-SETTINGS.frames_of_jump]
            yield replace(table, periods=periods, coefficients=table.coefficients.astype(np.float32))


def _with_margins(validation: Validation) -> Floats:
    """The region, widened on each side for as long as the drift stays moderate. That keeps off a pole."""
    system, region, bounds = validation.system, validation.region, validation.region.copy()
    x, margins = uniform(region, 64, validation.planner.rng), np.linspace(0, SETTINGS.table_margins, 26).T
    for axis, side in np.ndindex(region.shape):
        edges = region[axis, side] + margins[side] * (region[axis, side] - region[axis, 1 - side])
        faces = system.tensor(np.where(np.arange(len(region)) == axis, edges[:, None, None], x)).flatten(0, 1)
        velocities = system.drift(faces, 0 * faces[:, 0]) / system.half_widths
        speeds = velocities.abs().reshape(len(edges), -1).amax(1)
        is_moderate = speeds <= SETTINGS.faster_in_margin * (speeds[0] + 1 / system.problem.horizon)
        bounds[axis, side] = edges[max(0, int(is_moderate.cumprod(0).sum()) - 1)]
    return bounds


def _graded(validation: Validation, even: Floats) -> Floats:
    """Nodes that crowd where paths go. A third follow them, a third the box, and a third stay as they are."""
    system, visited, nodes, ends = validation.system, validation.visited, even.shape[1], even.T[[0, -1]]
    spread = [np.linspace(low, high, len(visited)) for low, high in (ends, system.problem.box.T)]
    shifts = np.quantile(np.vstack([visited, *spread]).clip(*ends), np.linspace(0, 1, nodes), axis=0).T - even
    # Continued as an odd function, the shifts stay zero at both ends.
    shifts = gaussian_filter1d(np.c_[shifts, -shifts[:, -2:0:-1]], SETTINGS.grading * nodes, mode="wrap")
    x, t = system.tensor(visited), system.tensor(0 * visited[:, 0])
    variances = to_numpy(system.B(x, t) @ system.sigma(x, t)) ** 2
    noise = np.sqrt(variances.sum(-1).reshape(-1, len(even)).mean(0) * system.problem.horizon)
    finest = (SETTINGS.finest_cell[1] * noise / np.diff(even)[:, 0]).clip(SETTINGS.finest_cell[0], 1)
    return np.asarray(even + ((1 - finest) * (validation.periods == 0))[:, None] * shifts[:, :nodes])
