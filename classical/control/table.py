"""A function of a few states and of time, as a cubic spline over a lattice. It runs on NumPy and on torch."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from .arrays import Array, indices, library, like, product_for

SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
"""Row k holds the coefficient of fractionᵏ in each of the four B-splines that are not zero in a cell."""
TAPS = len(SPLINE)


@dataclass(frozen=True, eq=False)
class Lattice:
    """Evenly spaced nodes. An angle is first turned to within half a period of the middle."""

    bounds: Floats
    periods: Floats
    cells: int
    """Along each axis."""

    @property
    def nodes(self) -> Floats:
        axes = [np.linspace(low, high, self.cells + 1) for low, high in self.bounds]
        return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))

    def spline(self, values: Floats) -> Floats:
        """The coefficients of the spline through `values` at the nodes."""
        coefficients = values.reshape((self.cells + 1,) * len(self.bounds))
        for interpolation in self._interpolations:
            coefficients = np.tensordot(coefficients, interpolation, (0, 1))
        return coefficients

    @cached_property
    def _interpolations(self) -> list[Floats]:
        """For each axis, the matrix from values to coefficients. It ends level, or closes around an angle."""
        count, matrices = self.cells + 3, []
        identity = np.eye(count)
        at_nodes = sum(weight * identity[tap : tap + count - 2] for tap, weight in enumerate(SPLINE[0, :3]))
        for width, period in zip(np.diff(self.bounds)[:, 0], self.periods, strict=True):
            tied = ([0, 2], [-3, -1]) if math.isclose(width, period) else ([0, -3], [2, -1])
            ends = identity[tied[0]] - identity[tied[1]]
            matrices.append(np.linalg.inv(np.vstack([at_nodes, ends]))[:, :-2])
        return matrices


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
        density = lattice.cells / np.diff(lattice.bounds)[:, 0]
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
