"""The critic: a model of the cost-to-go J(x, t), with its gradient in closed form.

    J = offset(t) + size(t) · [ Σ aₖ(t)·monomialₖ(z) + Σ bₖ(t)·ridgeₖ(z) + Σ oₖ(z, t)·monomialₖ(z) ]

z is the state scaled to a region, with each angle as its sine and cosine. The monomials, up to degree 2, hold
any linear-quadratic problem, and the ridges any shape along one axis. The tanh network o adds the rest.
With few states, a table of what these still miss is added once training is over.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from .arrays import Array, library, like, product_for, tanh, to_numpy
from .layout import TIME_INPUTS, Layout, Maps, constant_maps
from .table import Frames, Table


class Moment(NamedTuple):
    """What the critic needs to know of some times."""

    basis: Array
    inputs: Array
    size: Array
    steepness: Array
    """The size, divided by the scale of each state."""
    frames: Frames | None

    def pick(self, index: int) -> "Moment":
        """The same for one of the times."""
        frames = self.frames and Frames(*(part[index] for part in self.frames))
        return Moment(self.basis[index], self.inputs[index], self.size[index], self.steepness[index], frames)


class Features(NamedTuple):
    """One pass through the critic."""

    z: Array
    z_slope: Array
    """The slope of each entry of z in its own scaled state, or None without angles."""
    left: Array
    right: Array
    monomials: Array
    ridges: Array
    layers: list[Array]
    monomial_weights: Array
    ridge_weights: Array


@dataclass(frozen=True, eq=False)
class Critic:
    """Runs on the library, type and device of `weights`. States, values and gradients keep full precision."""

    layout: Layout
    maps: Maps
    weights: Array
    log_sizes: Floats
    """At each knot, the logarithm of how much J varies over the region."""
    offsets: Floats
    """The part of J that depends on time alone, as the weights of splines."""
    table: Table | None = None
    """It counts in `value_at`, `gradient_at` and `held_gradient`, and cannot be fitted with the weights."""

    @classmethod
    def create(
        cls, layout: Layout, weights: Array, log_sizes: Floats, offsets: Floats, table: Table | None = None
    ) -> "Critic":
        """A critic with the layout's constant matrices, on the library and device of `weights`."""
        centre, scales, *rest = constant_maps(layout)
        xp = library(weights)
        precise = xp.asarray(weights[:0], dtype=xp.float64, device=weights.device)
        maps = Maps(like(centre, precise), like(scales, precise), *(like(part, weights) for part in rest))
        table = table and replace(table, coefficients=like(to_numpy(table.coefficients), precise))
        return cls(layout, maps, weights, log_sizes, offsets, table)

    @classmethod
    def zero(cls, layout: Layout, model: Array) -> "Critic":
        """J = 0, on the library, type and device of the array `model`."""
        weights = like(np.zeros(layout.parameters), model)
        return cls.create(layout, weights, np.zeros(layout.knots), np.zeros(2 * layout.knots))

    def grown(self, layout: Layout, sharpest: float, rng: np.random.Generator) -> "Critic":
        """The same monomials, and a random network under a zero output. Its slopes reach `sharpest`."""
        weights = np.zeros(layout.parameters)
        *hidden, _, monomials, _ = layout.split(weights)
        for index, matrix in enumerate(hidden):
            gain = np.geomspace(1, sharpest, matrix.shape[1]) if index == 0 else 1 if index % 2 else 1.5
            matrix[:] = gain * rng.standard_normal(matrix.shape) / math.sqrt(len(matrix) + 1)
        hidden[0][0] /= 2
        monomials[:] = to_numpy(self.matrices[-2])
        return Critic.create(layout, like(weights, self.weights), self.log_sizes, self.offsets)

    def resized(self, change: Floats) -> "Critic":
        """Nearly the same function, with `change` added to `log_sizes`."""
        factors = np.ones(len(self.weights))
        heads, monomials, ridges = self.layout.split(factors)[-3:]
        heads *= np.exp(-change.mean())
        for matrix in (monomials, ridges):
            matrix *= np.exp(-change)[:, None]
        weights = self.weights * like(factors, self.weights)
        return replace(self, weights=weights, log_sizes=self.log_sizes + change)

    def with_weights(self, weights: Array) -> "Critic":
        """The same critic with other weights."""
        return replace(self, weights=weights)

    def on_numpy(self) -> "Critic":
        """The same critic on NumPy, in double precision."""
        return self.moved(to_numpy(self.weights).astype(np.float64))

    def moved(self, weights: Array) -> "Critic":
        """The same critic, on the library, type and device of this copy of its weights."""
        return Critic.create(self.layout, weights, self.log_sizes, self.offsets, self.table)

    @cached_property
    def matrices(self) -> list[Array]:
        """The weights as the matrices of `Layout.shapes`."""
        return self.layout.split(self.weights)

    @cached_property
    def _hidden_matrices(self) -> list[tuple[Array, Array]]:
        return list(zip(self.matrices[:-3:2], self.matrices[1:-3:2], strict=True))

    @cached_property
    def _padded_heads(self) -> Array:
        return self.matrices[-3] @ self.maps.padding

    def at(self, times: Floats) -> Moment:
        """The part of the work that depends on time alone."""
        clock = self.layout.clock
        left = clock.horizon - times
        basis = clock.basis(left, self.layout.knots)
        inputs = np.empty((*left.shape, TIME_INPUTS))
        inputs[..., 0] = 1
        inputs[..., 1] = left * (2 / clock.horizon) - 1
        inputs[..., 2] = 2 * clock.nearness(left) - 1
        size = like(np.asarray(np.exp(basis @ self.log_sizes)), self.maps.scales)
        steepness, frames = size[..., None] / self.maps.scales, self.table.at(times) if self.table else None
        return Moment(like(basis, self.weights), like(inputs, self.weights), size, steepness, frames)

    def offset_basis(self, times: Floats) -> Floats:
        """The offset's splines at these times, along a new last axis."""
        return self.layout.clock.basis(self.layout.clock.horizon - times, len(self.offsets))

    def offset(self, times: Floats) -> Array:
        """The part of J that depends on time alone."""
        return like(self.offset_basis(times) @ self.offsets, self.maps.scales)

    def features(self, x: Array, moment: Moment) -> Features:
        """The forward pass, for states (batch, n)."""
        maps, matrices, dot = self.maps, self.matrices, product_for(x)
        z = dot(like((x - maps.centre) / maps.scales, self.weights), maps.embedding) + maps.phase
        z_slope = None
        if self.layout.angles:
            xp = library(z)
            z_slope = xp.cos(z) * maps.amplitude + maps.is_plain
            z = xp.sin(z) * maps.amplitude + z * maps.is_plain + maps.shift
        layers = [z]
        for of_states, of_time in self._hidden_matrices:
            layers.append(tanh(dot(layers[-1], of_states) + dot(moment.inputs, of_time)))
        left, right = dot(z, maps.left), dot(z, maps.right)
        monomial_weights = dot(moment.basis, matrices[-2]) + dot(layers[-1], self._padded_heads)
        ridges = ridge_weights = z[..., :0]
        if self.layout.ridges:
            ridges, ridge_weights = tanh(dot(z, maps.ridge)), dot(moment.basis, matrices[-1])
        return Features(
            z, z_slope, left, right, left * right, ridges, layers, monomial_weights, ridge_weights
        )

    def relief(self, features: Features, moment: Moment) -> Array:
        """J without its offset."""
        polynomial = (features.monomial_weights * features.monomials).sum(-1)
        return (polynomial + (features.ridge_weights * features.ridges).sum(-1)) * moment.size

    def gradient(self, features: Features, moment: Moment) -> Array:
        """∇J without the table, (batch, n), by a backward pass."""
        maps, dot = self.maps, product_for(features.z)
        slope = dot(features.monomials, self._padded_heads.T)
        for output, (of_states, _) in zip(features.layers[:0:-1], self._hidden_matrices[::-1], strict=True):
            slope = dot(slope - slope * output * output, of_states.T)
        slope = slope + dot(features.monomial_weights * features.right, maps.left.T)
        slope = slope + dot(features.monomial_weights * features.left, maps.right.T)
        if self.layout.ridges:
            weights, ridges = features.ridge_weights, features.ridges
            slope = slope + dot(weights - weights * ridges * ridges, maps.ridge.T)
        if features.z_slope is not None:
            slope = slope * features.z_slope
        return dot(slope, maps.embedding.T) * moment.steepness

    def value_at(self, x: Array, times: Floats) -> Array:
        """J(x, t), (batch,)."""
        moment = self.at(times)
        value = self.relief(self.features(x, moment), moment) + self.offset(times)
        return value + self.table.look_up(x, moment.frames)[..., 0] if self.table and moment.frames else value

    def gradient_at(self, x: Array, moment: Moment) -> Array:
        """∇J(x, t), (batch, n)."""
        return self._with_table(self.gradient(self.features(x, moment), moment), x, moment)

    def held_gradient(self, x: Floats, moment: Moment, lead: Floats) -> Floats:
        """The mean of ∇J over a hold, as a linear map of z and ∇J whose weights are splines in time."""
        features, dot = self.features(x, moment), product_for(x)
        gradient = self._with_table(self.gradient(features, moment), x, moment)
        inputs = np.concatenate([(features.z.T * moment.size).T, gradient], -1)
        at_knots = dot(inputs, lead).reshape(*x.shape[:-1], self.layout.knots, x.shape[-1])
        mean: Floats = np.vecmat(moment.basis, at_knots)
        return mean

    def _with_table(self, gradient: Array, x: Array, moment: Moment) -> Array:
        if self.table is None or moment.frames is None:
            return gradient
        return gradient + self.table.look_up(x, moment.frames)[..., 1:]
