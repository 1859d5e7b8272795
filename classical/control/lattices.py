"""Chooses where a critic's table lies, and how fine it is."""

from dataclasses import replace

import numpy as np

from .arrays import to_numpy
from .assessing import Trial
from .critic import Critic
from .system import System
from .table import Lattice
from .tabulating import paths_per_node
from .targets import TRUSTED

FIRST_CELLS, MOST_CELLS = {1: 160, 2: 40, 3: 20}, {1: 160, 2: 100, 3: 30}
"""Along each axis, for each number of states. With one state, time steps limit the accuracy first."""
LEAST_CELLS, AMPLE_CELLS = 16, 64
MOST_WORK = 1e7
"""Nodes times paths times steps."""
TOLERABLE_RIPPLE, WANTED_RIPPLE = 4.5e-3, 1e-3


def most_cells(system: System, critic: Critic) -> int:
    """The finest lattice that would not take too long, or 0 if that is too coarse to be of use."""
    states = system.problem.states
    if states not in MOST_CELLS:
        return 0
    cells = min(MOST_CELLS[states], int((MOST_WORK / paths_per_node(system, critic)) ** (1 / states)) - 1)
    return cells if cells >= LEAST_CELLS else 0


def first_lattice(system: System, critic: Critic, trial: Trial) -> Lattice:
    """One that holds the policy's paths."""
    layout = critic.layout
    middle, half = layout.region.mean(1), np.diff(layout.region)[:, 0] / 2
    visited = np.quantile(trial.x - middle, [0.002, 0.998], axis=0)
    low, high = np.minimum(1.1 * visited[0], -TRUSTED * half), np.maximum(1.1 * visited[1], TRUSTED * half)
    closes = (layout.periods > 0) & (high - low > layout.periods)
    reach = np.where(closes, np.outer([-0.5, 0.5], layout.periods), [low, high])
    cells = min(FIRST_CELLS[len(middle)], most_cells(system, critic))
    return Lattice((middle + reach).T, layout.periods, cells)


def finer_lattice(system: System, critic: Critic) -> Lattice | None:
    """A lattice for a second try, if the critic's table is too coarse and one much finer is affordable."""
    assert critic.table is not None
    lattice, ripple = critic.table.lattice, _ripple(system, critic)
    # Beside a ridge, ripples shrink about with the square of the cells' width.
    cells = int(min(lattice.cells * np.sqrt(ripple / WANTED_RIPPLE), most_cells(system, critic)))
    return (
        replace(lattice, cells=cells) if ripple > TOLERABLE_RIPPLE and cells > 1.2 * lattice.cells else None
    )


def _ripple(system: System, critic: Critic) -> float:
    """The mean height in the box of the shortest waves that the table can hold, in the critic's size."""
    assert critic.table is not None
    table, (low, high) = critic.table, system.problem.box.T
    states, nodes = len(low), table.lattice.nodes
    coefficients = to_numpy(table.coefficients)
    waves = np.zeros(coefficients.shape)
    for axis in range(1, 1 + states):
        widths = [(2 * (other == axis),) * 2 for other in range(1 + states)]
        waves += np.pad(abs(np.diff(coefficients, 4, axis=axis)), widths, mode="edge")
    at_nodes = waves[:, *[slice(1, -1)] * states].reshape(len(table.times), -1)
    # A wave of height 1 at the nodes has coefficients of height 3, whose fourth differences are 48.
    heights = at_nodes[:, ((low <= nodes) & (nodes <= high)).all(1)] / 48
    return float(np.mean(heights.mean(1) / to_numpy(critic.at(table.times).size))) if heights.size else np.inf
