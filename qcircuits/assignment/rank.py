"""The `rank` form, our own addition: one entangled state that loads any distribution over assignments.

Each register holds its agent's rank among the targets still free, and each qubit is rotated by its
probability given all earlier ones. The gates grow with the number of assignments.
"""

import functools

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector

from classical.assignment.dissertation.choice import permutations
from classical.assignment.posterior import INVALID
from classical.checks import Floats, Ints

from ..running import Request, Runner
from .multiplexer import ANGLES, gate_angles, multiplex, rotation_for


def _widths(agents: int) -> list[int]:
    return [highest.bit_length() for highest in range(agents - 1, 0, -1)]


@functools.cache
def rank_codes(agents: int) -> Ints:
    """The outcome that stands for each row of `permutations`."""
    table = permutations(agents)
    codes, shift = np.zeros(len(table), np.int64), 0
    for agent, width in enumerate(_widths(agents)):
        codes |= (table[:, agent + 1 :] < table[:, [agent]]).sum(axis=1) << shift
        shift += width
    return codes


def rank_circuit(agents: int, measure: bool) -> QuantumCircuit:
    """A multiplexed rotation of each qubit, with 2^qubits − 1 parameters `theta` in all."""
    registers = [QuantumRegister(width, f"rank{agent}") for agent, width in enumerate(_widths(agents))]
    circuit = QuantumCircuit(*registers, name="rank_choice")
    angles = iter(ParameterVector(ANGLES, (1 << circuit.num_qubits) - 1))
    for index, qubit in enumerate(circuit.qubits):
        multiplex(circuit, circuit.qubits[:index], qubit, angles)
    if measure:
        circuit.add_register(ClassicalRegister(circuit.num_qubits, "ranks"))
        circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def rank_angles(distribution: Floats, agents: int) -> Floats:
    """The angles that load probabilities of the rows of `permutations`, along the last axis."""
    mass = np.zeros((*distribution.shape[:-1], 1 << sum(_widths(agents))))
    mass[..., rank_codes(agents)] = distribution
    blocks = []
    while mass.shape[-1] > 1:
        zero, one = np.split(mass, 2, axis=-1)
        blocks.append(gate_angles(rotation_for(one, zero)))
        mass = zero + one
    return np.concatenate(blocks[::-1], axis=-1)


def rank_indices(codes: Ints, agents: int) -> Ints:
    """Each outcome's row of `permutations`, or `INVALID` where a rank is out of range."""
    rows = np.full(1 << sum(_widths(agents)), INVALID)
    rows[rank_codes(agents)] = np.arange(len(rank_codes(agents)))
    return rows[codes]


class RankSampler:
    """Measures given distributions over assignments, all in one job."""

    def __init__(self, agents: int, runner: Runner) -> None:
        self._agents, self._runner = agents, runner
        self._circuit = rank_circuit(agents, measure=True)
        self.used = self.invalid = 0

    def __call__(self, distributions: Floats, shots: int) -> Ints:
        """Shape (distributions, shots): measured rows of `permutations`, or `INVALID`."""
        request = Request(self._circuit, shots, {ANGLES: rank_angles(distributions, self._agents)})
        indices = rank_indices(self._runner.run([request])[0], self._agents)
        self.invalid += int((indices == INVALID).sum())
        self.used += int((indices != INVALID).sum())
        return indices
