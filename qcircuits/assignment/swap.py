"""The `swap` form, our own circuit for Eq. 196–198: each agent's register holds its own target.

Register k starts at k. At its turn, agent a holds the lowest free target. For each later register in
order, a coin says whether the agent still passes, and if so swaps the two registers, which offers it the
next free target and keeps the rest sorted. When register k comes up, the agent can only hold one of the
a + 1 targets below k, and register k one of the a + 1 up to k. The gates are pruned to those values.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector

from classical.checks import Floats, Ints

from .multiplexer import ANGLES, gate_angles, multiplex, rotation_for

AND_ANGLES = gate_angles(np.array([0, 0, 0, np.pi]))


def _width(agents: int) -> int:
    return (agents - 1).bit_length()


def _coins(agents: int) -> Iterator[tuple[int, int, range]]:
    """For each coin: the agent, the register that it may swap with, and the targets it may be holding."""
    for agent, other in itertools.combinations(range(agents), 2):
        yield agent, other, range(other - 1 - agent, other)


def swap_circuit(agents: int, measure: bool) -> QuantumCircuit:
    """A register for each agent and a coin for each two, with the parameters `theta`."""
    registers = [QuantumRegister(_width(agents), f"agent{agent}") for agent in range(agents)]
    coins = QuantumRegister(agents * (agents - 1) // 2, "coin")
    circuit = QuantumCircuit(*registers, coins, name="swap_choice")
    for agent, register in enumerate(registers):
        for bit, qubit in enumerate(register):
            if agent >> bit & 1:
                circuit.x(qubit)
    angles = iter(ParameterVector(ANGLES, len(swap_angles(np.zeros((agents, agents))))))
    for index, (agent, other, held) in enumerate(_coins(agents)):
        # Consecutive targets differ in their low bits, so those tell them apart.
        controls = registers[agent][: agent.bit_length()]
        if other > agent + 1:
            controls.append(coins[index - 1])
        multiplex(circuit, controls, coins[index], angles)
        _swap_if(circuit, coins[index], registers[agent], registers[other], held)
    if measure:
        qubits = [qubit for register in registers for qubit in register]
        circuit.add_register(ClassicalRegister(len(qubits), "targets"))
        circuit.barrier()
        circuit.measure(qubits, range(len(qubits)))
    return circuit


def _swap_if(circuit: QuantumCircuit, coin: Any, own: Any, other: Any, held: range) -> None:
    exchanges = list(itertools.combinations(range(held.start, held.stop + 1), 2))
    for bit, (mine, theirs) in enumerate(zip(own, other, strict=True)):
        differs = [(low ^ high) >> bit & 1 for low, high in exchanges]
        if all(differs):
            circuit.cx(coin, mine)
            circuit.cx(coin, theirs)
        elif held.stop == 1 << bit:
            # The agent's bit is still 0, and an AND onto a fresh qubit takes half the gates of a Toffoli.
            multiplex(circuit, [coin, theirs], mine, iter(AND_ANGLES))
            circuit.cx(mine, theirs)
        elif any(differs):
            circuit.cswap(coin, mine, theirs)


def swap_angles(acceptance: Floats) -> Floats:
    """The values of `theta`, from acceptance probabilities of shape (agents, agents)."""
    blocks = []
    for agent, other, held in _coins(len(acceptance)):
        accepts, rotations = acceptance[agent, held], np.zeros(1 << agent.bit_length())
        rotations[np.array(held) % len(rotations)] = rotation_for(1 - accepts, accepts)
        if other > agent + 1:
            rotations = np.concatenate([np.zeros_like(rotations), rotations])
        blocks.append(gate_angles(rotations))
    return np.concatenate(blocks)


def swap_assignments(codes: Ints, agents: int) -> Ints:
    """The shots in which every agent reads a different target."""
    width = _width(agents)
    read = (codes[:, None] >> width * np.arange(agents)) & ((1 << width) - 1)
    valid: Ints = read[(np.sort(read, axis=1) == np.arange(agents)).all(axis=1)]
    return valid
