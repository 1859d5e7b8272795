"""The pair state of Rajagopal, Eq. 179, alone and as the chained coins of Eq. 189–194."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector

from classical.assignment.dissertation.coins import LEVELS, exact_coins, level_probability
from classical.checks import Floats, Ints
from classical.pool import Outcomes

from ..running import Request
from .multiplexer import ANGLES, rotation_for

GAMMA = "gamma"
TAKES, LEAVES = 0b01, 0b10


def _prepare_pair(circuit: QuantumCircuit, gamma: Any, own: int, others: int) -> None:
    circuit.rx(-gamma, own)
    circuit.x(others)
    circuit.cx(own, others)


def pair_circuit(*, measure: bool = True) -> QuantumCircuit:
    """Eq. 179: i·sin(γ/2)|takes, leaves⟩ + cos(γ/2)|leaves, takes⟩, with the parameter `gamma`.

    Qubit 0 is 1 if the agent takes the target, and qubit 1 is 1 if another agent does.
    """
    circuit = QuantumCircuit(2, 2 if measure else 0, name="pair")
    _prepare_pair(circuit, Parameter(GAMMA), 0, 1)
    if measure:
        circuit.measure([0, 1], [0, 1])
    return circuit


def pair_angle(probability: ArrayLike) -> Floats:
    """The γ, in radians, at which the agent takes the target with this probability.

    >>> float(pair_angle(1) / np.pi)
    1.0
    """
    return rotation_for(probability, 1 - np.asarray(probability))


def pair_outcomes(codes: Ints) -> Outcomes:
    """1 where the agent takes the target and 0 where it leaves it, without the shots whose bits agree."""
    outcomes: Outcomes = (codes[(codes == TAKES) | (codes == LEAVES)] == TAKES).astype(np.int16)
    return outcomes


def chained_circuit(agents: int, measure: bool) -> QuantumCircuit:
    """A pair for each agent and target but the last, side by side and row by row."""
    angles = ParameterVector(ANGLES, (agents - 1) ** 2)
    qubits = range(2 * len(angles))
    circuit = QuantumCircuit(len(qubits), len(qubits) if measure else 0, name="chained")
    for pair, gamma in enumerate(angles):
        _prepare_pair(circuit, gamma, 2 * pair, 2 * pair + 1)
    if measure:
        circuit.measure(qubits, qubits)
    return circuit


def chained_angles(acceptance: Floats) -> Floats:
    """The γ of each pair of `chained_circuit`. Shape ((agents − 1)²,)."""
    return pair_angle(acceptance[:-1, :-1].ravel())


class PairCoins:
    """The pair state at each level of the coordinators' pool."""

    keys = LEVELS

    def __init__(self) -> None:
        self._circuit = pair_circuit()
        self.invalid = 0

    def request(self, key: int, draws: int) -> Request:
        """`draws` shots of the pair state at the level `key`."""
        return Request(self._circuit, draws, {GAMMA: pair_angle(level_probability(key))})

    def decode(self, key: int, codes: Ints) -> Outcomes:
        """The valid shots as coin tosses. The others are counted in `invalid`."""
        outcomes = pair_outcomes(codes)
        self.invalid += codes.size - len(outcomes)
        return outcomes

    def exact(self, key: int, draws: int, rng: np.random.Generator) -> Outcomes:
        """Tosses from the closed form."""
        return exact_coins(key, draws, rng)
