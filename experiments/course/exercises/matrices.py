"""States and gates that several lessons' exercises share. Qubit k is bit k of an index."""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from classical.checks import Floats

from ..mistakes import (
    qubit_count,
)
from ..programs import Complexes


def tensor_product(*by_qubit: ArrayLike) -> Complexes:
    """The tensor product of states or of gates, with qubit 0's first."""
    return functools.reduce(np.kron, [np.asarray(part, dtype=complex) for part in reversed(by_qubit)])


def biased_qubit(probability: float, phase: float = 0.0) -> Complexes:
    """√(1 − p)|0⟩ + exp(iφ)√p|1⟩."""
    return np.sqrt([1 - probability, probability]) * np.exp([0, 1j * phase])


def basis_state(qubits: int, code: int) -> Complexes:
    """|code⟩, of shape (2ⁿ,)."""
    return np.eye(1, 2**qubits, code, dtype=complex).ravel()


def uniform(qubits: int) -> Complexes:
    """The uniform superposition, of shape (2ⁿ,)."""
    return np.full(2**qubits, 2 ** (-qubits / 2), dtype=complex)


def oracle(qubits: int, marked: Iterable[int], phase: float = np.pi) -> Complexes:
    """The diagonal matrix with exp(iφ) at the marked codes, and 1 elsewhere."""
    diagonal = np.ones(2**qubits, dtype=complex)
    diagonal[list(marked)] = np.exp(1j * phase)
    return np.diag(diagonal)


def diffusion(start: Complexes, phase: float = np.pi) -> Complexes:
    """(1 − exp(iφ))|s⟩⟨s| − I, for the start |s⟩. With φ = π, it reflects about |s⟩."""
    matrix: Complexes = (1 - np.exp(1j * phase)) * np.outer(start, start.conj()) - np.eye(len(start))
    return matrix


def amplified(start: Complexes, marked: Iterable[int], phi1: float, phi2: float) -> Complexes:
    """The state after one Grover iteration, with the oracle's phase φ1 and the diffusion's φ2."""
    return diffusion(start, phi2) @ (oracle(qubit_count(start), marked, phi1) @ start)


def normalised(weights: ArrayLike) -> Floats:
    """The weights, scaled to add up to 1."""
    array = np.asarray(weights, dtype=float)
    return np.asarray(array / array.sum())
