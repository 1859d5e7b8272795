"""The control that a gradient of the cost-to-go calls for (Eq. 53), within limits."""

from typing import NamedTuple

import numpy as np

from ..checks import Floats
from .arrays import Array, library, like, product_for

MAX_SWEEPS = 500


class Law(NamedTuple):
    """Minimises ½uᵀRu + ∇JᵀBu over the allowed controls."""

    gain: Array
    """−BR⁻¹, so that u = ∇J @ gain where no limit binds."""
    limits: Array | None
    coupling: Array | None
    """R with each row divided by its diagonal entry, or None where clipping is enough."""

    @classmethod
    def create(cls, B: Floats, R: Floats, limits: Floats | None) -> "Law":
        """The law for B, (n, m), R, (m, m), and limits, (m, 2)."""
        is_coupled = limits is not None and np.count_nonzero(R) > len(R)
        return cls(-np.linalg.solve(R, B.T).T, limits, R / np.diag(R)[:, None] if is_coupled else None)

    def like(self, model: Array) -> "Law":
        """The same law on the library, type and device of the array `model`."""
        return Law(*(None if part is None else like(part, model) for part in self))

    def __call__(self, gradient: Array) -> Array:
        """The controls, (batch, m), for gradients ∇J, (batch, n)."""
        free = product_for(gradient)(gradient, self.gain)
        if self.limits is None:
            return free
        clipped = free.clip(self.limits[:, 0], self.limits[:, 1])
        return clipped if self.coupling is None else _descend(clipped, free, self.limits, self.coupling)


def _descend(control: Array, free: Array, limits: Array, coupling: Array) -> Array:
    """Coordinate descent to the allowed control that is nearest to the free one, in the metric of R."""
    xp = library(control)
    for _ in range(MAX_SWEEPS):
        before = control
        for index in range(len(limits)):
            best = control[..., index] - (control - free) @ coupling[index]
            best = best.clip(limits[index, 0], limits[index, 1])
            control = xp.concatenate([control[..., :index], best[..., None], control[..., index + 1 :]], -1)
        if not (abs(control - before) > 1e-7 * (abs(control) + abs(free))).any():
            break
    return control
