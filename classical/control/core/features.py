"""States and times as the inputs of a model, free of the problem's units."""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Floats
from ..arrays import Array, library, like

REACH = 3.0


class StateFeatures(NamedTuple):
    """Two features of each state: z and z², for z scaled to the region, or an angle's sine and cosine."""

    centre: Array
    scales: Array
    """Half the region's width, or for an angle one radian."""
    reach: Array
    """The largest |z|. A model far from its data could drive paths further out, so it is held level there."""
    is_angle: Array | None
    amplitudes: Array
    """They stretch the features of an angle whose region is narrow."""

    @classmethod
    def create(cls, region: Floats, periods: Floats) -> "StateFeatures":
        """For a region, (n, 2), and each state's period, which is 0 unless it is an angle."""
        half, is_angle = np.diff(region)[:, 0] / 2, periods > 0
        scales, reach = np.where(is_angle, periods / (2 * np.pi), half), np.where(is_angle, np.inf, REACH)
        amplitudes = np.maximum(scales / half, 1)
        return cls(region.mean(1), scales, reach, is_angle if is_angle.any() else None, amplitudes)

    def extended(self, count: int) -> "StateFeatures":
        """For the states and then `count` more inputs, which are inverse hyperbolic sines."""
        pairs = zip(self, (0.0, 2.0, 2 * REACH, False, 1.0), strict=True)
        return StateFeatures(
            *(None if part is None else np.append(part, [new] * count) for part, new in pairs)
        )

    def __call__(self, x: Array) -> tuple[Array, Array]:
        """The features, (batch, 2n), and the slope of each in its own state, (batch, 2n)."""
        xp = library(x)
        z = xp.minimum(xp.maximum((x - self.centre) / self.scales, -self.reach), self.reach)
        parts = [z, z * z / 2, 0 * z + 1, z]
        if self.is_angle is not None:
            sin, cos = xp.sin(z) * self.amplitudes, xp.cos(z) * self.amplitudes
            circular = sin, self.amplitudes - cos, cos, sin
            parts = [xp.where(self.is_angle > 0, *choices) for choices in zip(circular, parts, strict=True)]
        return xp.concatenate(parts[:2], -1), xp.concatenate(parts[2:], -1)


class TimeFeatures(NamedTuple):
    """Chebyshev polynomials in a measure of time that stretches the terminal layer."""

    horizon: float
    terminal_layer: float

    def __call__(self, t: Array | float, degrees: Array) -> Array:
        """The polynomials of these degrees, along a new last axis."""
        xp, left = math if isinstance(t, float) else library(t), abs(self.horizon - t)
        nearness = xp.log1p(left / self.terminal_layer) / math.log1p(self.horizon / self.terminal_layer)
        angle = xp.acos((left / self.horizon + nearness - 1) * (1 - 1e-9))
        return library(degrees).cos(degrees * (angle if xp is math else like(angle, degrees)[..., None]))
