"""An agent's projective measurements, and their best response to given effective operators.

If action a has the effective operator H_a, then projectors P_a score Σ tr(P_a·H_a).
"""

import itertools
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..checks import Bools, Ints

Complexes: TypeAlias = NDArray[np.complex128]


class Measurements(NamedTuple):
    """Outcome k projects on column k of `bases[…]`, and stands for the action `labels[…, k]`.

    The shapes are (…, dimension, dimension) and (…, dimension).
    """

    bases: Complexes
    labels: Ints

    def projectors(self, actions: int) -> Complexes:
        """Of shape (…, actions, dimension, dimension). An action without an outcome has a zero."""
        chosen = self.labels[..., None, :] == np.arange(actions)[:, None]
        outer = self.bases[..., :, None, :] * self.bases.conj()[..., None, :, :]
        flat = chosen @ outer.reshape(*self.labels.shape[:-1], -1, self.labels.shape[-1]).swapaxes(-1, -2)
        return np.asarray(flat.reshape(*chosen.shape, -1))


def adjoint(matrices: Complexes) -> Complexes:
    """The conjugate transpose of each matrix."""
    return matrices.conj().swapaxes(-1, -2)


def random_measurements(
    shape: tuple[int, ...], actions: int, dimension: int, rng: np.random.Generator
) -> Measurements:
    """Haar-random bases, whose outcomes are shared as evenly as possible among random actions."""
    real, imaginary = rng.normal(size=(2, *shape, dimension, dimension))
    orders = rng.random((*shape, actions)).argsort(axis=-1)
    return Measurements(np.linalg.qr(real + 1j * imaginary).Q, orders[..., np.arange(dimension) % actions])


def improved(measurements: Measurements, operators: Complexes, keep_ranks: Bools | bool) -> Measurements:
    """For each pair of actions, split their joint subspace anew by the sign of H_a − H_b (Helstrom, 1969).

    This never lowers the score, and is the best response if there are two actions. `operators` has the shape
    of the projectors. Where `keep_ranks` holds, each action keeps its number of outcomes.
    """
    *shape, actions, dimension, _ = operators.shape
    bases = measurements.bases.reshape(-1, dimension, dimension).copy()
    labels = measurements.labels.reshape(-1, dimension).copy()
    operators = operators.reshape(-1, actions, dimension, dimension)
    is_kept = np.broadcast_to(keep_ranks, shape).reshape(-1, 1)
    places = np.arange(dimension)
    # Eigenvalues above any of H_a − H_b keep the other actions' vectors apart, last and in their order.
    apart = (4 * dimension * np.abs(operators).max() or 1.0) * (1 + places)
    for a, b in itertools.combinations(range(actions), 2):
        inside = (labels == a) | (labels == b)
        rows = np.flatnonzero(inside.any(axis=1))
        own, inside = labels[rows], inside[rows]
        vectors = bases[rows] * inside[:, None, :]
        difference = adjoint(vectors) @ (operators[rows, a] - operators[rows, b]) @ vectors
        difference[:, places, places] += ~inside * apart
        gains, rotations = np.linalg.eigh(difference)
        takes_b = np.where(is_kept[rows], places < (own == b).sum(axis=1, keepdims=True), gains < 0)
        own = own[np.arange(len(rows))[:, None], np.argsort(~inside, axis=1, kind="stable")]
        labels[rows] = np.where(places < inside.sum(axis=1, keepdims=True), np.where(takes_b, b, a), own)
        bases[rows] = bases[rows] @ rotations
    return Measurements(bases.reshape(measurements.bases.shape), labels.reshape(measurements.labels.shape))
