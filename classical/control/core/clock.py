"""A problem's own time scales, which set the time steps whatever the units."""

from typing import NamedTuple

import numpy as np

from ...checks import Floats
from .features import TimeFeatures

STEP = 0.4
"""The share of the fastest time constant that one step may take. The integrator is stable up to 2."""
LAYER_GAIN = 1.25
"""In a boundary layer, the optimal gain is about this divided by the time from its end."""


class Clock(NamedTuple):
    """A problem's horizon and rates, in its own unit of time."""

    horizon: float
    rate: float
    """The inverse of the fastest time constant, far from both ends."""
    initial_layer: float
    """The time in which paths leave the stiff parts of the box."""
    terminal_layer: float
    """How long before the horizon the terminal cost takes over."""
    variation: float
    """How fast the problem's functions change with time, as an angular frequency."""

    @property
    def features(self) -> TimeFeatures:
        """Time as the input of a model."""
        return TimeFeatures(self.horizon, self.terminal_layer)

    def grid(self, fineness: float = 1.0) -> Floats:
        """Times from 0 to the horizon. Steps shrink in both layers, and `fineness` divides them all."""
        times = [0.0]
        while times[-1] < self.horizon:
            nearest = min(times[-1] + self.initial_layer, self.horizon - times[-1] + self.terminal_layer)
            times.append(times[-1] + STEP / fineness / max(self.rate, LAYER_GAIN / nearest))
        # The last step ends past the horizon, so all are shortened a little.
        count = np.interp(self.horizon, times, np.arange(len(times)))
        grid = np.interp(np.linspace(0, count, len(times)), np.arange(len(times)), times)
        return np.append(grid[:-1], self.horizon)
