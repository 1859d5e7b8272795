"""An agent's intentions: the probability of each target if it were alone (Rajagopal, Eq. 171)."""

import math

import numpy as np

from ...checks import Floats
from ...compiled import step_kernel
from ..distances import squared_distances

MIN_EXPONENT = -700.0


@step_kernel
def compute_intentions(point: Floats, columns: Floats, temperature: float, out: Floats) -> None:
    """Eq. 171: write p(μ_j | z, t) ∝ exp(−|z − μ_j|² / `temperature`) into `out`, for z = `point`.

    `temperature` is 2σ²(T − t + R/α). Distances count from the nearest target, because as printed, the
    equation underflows to 0/0.
    """
    squared_distances(point, columns, out)
    nearest = np.inf
    for distance in out:
        nearest = min(nearest, distance)
    total, inverse_temperature = 0.0, 1 / temperature
    for target in range(len(out)):
        exponent = (nearest - out[target]) * inverse_temperature
        out[target] = math.exp(exponent) if exponent > MIN_EXPONENT else 0.0
        total += out[target]
    share = 1 / total
    for target in range(len(out)):
        out[target] *= share
