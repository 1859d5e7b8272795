"""A problem's own time scales. They set time steps and the critic's resolution, whatever the units."""

import math
from typing import NamedTuple

import numpy as np

from ..checks import Floats

# The share of the fastest time constant that one step of training may take.
STEP = 0.25
# Near the horizon, the optimal gain is about this divided by the time left.
CLOSING = 1.25


class Clock(NamedTuple):
    """A problem's horizon and rates, in its own unit of time."""

    horizon: float
    rate: float
    """The inverse of the fastest time constant, far from the horizon."""
    layer: float
    """How long before the horizon the terminal cost takes over."""
    variation: float
    """How fast the problem's functions change with time, as an angular frequency."""

    @property
    def steps(self) -> float:
        """About how many steps lead from 0 to the horizon."""
        return float(np.hypot(self.rate * self.horizon + self.depth / 2, CLOSING * self.depth)) / STEP

    @property
    def window(self) -> int:
        """How many steps one window of training spans."""
        return int(np.clip(self.steps / 16, 8, 48))

    @property
    def fineness(self) -> float:
        """Into how many parts accurate work divides a step. Where steps are few, each matters more."""
        return float(np.clip(100 / self.steps, 1, 2))

    @property
    def finest(self) -> float:
        """The fineness of whole paths that set or check values. A table must share it with its check."""
        return 2 * self.fineness

    def pace(self, left: Floats) -> Floats:
        """The inverse of the fastest time constant, where `left` is the time left."""
        return np.hypot(self.rate, CLOSING / (left + self.layer))

    def step(self, left: Floats, fineness: float = 1.0) -> Floats:
        """The length of the next step, where `left` is the time left."""
        return np.minimum(left, STEP / fineness / self.pace(left))

    def rate_for(self, gains: Floats, times: Floats) -> Floats:
        """The rates at which steps would stay well within the stable range of these feedback gains."""
        allowed = CLOSING / (self.horizon - times + self.layer)
        rates: Floats = np.sqrt(np.maximum((gains / 1.5) ** 2 - allowed**2, 0))
        return rates

    def windows(self, start: Floats, steps: int, fineness: float = 1.0) -> Floats:
        """The times of windows from `start`, as (steps + 1, starts). They stop at the horizon."""
        left = [self.horizon - start]
        for _ in range(steps):
            left.append(left[-1] - self.step(left[-1], fineness))
        return self.horizon - np.array(left)

    def grid(self, fineness: float = 1.0) -> Floats:
        """The times of steps from 0 to the horizon."""
        left = [np.array(self.horizon)]
        while left[-1] > 0:
            left.append(left[-1] - self.step(left[-1], fineness))
        times: Floats = self.horizon - np.array(left)
        return times

    def nearness(self, left: Floats) -> Floats:
        """A logarithmic measure of the time left: 0 at the horizon and 1 at time 0."""
        return np.log1p(left / self.layer) / self.depth

    @property
    def depth(self) -> float:
        """The logarithm of the horizon's length in boundary layers."""
        return math.log1p(self.horizon / self.layer)

    @property
    def spans(self) -> tuple[float, float]:
        """How many knots the approach to the horizon needs, and how many more the whole of time does."""
        return 1.3 * self.depth, 2 + 1.2 * self.variation * self.horizon

    def position(self, left: Floats) -> Floats:
        """From 0 at the horizon to 1 at time 0, such that J changes about evenly along it."""
        near, even = self.spans
        return (near * self.nearness(left) + even / self.horizon * left) / (near + even)

    def importance(self, grid: Floats) -> Floats:
        """A share for each step of `grid`. Half is even, and half goes by how much J changes."""
        spans = -np.diff(self.position(grid[-1] - grid))
        shares: Floats = (spans / spans.sum() + 1 / len(spans)) / 2
        return shares

    def basis(self, left: Floats, knots: int) -> Floats:
        """Cubic B-splines in time, along a new last axis."""
        distance = abs((self.position(left) * (knots - 3) + 1)[..., None] - np.arange(knots))
        outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
        splines: Floats = (outer * outer * outer - 4 * inner * inner * inner) / 6
        return splines
