"""States and gates that several lessons' exercises share. Qubit k is bit k of an index."""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from classical.checks import Floats

from ..programs import Complexes


def side_by_side(*by_qubit: ArrayLike) -> Complexes:
    """The tensor product of states or of gates, with qubit 0's first."""
    return functools.reduce(np.kron, [np.asarray(part, dtype=complex) for part in reversed(by_qubit)])


def coin(probability: float, phase: float = 0.0) -> Complexes:
    return np.sqrt([1 - probability, probability]) * np.exp([0, 1j * phase])


def basis_state(qubits: int, code: int) -> Complexes:
    return np.eye(1, 2**qubits, code, dtype=complex).ravel()


def uniform(qubits: int) -> Complexes:
    return np.full(2**qubits, 2 ** (-qubits / 2), dtype=complex)


def oracle(qubits: int, marked: Iterable[int], phase: float = np.pi) -> Complexes:
    diagonal = np.ones(2**qubits, dtype=complex)
    diagonal[list(marked)] = np.exp(1j * phase)
    return np.diag(diagonal)


def diffusion(start: Complexes, phase: float = np.pi) -> Complexes:
    matrix: Complexes = (1 - np.exp(1j * phase)) * np.outer(start, start.conj()) - np.eye(len(start))
    return matrix


def amplified(start: Complexes, marked: Iterable[int], phi1: float, phi2: float) -> Complexes:
    """The state after one iteration."""
    return diffusion(start, phi2) @ (oracle(len(start).bit_length() - 1, marked, phi1) @ start)


def normalised(weights: ArrayLike) -> Floats:
    array = np.asarray(weights, dtype=float)
    shares: Floats = array / array.sum()
    return shares
