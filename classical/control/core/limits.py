"""Control limits. Eq. 53 gives the free control v = −R⁻¹Bᵀ∇J, which may lie outside them."""

from typing import NamedTuple

import numpy as np

from ...checks import Floats
from ..arrays import Array, library

MAX_SWEEPS = 500


class Limits(NamedTuple):
    """Finds the allowed u that minimises ½uᵀRu + ∇JᵀBu. It is the nearest to v in the metric of R."""

    bounds: Array | None
    """One (low, high) for each input."""
    coupling: Array | None
    """R with each row divided by its diagonal entry, or None where clipping is enough."""

    @classmethod
    def create(cls, R: Floats, bounds: Floats | None) -> "Limits":
        """For R, (m, m), and bounds, (m, 2)."""
        is_coupled = bounds is not None and np.count_nonzero(R) > len(R)
        return cls(bounds, R / np.diag(R)[:, None] if is_coupled else None)

    def __call__(self, free: Array) -> Array:
        """The controls, (batch, m), for free controls of the same shape."""
        if self.bounds is None:
            return free
        clipped = free.clip(self.bounds[:, 0], self.bounds[:, 1])
        return clipped if self.coupling is None else _descend(clipped, free, self.bounds, self.coupling)


def _descend(control: Array, free: Array, bounds: Array, coupling: Array) -> Array:
    """Coordinate descent, from an allowed control."""
    xp = library(control)
    for _ in range(MAX_SWEEPS):
        before = control
        for index in range(len(bounds)):
            best = control[..., index] - (control - free) @ coupling[index]
            best = best.clip(bounds[index, 0], bounds[index, 1])
            control = xp.concatenate([control[..., :index], best[..., None], control[..., index + 1 :]], -1)
        if not (abs(control - before) > 1e-7 * (abs(control) + abs(free))).any():
            break
    return control
