"""Squared Euclidean distances from one point to all targets, for compiled kernels.

Kernels take the targets as `columns`, of shape (dimensions, targets), so that their loops vectorise.
"""

import numpy as np

from ..checks import Floats
from ..compiled import step_kernel


def as_columns(targets: Floats) -> Floats:
    """From shape (targets, dimensions) to a contiguous (dimensions, targets)."""
    return np.ascontiguousarray(targets.T)


@step_kernel
def squared_distances(point: Floats, columns: Floats, out: Floats) -> None:
    """Write the squared distance from `point` to each target into `out`, of shape (targets,)."""
    for target in range(len(out)):
        out[target] = (point[0] - columns[0, target]) ** 2
    for axis in range(1, len(point)):
        coordinate = point[axis]
        for target in range(len(out)):
            out[target] += (coordinate - columns[axis, target]) ** 2
