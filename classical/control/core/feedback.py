"""A control law: Eq. 53 on the gradient of a critic. It needs no torch, and none of the user's functions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats, finite_array
from ...errors import InputError
from ..arrays import Array, times_vector
from ..problem import state_batch
from .limits import Limits

BATCH = 2048
Time = Floats | float
Gain = Floats | Callable[[Floats, Time], Floats]
"""−R⁻¹Bᵀ, (m, n). Where B varies, a model that gives it for states and times."""


class Critic(Protocol):
    """A model of the cost-to-go, for states (batch, n) or one state (n,), at one time or a time for each."""

    def value(self, x: Floats, t: Time) -> Floats:
        """J(x, t)."""

    def gradient(self, x: Floats, t: Time) -> Floats:
        """∇J(x, t), the costate."""


class Actor:
    """A critic that has a model of the control too, which can take the place of Eq. 53."""

    corrected: Callable[[Floats, Time, Floats], Floats]
    """From states, times and the free controls of Eq. 53, the free controls to use."""


@dataclass(frozen=True, eq=False, repr=False)
class Feedback:
    """A control law, and its cost-to-go."""

    critic: Critic
    gain: Gain
    limits: Limits
    region: Floats
    """Where the critic was trained: the problem's box, widened to where good paths go."""
    periods: Floats
    """The period of each state that is an angle, and 0 for the others."""
    horizon: float
    """The final time, in the problem's units."""

    def __call__(self, x: ArrayLike, t: ArrayLike) -> Floats:
        """The controls, (batch, m), for states (batch, n). One state (n,) gives one control (m,)."""
        return np.asarray(self.limits(self._in_batches(self.free_control, x, t)))

    def value(self, x: ArrayLike, t: ArrayLike) -> Floats:
        """The expected costs from time `t` on, (batch,)."""
        return self._in_batches(self.critic.value, x, t)

    def free_control(self, x: Floats, t: Time) -> Floats:
        """The controls before any limits. The arguments are not checked."""
        return self.free_control_for(self.critic.gradient(x, t), x, t)

    def free_control_for(self, costate: Floats, x: Floats, t: Time) -> Floats:
        """Eq. 53 on the critic's ∇J, and then an actor's correction."""
        free: Floats = times_vector(self.gain_at(x, t), costate)
        return self.critic.corrected(x, t, free) if isinstance(self.critic, Actor) else free

    def gain_at(self, x: Floats, t: Time) -> Floats:
        """−R⁻¹Bᵀ, as (m, n) or (batch, m, n)."""
        return self.gain(x, t) if callable(self.gain) else self.gain

    def _in_batches(self, function: Callable[[Floats, Time], Floats], x: ArrayLike, t: ArrayLike) -> Floats:
        states = state_batch(x, len(self.region))
        times: Array = self._checked_times(t, states.shape[:-1])
        if states.shape[:-1] == (1,) and isinstance(times, float):  # NumPy is faster on a single state.
            return np.asarray(function(states[0], times))[None]
        if len(states) <= BATCH:
            return function(states, times)
        parts = [slice(first, first + BATCH) for first in range(0, len(states), BATCH)]
        return np.concatenate([function(states[i], times[i] if np.ndim(times) else times) for i in parts])

    def _checked_times(self, t: ArrayLike, shape: tuple[int, ...]) -> Time:
        if isinstance(t, float) and 0 <= t <= self.horizon:  # A control loop's call, kept short.
            return t
        times = finite_array("t", t)
        if times.shape not in ((), shape):
            raise InputError(f"t must be a number, or one for each row of x, but its shape is {times.shape}.")
        # Times that were summed step by step may overshoot by a rounding error.
        within = times.clip(0, self.horizon)
        if (outside := times[abs(within - times) > 1e-6 * self.horizon]).size:
            raise InputError(f"t must be from 0 to the horizon, {self.horizon:g}, not {outside[0]:g}.")
        return within if times.ndim else float(within)
