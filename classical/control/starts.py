"""Where training's windows start: half anywhere in the region, and half where the policy leads."""

import numpy as np

from ..checks import Floats
from .layout import Layout
from .survey import uniform


class Starts:
    """Keeps walkers: paths that set out from the box and go on from one iteration to the next."""

    def __init__(self, layout: Layout, box: Floats, rng: np.random.Generator) -> None:
        self._layout, self._box, self._rng = layout, box, rng
        self._states, self._times = np.empty((0, len(box))), np.empty(0)

    def fresh(self, count: int) -> tuple[Floats, Floats]:
        """Random states of the region, (count, n), and times, (count,)."""
        return uniform(self._layout.region, count, self._rng), self._spread_times(count)

    def draw(self, count: int) -> tuple[Floats, Floats, int]:
        """States and times, and how many of the first are fresh. The rest are walkers."""
        states, times = self.fresh(count // 2)
        launched = max(0, count - len(times) - len(self._times))
        launch_times = self._spread_times(launched) * (self._rng.random(launched) < 0.5)
        return (
            np.concatenate([states, self._states, uniform(self._box, launched, self._rng)]),
            np.concatenate([times, self._times, launch_times]),
            len(times),
        )

    def follow(self, visited: Floats, windows: Floats, fresh: int) -> None:
        """Move each walker to a random step of its window. Those that finish or stray are retired.

        Some fresh starts take the place of walkers, so that the critic also learns where their windows end.
        """
        layout, walkers = self._layout, np.arange(fresh, windows.shape[1])
        walkers[self._rng.choice(len(walkers), fresh // 10, replace=False)] = np.arange(fresh // 10)
        moving_steps = (np.diff(windows[:, walkers], axis=0) > 0).sum(0)
        stops = self._rng.integers(1, moving_steps.clip(1) + 1)
        states, times = visited[stops, walkers], windows[stops, walkers]
        reach = np.where(layout.periods > 0, np.inf, 3 * layout.scales)
        keep = (times < layout.clock.horizon) & (abs(states - layout.region.mean(1)) < reach).all(1)
        self._states, self._times = states[keep], times[keep]

    def _spread_times(self, count: int) -> Floats:
        """Half are even in time, and half even in the logarithm of the time left. Some are 0."""
        clock, shares = self._layout.clock, self._rng.uniform(0, 1.08, count)
        left = np.where(
            np.arange(count) % 2, clock.horizon * shares, clock.layer * np.expm1(clock.depth * shares)
        )
        return (clock.horizon - left).clip(0)
