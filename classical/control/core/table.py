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
    axes: Floats | None = None
    """Each state's nodes, (n, nodes), if they are unevenly spaced. The splines then take `evened` states."""

    @classmethod
    def through(cls, values: Floats, times: Floats, axes: Floats, periods: Floats) -> "Table":
        """The table through values, (times, nodes, ...). An angle has no node at its upper bound."""
        for axis, period in enumerate(periods, 1):
            mode: Any = {"mode": "wrap"} if period else {"mode": "reflect", "reflect_type": "odd"}
            widths = [(PADDING, PADDING + bool(period))] + [(0, 0)] * len(periods)
            padded = np.pad(values.swapaxes(0, axis), widths, **mode)
            values = _coefficients(padded)[PADDING - 4 : 4 - PADDING].swapaxes(0, axis)
        bounds = np.c_[axes[:, 0], np.where(periods > 0, axes[:, 0] + periods, axes[:, -1])]
        is_even = np.allclose(np.diff(axes) / np.diff(axes)[:, :1], 1)
        return cls(times, bounds, periods, values, None if is_even else axes)

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """The values, (batch,), at states (batch, n)."""
        return np.asarray(self._spline(self._points(x, t)[0]))

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """The gradients in x, (batch, n)."""
        (points, slopes), each_state = self._points(x, t), np.eye(1 + x.shape[-1], dtype=np.int64)[1:]
        return np.asarray(np.array([self._spline(points, nu=orders) for orders in each_state]).T * slopes)

    def turned(self, x: Floats, towards: Floats) -> Any:
        """The states, with each angle within half a period of that in `towards`."""
        return x - self.periods * np.rint((x - towards) / (self.periods + (self.periods == 0)))

    def _points(self, x: Floats, t: Floats | float) -> tuple[Floats, Floats]:
        """The splines' arguments, (t, y), and dy/dx."""
        points, slopes, (low, high) = (
            np.empty((*x.shape[:-1], 1 + x.shape[-1])),
            np.ones(x.shape),
            self.bounds.T,
        )
        points[..., 0], points[..., 1:] = t, self.turned(x, (low + high) / 2).clip(low, high)
        for i, y in enumerate(self._maps):
            points[..., 1 + i], slopes[..., i] = y(points[..., 1 + i]), y(points[..., 1 + i], 1)
        return points, slopes

    @cached_property
    def _maps(self) -> list[Any]:
        return [] if self.axes is None else [evened(axis) for axis in self.axes]

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import NdBSpline

        knots = [
            low + float(high - low) / (size - 3) * np.arange(-3, size + 1)
            for (low, high), size in zip(self.bounds, self.coefficients.shape[1:], strict=True)
        ]
        in_time, degrees = np.pad(self.times, 1, "edge"), (1, *[3] * len(knots))
        return NdBSpline((in_time, *knots), self.coefficients.astype(np.float64), degrees)


def _coefficients(values: Floats) -> Floats:
    """Of the spline through the values along the first axis, for all but three nodes at each end.

    Beside a jump that spline would ripple, and the control would point the wrong way. So a coefficient may
    differ from its value only by the mean of two second differences on its smoother side. On smooth values it
    differs by about a sixth of one.
    """
    from scipy.ndimage import spline_filter1d

    bends = abs(np.diff(values, 2, axis=0))
    room = np.minimum(bends[:-4] + bends[1:-3], bends[3:-1] + bends[4:]) / 2
    return np.asarray(spline_filter1d(values, axis=0)[3:-3].clip(values[3:-3] - room, values[3:-3] + room))


def evened(axis: Floats) -> Any:
    """The smooth map y(x) that spaces these nodes evenly, between the same ends."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(axis, np.linspace(axis[0], axis[-1], len(axis)))
