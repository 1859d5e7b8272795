"""The critic that one plan gives: the second-order expansion of the cost-to-go about it.

It is exact for a linear-quadratic problem, where the backward pass of iLQR is the Riccati equation.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...checks import Floats
from ..arrays import Array, interpolate, time_by_time
from ..core.table import Table


@dataclass(frozen=True, eq=False)
class QuadraticCritic:
    """J = a + bᵀz + ½zᵀPz with z = x − centre. The coefficients are linear between `times`."""

    centre: Floats
    times: Floats
    a: Floats
    b: Floats
    P: Floats

    @time_by_time
    def value(self, x: Floats, t: float) -> Array:
        """J(x, t), (batch,)."""
        z, (a, b) = x - self.centre, (interpolate(self.times, rows, t) for rows in (self.a, self.b))
        return a + ((b + self.gradient(x, t)) * z).sum(-1) / 2

    @time_by_time
    def gradient(self, x: Floats, t: float) -> Array:
        """∇J(x, t), (batch, n)."""
        return interpolate(self.times, self.b, t) + (x - self.centre) @ interpolate(self.times, self.P, t)


@dataclass(frozen=True, eq=False)
class PatchedTable:
    """A table, but within a cell of the start's plan the expansion about it, which is far more precise."""

    table: Table
    quadratic: QuadraticCritic
    plan: Floats
    """The plan's state at each of the quadratic's times."""

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """J(x, t), (batch,)."""
        return self._either(self.quadratic.value, self.table.value, x, t)

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """∇J(x, t), (batch, n)."""
        return self._either(self.quadratic.gradient, self.table.gradient, x, t)

    @time_by_time
    def _either(self, near: Callable[..., Floats], far: Callable[..., Floats], x: Floats, t: float) -> Floats:
        x = self.table.turned(x, plan := interpolate(self.quadratic.times, self.plan, t))
        is_near = abs(x - plan) * self.table.coefficients.shape[1:] < np.diff(self.table.bounds)[:, 0]
        return np.where(is_near.all(-1), near(x, t).T, far(x, t).T).T
