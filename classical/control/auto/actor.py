"""An actor: a network for the control itself, where J is too steep for a critic.

J is that steep past the states from which limits just allow a goal, and under a large terminal weight when
little time is left. The control, and J on a logarithmic scale, are far easier to fit there.
"""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats
from ..arrays import Array, interpolate, library, like, times_vector
from ..core.feedback import Actor, Critic, Time
from .critic import VectorNetwork


@dataclass(frozen=True, eq=False)
class NeuralActor(VectorNetwork, Actor):
    """Its outputs are a correction to asinh of the critic's value, and then asinh of the free control.

    Beside the states, its inputs hold asinh of a linear map of them, which `matrices` gives at the `times`.
    That map magnifies the surroundings of a goal as much as the cost's curvature calls for.
    """

    critic: Critic
    centre: Floats
    times: Floats
    matrices: Floats
    """(times, k, n + 1), for [x − centre, 1]."""
    floors: Floats
    """At each time, the cost from which values are counted."""
    units: Floats
    """Of the value, and of each input."""

    reads_slopes = True

    def inputs(self, x: Array, t: Time) -> Array:
        """The network's inputs, (batch, n + k)."""
        xp, n = library(x), len(self.centre)
        z, matrix = x - like(self.centre, x), like(interpolate(self.times, self.matrices, t), x)
        if self.states.is_angle is not None:
            radian = self.states.scales[:n]
            z = xp.where(self.states.is_angle[:n] > 0, radian * xp.sin(z / radian), z)
        return xp.concatenate([x, xp.arcsinh(times_vector(matrix[..., :-1], z) + matrix[..., -1])], -1)

    def control(self, outputs: Array) -> Array:
        """The actor's own free controls, (batch, m), for these outputs of the network."""
        return library(outputs).sinh(outputs[..., 1:]) * like(self.units[1:], self.states.centre)

    def height(self, values: Floats, t: Time) -> Array:
        """Values on the scale of the first output."""
        return np.arcsinh((values - np.interp(t, self.times, self.floors)) / self.units[0])

    def baseline(self, x: Floats, t: Time) -> Array:
        """The height to which the first output is added."""
        return self.height(self.critic.value(x, t), t)

    def share(self, first_outputs: Floats, t: Time) -> Array:
        """How far the actor takes the critic's place, from 0 to 1."""
        return np.ones_like(first_outputs)

    def corrected(self, x: Floats, t: Time, free: Floats) -> Array:
        """The controls before any limits, (batch, m), where those of Eq. 53 are `free`."""
        return self.control(self.outputs(self.inputs(x, t), t))

    def value(self, x: Floats, t: Time) -> Array:
        """J(x, t), (batch,)."""
        return self._value_at(self.baseline(x, t) + self.outputs(self.inputs(x, t), t)[..., 0], t)

    def gradient(self, x: Floats, t: Time) -> Floats:
        """The critic's ∇J(x, t), (batch, n)."""
        return self.critic.gradient(x, t)

    def _value_at(self, heights: Floats, t: Time) -> Array:
        return np.sinh(heights) * self.units[0] + np.interp(t, self.times, self.floors)


@dataclass(frozen=True, eq=False)
class LateActor(NeuralActor):
    """It acts only where the value is higher than on paths that left the box at time 0.

    The critic never saw such values, so the first output is the height itself.
    """

    ceilings: Floats
    """At each time, the height up to which the critic stays in use."""

    def baseline(self, x: Floats, t: Time) -> Array:
        """Zero."""
        return 0.0

    def share(self, first_outputs: Floats, t: Time) -> Array:
        """It rises from 0 at the ceiling to 1 a little above, so that the control has no jump."""
        return (2 * (first_outputs - np.interp(t, self.times, self.ceilings))).clip(0, 1)

    def corrected(self, x: Floats, t: Time, free: Floats) -> Array:
        """Its own controls, mixed by its share with the critic's, which may be an actor too."""
        if isinstance(self.critic, Actor):
            free = self.critic.corrected(x, t, free)
        outputs = self.outputs(self.inputs(x, t), t)
        share = self.share(outputs[..., 0], t)[..., None]
        return (1 - share) * free + share * self.control(outputs)

    def value(self, x: Floats, t: Time) -> Array:
        """Its own values, mixed with the critic's in the same way."""
        share = self.share(heights := self.outputs(self.inputs(x, t), t)[..., 0], t)
        return (1 - share) * self.critic.value(x, t) + share * self._value_at(heights, t)
