"""Derivatives on a grid that do not ripple beside a kink: Jiang and Peng's fifth-order WENO scheme (2000).

Three parabolas each give a one-sided derivative. Their weights, those of Borges et al. (2008), leave out the
parabolas that cross a kink.
"""

import numpy as np

from ...checks import Floats
from ...compiled import step_kernel, summing_kernel


def derivatives(values: Floats, axis: int, is_periodic: bool) -> Floats:
    """The mean of the forward and backward derivatives, half their difference, and the second derivative.

    Lengths are counted in cells. Past its ends, an axis that is not periodic keeps its last slope.
    """
    lines, cells = values.swapaxes(0, axis), np.arange(-3, len(values) + 2)
    cells = cells % len(values) if is_periodic else cells.clip(0, len(values) - 2)
    slopes = np.diff(lines, axis=0, append=lines[:1])[cells]
    return _stencils(slopes.ravel(), slopes[0].size).reshape(3, *values.shape).swapaxes(1, 1 + axis)


@summing_kernel
def _stencils(slopes: Floats, stride: int) -> Floats:
    """`derivatives`, from the slopes of the six cells around each node, which lie a `stride` apart."""
    a, b, c, d, e, f = [slopes[cell * stride :] for cell in range(6)]
    found = np.empty((3, len(f)))
    for i in range(len(f)):
        backward, forward = _one_sided(a[i], b[i], c[i], d[i], e[i]), _one_sided(f[i], e[i], d[i], c[i], b[i])
        found[0, i], found[1, i] = (forward + backward) / 2, (forward - backward) / 2
        found[2, i] = (b[i] - 15 * c[i] + 15 * d[i] - e[i]) / 12
    return found


@step_kernel
def _one_sided(a: float, b: float, c: float, d: float, e: float) -> float:
    """The derivative at the node between the cells of slopes c and d. The s are the smoothness indicators."""
    least = 1e-6 * c * c + 1e-40
    s0 = 13 / 12 * (a - 2 * b + c) ** 2 + (a - 4 * b + 3 * c) ** 2 / 4 + least
    s1 = 13 / 12 * (b - 2 * c + d) ** 2 + (b - d) ** 2 / 4 + least
    s2 = 13 / 12 * (c - 2 * d + e) ** 2 + (3 * c - 4 * d + e) ** 2 / 4 + least
    w0, w1, w2 = 1 + abs(s0 - s2) / s0, 6 + 6 * abs(s0 - s2) / s1, 3 + 3 * abs(s0 - s2) / s2
    total = w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c + 2 * d - b) + w2 * (2 * c + 5 * d - e)
    return total / (6 * (w0 + w1 + w2))
