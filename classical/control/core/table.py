"""A function of a few states and of time: cubic splines over a grid, interpolated linearly in time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...checks import Floats
from ...compiled import kernel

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
    """Each state's nodes, (n, nodes), or None if they are evenly spaced. The splines take `evened` states."""

    @classmethod
    def through(cls, values: Floats, times: Floats, axes: Floats, periods: Floats) -> "Table":
        """The table through values, (times, nodes, ...). An angle has no node at its upper bound."""
        for axis, period in enumerate(periods, 1):
            mode: Any = {"mode": "wrap"} if period else {"mode": "reflect", "reflect_type": "odd"}
            widths = [(PADDING, PADDING + bool(period))] + [(0, 0)] * len(periods)
            padded = np.pad(values.swapaxes(0, axis), widths, **mode)
            values = _coefficients(padded)[PADDING - 4 : 4 - PADDING].swapaxes(0, axis)
        bounds = np.c_[axes[:, 0], np.where(periods > 0, axes[:, 0] + periods, axes[:, -1])]
        return cls(times, bounds, periods, values, axes)

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """The values, (batch,), at states (batch, n)."""
        return self._at(x, t)[..., 0]

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """The gradients in x, (batch, n)."""
        return self._at(x, t)[..., 1:]

    def _at(self, x: Floats, t: Floats | float) -> Floats:
        rows = np.array(x, ndmin=2, order="C")
        found = _evaluate(rows, np.full(len(rows), t, float), *self._flat)
        return found if x.ndim > 1 else found[0]

    @cached_property
    def _flat(self) -> tuple[Any, ...]:
        """The arguments of `_evaluate`, which trusts them."""
        axes, (frames, *sizes) = self.bounds if self.axes is None else self.axes, self.coefficients.shape
        fits = (frames,) == self.times.shape and len(sizes) == len(axes) == len(self.bounds)
        increases = (np.diff(self.times) > 0).all() and (np.diff(self.bounds) > 0).all()
        if not (fits and increases and min(sizes) > 3):
            raise ValueError("its table has the wrong shape")
        maps, rows = np.array([evened(axis).c for axis in axes]), self.coefficients.reshape(frames, -1)
        return self.times, np.c_[self.bounds, self.periods, sizes], axes.copy(), maps, rows.astype(float)


@kernel
def _evaluate(
    x: Floats, t: Floats, times: Floats, spans: Floats, axes: Floats, maps: Floats, c: Floats
) -> Floats:
    """For each row, the value and then the gradient: sums over the 4ⁿ B-splines that are not zero there.

    `spans` holds each state's bounds, period and number of coefficients, and `maps` the cubics of `evened`.
    """
    n, found = len(spans), np.zeros((len(x), 1 + len(spans)))
    # Each state's four B-splines. For the derivative in that state, their slopes take their place.
    cells, factors = np.empty(n, np.int64), np.empty((n, 4, 1 + n))
    for row in range(len(x)):
        for i in range(n):
            low, high, period, size = spans[i]
            turns = np.rint((x[row, i] - (low + high) / 2) / period) if period else 0.0
            state = np.minimum(np.maximum(x[row, i] - turns * period, low), high)
            piece, width = np.searchsorted(axes[i, 1:-1], state), (high - low) / (size - 3)
            (p3, p2, p1, p0), z = maps[i, :, piece], state - axes[i, piece]
            y = (((p3 * z + p2) * z + p1) * z + p0 - low) / width
            slope = ((3 * p3 * z + 2 * p2) * z + p1) / width
            cells[i] = min(max(int(y), 0), int(size) - 4)
            for k in range(4):
                offset = y - cells[i] + 1 - k
                outer, inner = 2 - abs(offset), max(1 - abs(offset), 0)
                factors[i, k] = (outer**3 - 4 * inner**3) / 6
                factors[i, k, 1 + i] = np.sign(offset) * (4 * inner**2 - outer**2) / 2 * slope
        frame = np.searchsorted(times[1:-1], t[row], "right")
        share = (t[row] - times[frame]) / (times[frame + 1] - times[frame])
        for corner in range(4**n):
            for entry in range(1 + n):
                node, weight = 0, 1.0
                for i in range(n):
                    k = (corner >> 2 * i) % 4
                    node, weight = node * int(spans[i, 3]) + cells[i] + k, weight * factors[i, k, entry]
                found[row, entry] += weight * ((1 - share) * c[frame, node] + share * c[frame + 1, node])
    return found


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
