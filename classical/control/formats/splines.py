"""The critic in policies of format versions 1 to 3.

    J = offset(t) + size(t) · [Σ (aₖ(t) + oₖ(z, t))·monomialₖ(z) + Σ bₖ(t)·ridgeₖ(z)] + table(x, t)

z is 1, the scaled states, and each angle's cosine. a, b, the offset and the logarithm of the size are cubic
splines in time, and o is a tanh network. Controls and values each have their own weights.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...checks import Floats
from ..arrays import Array, times_vector
from ..core.features import StateFeatures
from ..core.feedback import Feedback, Time
from ..core.table import Table

FIELDS = ("ridges", "knots", "hidden", "heads", "clock", "table_steers")
WEIGHTS, TABLE = ("weights", "value_weights"), ("table_times", "table_bounds", "table")
ARRAYS = ("pairs", "log_sizes", "offsets", "value_offsets", *WEIGHTS, *TABLE)


class SplineCritic:
    """It keeps its `fields` and `arrays` as they were read, so that it can be saved again."""

    def __init__(self, fields: dict[str, Any], arrays: dict[str, Any], states: StateFeatures) -> None:
        self.fields = {name: fields[name] for name in FIELDS if name in fields}
        self.arrays = {name: arrays[name] for name in ARRAYS if name in arrays}
        periods, self.table = np.array(fields["periods"], dtype=float), None
        if "table" in arrays or "table_steers" in fields:
            self.table = Table(arrays["table_times"], arrays["table_bounds"], periods, arrays["table"])
        self._states, n = states._replace(reach=np.inf), len(periods)
        self._embedding = np.c_[np.zeros(2 * n), np.eye(2 * n, n), -np.eye(2 * n, n, -n)[:, periods > 0]]
        entries, knots, ridges = self._embedding.shape[1], fields["knots"], fields["ridges"]
        identity, widths = np.eye(entries), [entries, *fields["hidden"]]
        self._shift = identity[0] + identity[1 + n :].sum(0)
        self._left, self._right = (identity[:, entry] for entry in arrays["pairs"].T)
        centres = np.tile(np.linspace(-1, 1, ridges), entries - 1)
        self._ridge = ridges / 2.5 * (identity[:, 1:].repeat(ridges, 1) - identity[:, :1] * centres)
        shapes = [(rows, width) for inputs, width in pairwise(widths) for rows in (inputs, 3)]
        shapes += [(widths[-1], fields["heads"]), (knots, len(arrays["pairs"])), (knots, len(centres))]
        ends = np.cumsum([math.prod(shape) for shape in shapes])[:-1]
        self._matrices = {key: [*map(np.reshape, np.split(arrays[key], ends), shapes)] for key in WEIGHTS}

    def value(self, x: Floats, t: Time) -> Floats:
        """J(x, t), (batch,)."""
        offsets = self.arrays["value_offsets"]
        value: Floats = self._evaluate("value_weights", x, t)[0] + self.in_time(t, len(offsets))[0] @ offsets
        return value + self.table.value(x, t) if self.table else value

    def gradient(self, x: Floats, t: Time) -> Floats:
        """∇J(x, t), (batch, n)."""
        gradient = self._evaluate("weights", x, t)[1]
        table = self.table if self.fields.get("table_steers") else None
        return gradient + table.gradient(x, t) if table else gradient

    def in_time(self, t: Time, knots: int) -> tuple[Floats, Floats]:
        """Cubic B-splines, and the network's three inputs, each along a new last axis."""
        horizon, layer, variation = (self.fields["clock"][name] for name in ("horizon", "layer", "variation"))
        depth, left = math.log1p(horizon / layer), np.asarray(1 - t / horizon)
        nearness, even = np.log1p(left * horizon / layer) / depth, 2 + 1.2 * variation * horizon
        position = (1.3 * depth * nearness + even * left) / (1.3 * depth + even)
        distance = abs((position * (knots - 3) + 1)[..., None] - np.arange(knots))
        splines = ((2 - distance).clip(0) ** 3 - 4 * (1 - distance).clip(0) ** 3) / 6
        return splines, np.stack([np.ones_like(left), 2 * left - 1, 2 * nearness - 1], -1)

    def entries(self, x: Floats) -> Array:
        """z."""
        return self._states(x)[0] @ self._embedding + self._shift

    def _evaluate(self, weights: str, x: Floats, t: Time) -> tuple[Floats, Floats]:
        """The term in square brackets times the size, and its gradient."""
        *hidden, heads, monomial_weights, ridge_weights = self._matrices[weights]
        layers, (splines, times) = [z := self.entries(x)], self.in_time(t, self.fields["knots"])
        for of_states, of_time in zip(hidden[::2], hidden[1::2], strict=True):
            layers.append(np.tanh(layers[-1] @ of_states + times @ of_time))
        first, second, ridges = z @ self._left, z @ self._right, np.tanh(z @ self._ridge)
        a, b = splines @ monomial_weights + 0 * first, splines @ ridge_weights
        a[..., : heads.shape[1]] += layers[-1] @ heads
        slope = (first * second)[..., : heads.shape[1]] @ heads.T
        for output, of_states in zip(layers[:0:-1], hidden[-2::-2], strict=True):
            slope = (slope * (1 - output**2)) @ of_states.T
        slope += (a * second) @ self._left.T + (a * first) @ self._right.T
        slope += (b * (1 - ridges**2)) @ self._ridge.T
        in_x = sum(np.split(slope @ self._embedding.T * self._states(x)[1], 2, -1)) / self._states.scales
        size = np.exp(splines @ self.arrays["log_sizes"])
        return size * (np.vecdot(a * first, second) + np.vecdot(b, ridges)), size[..., None] * in_x


class SplineHold(NamedTuple):
    """The mean of ∇J over a hold, as a linear map of z and ∇J whose `weights` are splines in time."""

    weights: Floats

    def __call__(self, feedback: Feedback, x: Floats, t: Time) -> Array:
        """The free controls."""
        critic = feedback.critic
        assert isinstance(critic, SplineCritic)
        splines = critic.in_time(t, critic.fields["knots"])[0]
        size = np.exp(splines @ critic.arrays["log_sizes"])[..., None]
        at_knots = np.concatenate([critic.entries(x) * size, critic.gradient(x, t)], -1) @ self.weights
        mean = np.vecmat(splines, at_knots.reshape(*x.shape[:-1], splines.shape[-1], x.shape[-1]))
        return times_vector(feedback.gain_at(x, t), mean)
