"""An actor: a network for the control itself, where limits make the critic's gradient too coarse for it.

Past the states from which the limits just allow a goal, J rises so steeply that a critic blurs the gradient
beside them. The control stays bounded there, and is far easier to fit. It runs on NumPy.
"""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats
from ..arrays import Array, interpolate, times_vector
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

    def inputs(self, x: Floats, t: Time) -> Floats:
        """The network's inputs, (batch, n + k)."""
        z, matrix, n = x - self.centre, interpolate(self.times, self.matrices, t), len(self.centre)
        if self.states.is_angle is not None:
            radian = self.states.scales[:n]
            z = np.where(self.states.is_angle[:n], radian * np.sin(z / radian), z)
        return np.concatenate([x, np.arcsinh(times_vector(matrix[..., :-1], z) + matrix[..., -1])], -1)

    def height(self, values: Floats, t: Time) -> Array:
        """Values on the scale of the first output."""
        return np.arcsinh((values - np.interp(t, self.times, self.floors)) / self.units[0])

    def free_control(self, x: Floats, t: Time) -> Array:
        """The controls before any limits, (batch, m)."""
        return np.sinh(self.outputs(self.inputs(x, t), t)[..., 1:]) * self.units[1:]

    def value(self, x: Floats, t: Time) -> Array:
        """J(x, t), (batch,)."""
        height = self.height(self.critic.value(x, t), t) + self.outputs(self.inputs(x, t), t)[..., 0]
        return np.sinh(height) * self.units[0] + np.interp(t, self.times, self.floors)

    def gradient(self, x: Floats, t: Time) -> Floats:
        """The critic's ∇J(x, t), (batch, n)."""
        return self.critic.gradient(x, t)
