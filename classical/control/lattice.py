"""Evenly spaced nodes in a few states, and cubic splines through values at them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..checks import Bools, Floats

SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
"""Row k holds the coefficient of fractionᵏ in each of the four B-splines that are not zero in a cell."""
TAPS = len(SPLINE)


@dataclass(frozen=True, eq=False)
class Lattice:
    """An angle is first turned to within half a period of the middle."""

    bounds: Floats
    periods: Floats
    cells: int
    """Along each axis."""

    @property
    def nodes(self) -> Floats:
        """The coordinates of all nodes, as (nodes, n)."""
        axes = [np.linspace(low, high, self.cells + 1) for low, high in self.bounds]
        return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))

    def within(self, region: Floats) -> Bools:
        """Whether each node lies in `region`."""
        nodes = self.nodes
        return np.asarray(((region[:, 0] <= nodes) & (nodes <= region[:, 1])).all(1))

    def spline(self, values: Floats) -> Floats:
        """The coefficients of the spline through `values` at the nodes."""
        coefficients = values.reshape((self.cells + 1,) * len(self.bounds))
        for interpolation in self._interpolations:
            coefficients = np.tensordot(coefficients, interpolation, (0, 1))
        return coefficients

    def ripples(self, values: Floats) -> Floats:
        """For each node and axis, the part of `values` that alternates from node to node.

        It is a sixth difference, which all but ignores what is smooth.
        """
        table, parts = values.reshape((self.cells + 1,) * len(self.bounds)), []
        for axis, closes in enumerate(self._closes):
            lines = table.swapaxes(0, axis)
            if closes:
                thirds = np.diff(np.concatenate([lines[-4:-1], lines, lines[1:4]]), 3, axis=0)
            else:
                thirds = np.pad(np.diff(lines, 3, axis=0), [(3, 3)] + [(0, 0)] * (table.ndim - 1))
            parts.append(np.diff(thirds, 3, axis=0).swapaxes(0, axis).ravel() / -64)
        return np.stack(parts, -1)

    @property
    def spacing(self) -> Floats:
        """A cell's width along each axis, (n,)."""
        return np.diff(self.bounds)[:, 0] / self.cells

    @cached_property
    def _closes(self) -> list[bool]:
        return [bool(each) for each in np.isclose(np.diff(self.bounds)[:, 0], self.periods, atol=0)]

    @cached_property
    def _interpolations(self) -> list[Floats]:
        """For each axis, the matrix from values to coefficients. It ends level, or closes around an angle."""
        count, matrices = self.cells + 3, []
        identity = np.eye(count)
        at_nodes = sum(weight * identity[tap : tap + count - 2] for tap, weight in enumerate(SPLINE[0, :3]))
        for closes in self._closes:
            tied = ([0, 2], [-3, -1]) if closes else ([0, -3], [2, -1])
            ends = identity[tied[0]] - identity[tied[1]]
            matrices.append(np.linalg.inv(np.vstack([at_nodes, ends]))[:, :-2])
        return matrices
