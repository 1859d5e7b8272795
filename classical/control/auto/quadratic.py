"""The critic that one plan gives: the second-order expansion of the cost-to-go about it.

It is exact for a linear-quadratic problem, where the backward pass of iLQR is the Riccati equation.
"""

from dataclasses import dataclass

from ...checks import Floats
from ..arrays import Array, interpolate, time_by_time


@dataclass(frozen=True, eq=False)
class QuadraticCritic:
    """J = a + bᵀz + ½zᵀPz with z = x − centre. The coefficients are linear between `times`."""

    centre: Floats
    times: Floats
    a: Floats
    b: Floats
    P: Floats

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """J(x, t), (batch,)."""
        return time_by_time(self._value, x, t)

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """∇J(x, t), (batch, n)."""
        return time_by_time(self._gradient, x, t)

    def _value(self, x: Floats, t: float) -> Array:
        z, (a, b) = x - self.centre, (interpolate(self.times, rows, t) for rows in (self.a, self.b))
        return a + ((b + self._gradient(x, t)) * z).sum(-1) / 2

    def _gradient(self, x: Floats, t: float) -> Array:
        return interpolate(self.times, self.b, t) + (x - self.centre) @ interpolate(self.times, self.P, t)
