"""The figures printed in Rajagopal, Tables 4.4–4.8, each from 100 runs."""

import math
from typing import NamedTuple

import numpy as np

from ..checks import Floats

PUBLISHED_RUNS = 100


class Published(NamedTuple):
    """One column of a table. `reproducible` says whether the method as printed gives its mean."""

    tables: tuple[str, ...]
    case: str
    method: str
    minimum: float
    maximum: float
    mean: float
    deviation: float
    seconds: float
    reproducible: bool
    gain: float | None = None
    gain_offset: float | None = None

    def standard_errors_from(self, costs: Floats) -> float:
        """How far the mean of `costs` lies above the printed one, given the sampling error of both."""
        variance = self.deviation**2 / PUBLISHED_RUNS + np.var(costs, ddof=1) / len(costs)
        return float((costs.mean() - self.mean) / math.sqrt(variance))


# fmt: off
COMPARISONS = (
    Published(("4.4",), "I", "fictitious", 9.6653, 18.1994, 12.5975, 1.4752, 337.4022, True),
    Published(("4.4", "4.7"), "I", "approach1", 8.4798, 16.6769, 12.7734, 1.6165, 141.7714, True, 10),
    Published(("4.4", "4.8"), "I", "approach2", 9.5440, 16.6859, 12.8617, 1.4742, 216.0761, True),
    Published(("4.5",), "II", "fictitious", 16.3560, 28.5442, 21.7343, 2.4431, 333.3727, False),
    Published(("4.5", "4.6"), "II", "approach1", 17.4118, 30.7587, 24.7072, 2.6826, 150.1979, True, 10),
    Published(("4.5",), "II", "approach2", 13.4201, 27.2374, 21.5058, 2.7119, 216.0761, False),
    Published(("4.7",), "III", "approach1", 21.9928, 68.2732, 29.1979, 6.1664, 302.9712, False, 10),
    Published(("4.8",), "III", "approach2", 20.2938, 31.6877, 26.2754, 2.4852, 424.153, True),
    Published(("4.7",), "IV", "approach1", 45.5187, 156.4333, 68.4166, 21.2780, 705.6765, False, 30),
    Published(("4.8",), "IV", "approach2", 45.6062, 59.9715, 52.1360, 3.0041, 918.1783, True),
)
GAIN_VARIANTS = (
    Published(("4.6",), "II", "approach1", 17.4240, 34.2371, 24.8178, 2.8478, 151.7901, True, 5),
    # The paper does not give Eq. 185's offset c. This is R/α, as in its other equations.
    Published(("4.6",), "II", "approach1", 17.8537, 48.7480, 26.9622, 4.3496, 151.2624, False, 10, 0.01),
)
# fmt: on
PUBLISHED = COMPARISONS + GAIN_VARIANTS
