"""The neural critic, and a network for a B that varies. Both run on NumPy and on torch.

    h₀ = features of x,   hₗ = √(1 + aₗ²),   aₗ = [hₗ₋₁, T(t)] Wₗ,
    J(x, t) = offset(t) + unit · Σₗ hₗ · cₗ(t).

T(t) holds polynomials in time, and each cₗ(t) is linear in them. A neuron is a parabola near zero and a
rounded kink beyond, so the sum can hold both a quadratic valley and the ridge where the best plan changes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from operator import matmul
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Array, all_like, library, like
from ..core.features import StateFeatures, TimeFeatures
from . import kernels


class Layers(NamedTuple):
    """One pass through a network."""

    basis: Array
    """T(t)."""
    outputs: list[Array]
    """h₀, h₁ and so on."""
    slopes: list[Array]
    """Of h₀ in the scaled states, and of each later hₗ in aₗ."""


@dataclass(frozen=True, eq=False)
class Network:
    """The hidden layers. States and times come in double precision, whatever the type of the weights."""

    states: StateFeatures
    time: TimeFeatures
    weights: list[Array]
    """Each Wₗ, and last the output layer, which has a row for each entry of all the hₗ."""

    def with_weights(self, weights: list[Array]) -> Self:
        """The same network with other weights, on their library and device."""
        precise = weights[0] if isinstance(weights[0], np.ndarray) else weights[0].double()
        return replace(self, states=all_like(self.states, precise), weights=weights)

    def layers(self, x: Array, t: Array | float) -> Layers:
        """The forward pass."""
        # Higher degrees count less, so that training finds slow changes first.
        basis = self.time(t, self._degrees) / (1 + self._degrees * (4 / len(self._degrees)))
        features, slopes = self.states(x)
        if features.dtype != basis.dtype:
            features, slopes = like(features, basis), like(slopes, basis)
        layers = Layers(basis, [features], [slopes])
        for of_inputs, of_time in self._hidden:
            activation = layers.outputs[-1] @ of_inputs + basis @ of_time
            layers.outputs.append(library(x).sqrt(activation * activation + 1.0))
            layers.slopes.append(activation / layers.outputs[-1])
        return layers

    @cached_property
    def flat(self) -> tuple[Array, Array, Array]:
        """For the kernels: the states' scaling, the Wₗ and then `time`, and the widths of the hₗ and of T."""
        scaling = np.c_[self.states.centre, self.states.scales, self.states.reach, self.states.amplitudes]
        widths = np.array([*(span.stop - span.start for span in self._spans), len(self._degrees)])
        return scaling, np.concatenate([*(matrix.ravel() for matrix in self.weights[:-1]), self.time]), widths

    @cached_property
    def _degrees(self) -> Array:
        return like(np.arange(len(self.weights[0]) - 2 * len(self.states.centre)), self.weights[0])

    @cached_property
    def _hidden(self) -> list[tuple[Array, Array]]:
        terms = len(self._degrees)
        return [(matrix[:-terms], matrix[-terms:]) for matrix in self.weights[:-1]]

    @cached_property
    def _spans(self) -> list[slice]:
        """Each layer's rows in the output layer."""
        widths = [2 * len(self.states.centre), *(matrix.shape[1] for matrix in self.weights[:-1])]
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


@dataclass(frozen=True, eq=False)
class NeuralCritic(Network):
    """J(x, t), with its gradient in closed form."""

    unit: float
    offsets: Array
    """The part of J that depends on time alone, as weights of polynomials, in double precision."""

    def with_weights(self, weights: list[Array]) -> Self:
        """The same critic with other weights, on their library and device."""
        moved = super().with_weights(weights)
        return replace(moved, offsets=like(self.offsets, moved.states.centre))

    def value(self, x: Array, t: Array | float) -> Array:
        """J(x, t), (batch,)."""
        return self.unit * self.scaled_value(self.layers(x, t)) + self.offset_basis(t) @ self.offsets

    def gradient(self, x: Array, t: Array | float) -> Array:
        """∇J(x, t), (batch, n)."""
        if x.ndim == 1:
            return kernels.gradient(x, t, *self.flat, self.weights[-1]) * self.gradient_unit
        return self.scaled_gradient(self.layers(x, t)) * self.gradient_unit

    def offset_basis(self, t: Array | float) -> Array:
        """The polynomials of the offset."""
        return self.time(t, like(np.arange(len(self.offsets)), self.offsets))

    @cached_property
    def gradient_unit(self) -> Array:
        """What turns `scaled_gradient` into ∇J."""
        return self.unit / self.states.scales

    def scaled_value(self, layers: Layers) -> Array:
        """Σₗ hₗ · cₗ(t)."""
        in_time = sum(map(matmul, layers.outputs, (self.weights[-1][span] for span in self._spans)))
        return (in_time * layers.basis).sum(-1)

    def scaled_gradient(self, layers: Layers) -> Array:
        """The gradient of `scaled_value` in the scaled states, by a backward pass."""
        coefficients = layers.basis @ self.weights[-1].T
        adjoint = coefficients[..., self._spans[-1]] * layers.slopes[-1]
        for layer in reversed(range(len(self._hidden))):
            inner = adjoint @ self._hidden[layer][0].T + coefficients[..., self._spans[layer]]
            adjoint = inner * layers.slopes[layer]
        states = len(self.states.centre)
        return adjoint[..., :states] + adjoint[..., states:]


@dataclass(frozen=True, eq=False)
class VectorNetwork(Network):
    """Its outputs are linear in all the layers, and in the polynomials in time."""

    reads_slopes: ClassVar[bool] = False
    """Whether they are linear in the layers' slopes instead. Those are sigmoids, and so can hold a jump."""

    def outputs(self, x: Array, t: Array | float) -> Array:
        """The outputs, (batch, k)."""
        head = self.weights[-1]
        if x.ndim == 1:
            basis, outputs, slopes = kernels.forward(x, t, *self.flat)
            return np.concatenate([slopes if self.reads_slopes else outputs, basis]).dot(head)
        layers = self.layers(x, t)
        units = layers.slopes if self.reads_slopes else layers.outputs
        of_time = layers.basis @ head[self._spans[-1].stop :]
        return sum(map(matmul, units, (head[span] for span in self._spans)), of_time)


@dataclass(frozen=True, eq=False)
class NeuralGain(VectorNetwork):
    """−R⁻¹Bᵀ(x, t), so that a policy can run without the user's B."""

    components: Array
    """(k + 1, m, n): the principal components that the k outputs multiply, and last a constant."""

    def __call__(self, x: Array, t: Array | float) -> Array:
        """The gains, (batch, m, n)."""
        flat = self.outputs(x, t).dot(self.components[:-1].reshape(len(self.components) - 1, -1))
        return flat.reshape(*x.shape[:-1], *self.components.shape[1:]) + self.components[-1]
