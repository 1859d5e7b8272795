"""The critic that one plan gives: the second-order expansion of the cost-to-go about it.

It is exact for a linear-quadratic problem, where the backward pass of iLQR is the Riccati equation.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...checks import Floats
from ..arrays import Array, interpolate, times_vector
from ..core.feedback import Critic, Time


@dataclass(frozen=True, eq=False)
class QuadraticCritic:
    """J = a + bᵀz + ½zᵀPz with z = x − centre. The coefficients are linear between `times`."""

    centre: Floats
    times: Floats
    a: Floats
    b: Floats
    P: Floats

    def value(self, x: Floats, t: Time) -> Array:
        """J(x, t), (batch,)."""
        z, (a, b) = x - self.centre, (interpolate(self.times, rows, t) for rows in (self.a, self.b))
        return a + ((b + self.gradient(x, t)) * z).sum(-1) / 2

    def gradient(self, x: Floats, t: Time) -> Array:
        """∇J(x, t), (batch, n)."""
        b, P = interpolate(self.times, self.b, t), interpolate(self.times, self.P, t)
        return b + times_vector(P, x - self.centre)


@dataclass(frozen=True, eq=False)
class PatchedCritic:
    """A critic for the whole box, but beside the start's plan the more precise expansion about it."""

    critic: Critic
    quadratic: QuadraticCritic
    plan: Floats
    """The plan's state at each of the quadratic's times."""
    periods: Floats
    reach: Floats
    """How far from the plan the expansion is used, along each state, at each of those times."""
    tolerance: float
    """On the plan, the two values differ by the critic's error. The expansion is also used at any state where
    they differ by less than this multiple of that, both there and halfway to the plan.
    """

    def value(self, x: Floats, t: Time) -> Floats:
        """J(x, t), (batch,)."""
        return self._either(self.quadratic.value, self.critic.value, x, t)

    def gradient(self, x: Floats, t: Time) -> Floats:
        """∇J(x, t), (batch, n)."""
        return self._either(self.quadratic.gradient, self.critic.gradient, x, t)

    def _either(self, near: Callable[..., Floats], far: Callable[..., Floats], x: Floats, t: Time) -> Floats:
        plan = interpolate(self.quadratic.times, self.plan, t)
        x = x - self.periods * np.rint((x - plan) / (self.periods + (self.periods == 0)))
        is_near = (abs(x - plan) < interpolate(self.quadratic.times, self.reach, t)).all(-1)
        if self.tolerance:
            places = plan, (plan + x) / 2, x
            on_plan, *away = (abs(self.critic.value(y, t) - self.quadratic.value(y, t)) for y in places)
            is_near |= np.maximum(*away) < self.tolerance * on_plan
        if x.ndim == 1:
            return near(x, t) if is_near else far(x, t)
        return np.where(is_near, near(x, t).T, far(x, t).T).T
