"""Distances to targets, and what a lone agent would make of them (Eq. 171).

Kernels take the targets as `columns`, of shape (dimensions, targets), so that their loops vectorise.
"""

import math

import numpy as np

from ...checks import Floats
from ...compiled import step_kernel

NEGLIGIBLE_EXPONENT = -700.0


def as_columns(targets: Floats) -> Floats:
    return np.ascontiguousarray(targets.T)


@step_kernel
def squared_distances(point: Floats, columns: Floats, out: Floats) -> None:
    for target in range(len(out)):
        out[target] = (point[0] - columns[0, target]) ** 2
    for axis in range(1, len(point)):
        coordinate = point[axis]
        for target in range(len(out)):
            out[target] += (coordinate - columns[axis, target]) ** 2


@step_kernel
def intentions(point: Floats, columns: Floats, temperature: float, out: Floats) -> None:
    """Eq. 171, measured from the nearest target. As printed, it underflows to 0/0."""
    squared_distances(point, columns, out)
    nearest = np.inf
    for distance in out:
        nearest = min(nearest, distance)
    total, coldness = 0.0, 1 / temperature
    for target in range(len(out)):
        exponent = (nearest - out[target]) * coldness
        out[target] = math.exp(exponent) if exponent > NEGLIGIBLE_EXPONENT else 0.0
        total += out[target]
    share = 1 / total
    for target in range(len(out)):
        out[target] *= share
