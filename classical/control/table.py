"""A function of a few states and of time, as a cubic spline over a lattice. It runs on NumPy and on torch."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from .arrays import Array, indices, library, like, product_for
from .lattice import SPLINE, TAPS, Lattice


class Frames(NamedTuple):
    """Where some times lie in a table."""

    first: Array
    """The index of the earlier frame's first coefficient."""
    shares: Array
    """Those of the earlier frame and the later one, as (..., 1, 2)."""


class _Maps(NamedTuple):
    middle: Array
    periods: Array
    frequencies: Array
    density: Array
    lowest: Array
    highest: Array
    exponents: Array
    splines: Array
    strides: Array
    taps: Array
    outputs: Array


@dataclass(frozen=True, eq=False)
class Table:
    """Linear between its `times`, and level beyond its lattice. It runs on the library of `coefficients`."""

    lattice: Lattice
    times: Floats
    coefficients: Array
    """For each time, those of `Lattice.spline`."""

    def at(self, times: Floats) -> Frames:
        """The stored frames on either side of each time, and their weights."""
        place = np.interp(times, self.times, np.arange(len(self.times)))
        earlier = np.minimum(np.floor(place), max(0, len(self.times) - 2))
        shares = np.stack([earlier + 1 - place, place - earlier], -1)[..., None, :]
        first = earlier[..., None] * math.prod(self.coefficients.shape[1:])
        return Frames(like(first, self.coefficients), like(shares, self.coefficients))

    def look_up(self, x: Array, frames: Frames) -> Array:
        """The value and then the gradient, along the last axis."""
        maps, xp, dot, batch = self._maps, library(x), product_for(x), x.shape[:-1]
        offset = x - maps.middle
        if self._has_angles:
            offset = offset - maps.periods * (offset * maps.frequencies).round()
        place = xp.minimum(xp.maximum(offset * maps.density, maps.lowest), maps.highest) - maps.lowest
        cell = xp.floor(place)
        weights = dot((place - cell)[..., None] ** maps.exponents, maps.splines).reshape(*x.shape, TAPS, 2)
        taps = self._flat[indices(dot(cell, maps.strides) + frames.first)[..., None] + maps.taps]
        sums = dot(frames.shares, taps) if len(self.times) > 1 else taps
        for axis, rest in enumerate(self._rests):
            sums = dot(sums.reshape(*batch, TAPS, rest).mT, weights[..., axis, :, :])
        return dot(sums.reshape(*batch, len(maps.outputs)), maps.outputs)

    @cached_property
    def _rests(self) -> list[int]:
        states = len(self.lattice.bounds)
        return [TAPS ** (states - 1 - axis) * 2**axis for axis in range(states)]

    @cached_property
    def _flat(self) -> Array:
        return self.coefficients.reshape(-1)

    @cached_property
    def _has_angles(self) -> bool:
        return bool(self.lattice.periods.any())

    @cached_property
    def _maps(self) -> _Maps:
        lattice, states = self.lattice, len(self.lattice.bounds)
        density = 1 / lattice.spacing
        strides = float(lattice.cells + 3) ** np.arange(states, -1, -1)
        taps = np.indices((min(2, len(self.times)), *[TAPS] * states)).reshape(1 + states, -1, TAPS**states)
        # Each axis leaves a sum with the splines and one with their slopes. An output has one slope at most.
        outputs = np.eye(2**states)[:, [0, *2 ** np.arange(states)[::-1]]] * [1, *density]
        slopes = np.diag(np.arange(1, TAPS), 1) @ SPLINE
        parts = _Maps(
            lattice.bounds.mean(1),
            lattice.periods,
            1 / np.where(lattice.periods > 0, lattice.periods, np.inf),
            density,
            np.full(states, -lattice.cells / 2),
            np.full(states, lattice.cells / 2 - 1e-9),
            np.arange(TAPS),
            np.stack([SPLINE, slopes], -1).reshape(TAPS, -1),
            strides[1:, None],
            np.tensordot(strides, taps, 1),
            outputs,
        )
        maps = _Maps(*(like(part, self.coefficients) for part in parts))
        return maps._replace(taps=indices(maps.taps))
