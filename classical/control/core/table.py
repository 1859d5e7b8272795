"""A function of a few states and of time: cubic splines over a grid, interpolated linearly in time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import Floats

PADDING = 12
"""Values are continued by this many nodes past each end, so that the filter's own boundary has no effect."""


@dataclass(frozen=True, eq=False)
class Table:
    """Past its bounds it keeps the value and the gradient of the edge. An angle is first turned into them."""

    times: Floats
    bounds: Floats
    """One (low, high) for each state."""
    periods: Floats
    coefficients: Floats
    """Of uniform B-splines: (times, cells + 3, ...), with an axis for each state."""

    @classmethod
    def through(cls, values: Floats, times: Floats, bounds: Floats, periods: Floats) -> "Table":
        """The table through values, (times, nodes, ...). An angle has no node at its upper bound."""
        from scipy.ndimage import spline_filter1d

        for axis, period in enumerate(periods, 1):
            widths = [(PADDING, PADDING + bool(period))] + [(0, 0)] * len(periods)
            mode: Any = {"mode": "wrap"} if period else {"mode": "reflect", "reflect_type": "odd"}
            padded = np.pad(values.swapaxes(0, axis), widths, **mode)
            values = spline_filter1d(padded, axis=0)[PADDING - 1 : 1 - PADDING].swapaxes(0, axis)
        return cls(times, bounds, periods, values)

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """The values, (batch,), at states (batch, n)."""
        return np.asarray(self._spline(self._points(x, t)))

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """The gradients in x, (batch, n)."""
        points, each_state = self._points(x, t), np.eye(1 + x.shape[-1], dtype=np.int64)[1:]
        return np.array([self._spline(points, nu=orders) for orders in each_state]).T

    def turned(self, x: Floats, towards: Floats) -> Any:
        """The states, with each angle within half a period of that in `towards`."""
        return x - self.periods * np.rint((x - towards) / (self.periods + (self.periods == 0)))

    def _points(self, x: Floats, t: Floats | float) -> Floats:
        points, (low, high) = np.empty((*x.shape[:-1], 1 + x.shape[-1])), self.bounds.T
        points[..., 0], points[..., 1:] = t, self.turned(x, (low + high) / 2).clip(low, high)
        return points

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import NdBSpline

        knots = [
            low + float(high - low) / (size - 3) * np.arange(-3, size + 1)
            for (low, high), size in zip(self.bounds, self.coefficients.shape[1:], strict=True)
        ]
        in_time, degrees = np.pad(self.times, 1, "edge"), (1, *[3] * len(knots))
        return NdBSpline((in_time, *knots), self.coefficients.astype(np.float64), degrees)
