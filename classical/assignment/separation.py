"""The closest approach between any two agents, who move in straight lines between steps, by sweep and prune.

The agents are kept in order along one direction. Only those whose steps overlap along it can come close.
"""

import numpy as np

from ..checks import Floats, Ints
from ..compiled import kernel, step_kernel

DIRECTION = np.array([0.8, 0.48, 0.36])
"""A unit vector along no axis, so that a row of a formation is not seen end on."""
RESOLUTION = 1e-3
"""A run's search ends once two agents have come within this share of one step's noise."""


@step_kernel
def _least_squared_gap(before: Floats, after: Floats, first: int, second: int) -> float:
    along = length = 0.0
    for axis in range(before.shape[1]):
        gap = before[first, axis] - before[second, axis]
        change = after[first, axis] - after[second, axis] - gap
        along, length = along - gap * change, length + change**2
    share, least = min(along / length, 1.0) if along > 0 else 0.0, 0.0
    for axis in range(before.shape[1]):
        gap = before[first, axis] - before[second, axis]
        least += (gap + share * (after[first, axis] - after[second, axis] - gap)) ** 2
    return least


@kernel
def _sweep(before: Floats, after: Floats, order: Ints, resolution: float, distances: Floats) -> None:
    """Lower each run's `distances` by one step, and keep its `order` sorted."""
    runs, agents, dimensions = before.shape
    starts, steps, low, high = np.empty(agents), np.empty(agents), np.empty(agents), np.empty(agents)
    for run in range(runs):
        if distances[run] <= resolution:
            continue
        old, new, ranked, least = before[run], after[run], order[run], distances[run]
        for agent in range(agents):
            starts[agent] = steps[agent] = 0.0
            for axis in range(dimensions):
                starts[agent] += DIRECTION[axis] * old[agent, axis]
                steps[agent] += DIRECTION[axis] * (new[agent, axis] - old[agent, axis])
        common = steps.mean()  # What all move by brings no two closer.
        for last in range(agents):
            agent, place = ranked[last], last
            lower = starts[agent] + min(steps[agent] - common, 0.0)
            while place > 0 and low[place - 1] > lower:
                ranked[place], low[place], high[place] = ranked[place - 1], low[place - 1], high[place - 1]
                place -= 1
            ranked[place], low[place], high[place] = agent, lower, lower + abs(steps[agent] - common)
        for place in range(agents):
            other = place + 1
            while other < agents and low[other] < high[place] + least and least > resolution:
                squared = _least_squared_gap(old, new, ranked[place], ranked[other])
                if squared < least**2:
                    least = np.sqrt(squared)
                other += 1
        distances[run] = least


class ClosestApproach:
    """Follows positions of shape (runs, agents, dimensions). `distances` is each run's least so far.

    `noise` is the standard deviation of a step's noise.
    """

    def __init__(self, positions: Floats, noise: float) -> None:
        self._positions, self._resolution = positions.copy(), RESOLUTION * noise
        self._order = np.argsort(positions @ DIRECTION[: positions.shape[2]], axis=1)
        self.distances = np.full(len(positions), np.inf)
        self.move_to(positions)

    def move_to(self, positions: Floats) -> None:
        """Take in one step."""
        _sweep(self._positions, positions, self._order, self._resolution, self.distances)
        self._positions[:] = positions
