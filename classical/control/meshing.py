"""Chooses where a critic's table lies, and how fine it is."""

from dataclasses import replace

import numpy as np

from .arrays import to_numpy
from .assessing import Trial
from .critic import Critic
from .lattice import Lattice
from .system import System
from .tabulating import paths_per_node
from .targets import TRUSTED

FIRST_CELLS, MAX_CELLS = {1: 160, 2: 40, 3: 20}, {1: 160, 2: 100, 3: 30}
"""Along each axis, for each number of states. With one state, time steps limit the accuracy first."""
MIN_CELLS, AMPLE_CELLS = 16, 64
CHEAP_WORK, MAX_WORK = 2e6, 1e7
"""Nodes times paths times steps."""
TOLERABLE_RIPPLE = 7e-3


def most_cells(system: System, critic: Critic, work: float = MAX_WORK) -> int:
    """The finest lattice within `work`, or 0 if that is too coarse to be of use."""
    states = system.problem.states
    if states not in MAX_CELLS:
        return 0
    cells = min(MAX_CELLS[states], int((work / paths_per_node(system, critic)) ** (1 / states)) - 1)
    return cells if cells >= MIN_CELLS else 0


def first_lattice(system: System, critic: Critic, trial: Trial, *, is_good: bool) -> Lattice | None:
    """A cheap one that holds the policy's paths, if any. `is_good` says that the control needs no table."""
    if not most_cells(system, critic):
        return None
    cells, cheap = FIRST_CELLS[system.problem.states], most_cells(system, critic, CHEAP_WORK)
    if is_good and cheap < cells:
        return None
    # What a good critic misses is small and smooth.
    cells = 2 * cells // 3 if is_good else min(cells, cheap or MIN_CELLS)
    layout = critic.layout
    middle, half = layout.region.mean(1), np.diff(layout.region)[:, 0] / 2
    visited = np.quantile(trial.x - middle, [0.002, 0.998], axis=0)
    low, high = np.minimum(1.1 * visited[0], -TRUSTED * half), np.maximum(1.1 * visited[1], TRUSTED * half)
    closes = (layout.periods > 0) & (high - low > layout.periods)
    reach = np.where(closes, np.outer([-0.5, 0.5], layout.periods), [low, high])
    return Lattice((middle + reach).T, layout.periods, cells)


def finer_lattice(system: System, critic: Critic, *, is_borne_out: bool) -> Lattice | None:
    """A lattice for a second try, if the critic's table is too coarse and one much finer is affordable."""
    assert critic.table is not None
    lattice, cells = critic.table.lattice, most_cells(system, critic)
    if cells < 1.2 * lattice.cells or (is_borne_out and _ripple(system, critic) < TOLERABLE_RIPPLE):
        return None
    return replace(lattice, cells=cells)


def _ripple(system: System, critic: Critic) -> float:
    """The mean height in the region of the shortest waves that the table can hold, in the critic's size."""
    assert critic.table is not None
    table, is_inside = critic.table, critic.table.lattice.within(critic.layout.region)
    frames = to_numpy(table.coefficients)[:, *[slice(1, -1)] * system.problem.states]
    heights = np.array([abs(table.lattice.ripples(frame)[is_inside]).sum() for frame in frames])
    return float(np.mean(heights / to_numpy(critic.at(table.times).size))) / max(1, int(is_inside.sum()))
