"""Transpiling, done once for each circuit."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import CXGate
from qiskit.transpiler import PassManager, Target, passes
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from classical.errors import InputError, RunError

Value = TypeVar("Value")


class Cost(NamedTuple):
    qubits: int
    depth: int
    two_qubit_gates: int


def cost_of(circuit: QuantumCircuit) -> Cost:
    gates = [gate for gate in circuit.data if gate.name != "barrier"]
    qubits = {qubit for gate in gates for qubit in gate.qubits}
    return Cost(len(qubits), circuit.depth(), sum(len(gate.qubits) == 2 for gate in gates))


class CircuitCache(Generic[Value]):
    """Remembers a function of a circuit. Circuits are mutable and unhashable, so it compares copies."""

    def __init__(self, function: Callable[[QuantumCircuit], Value]) -> None:
        self._function = function
        self._known: dict[tuple[int, ...], list[tuple[QuantumCircuit, Value]]] = defaultdict(list)

    def __call__(self, circuit: QuantumCircuit) -> Value:
        similar = self._known[circuit.num_qubits, len(circuit), hash(tuple(circuit.parameters))]
        for known, value in similar:
            if known == circuit:
                return value
        similar.append((circuit.copy(), self._function(circuit)))
        return similar[-1][1]


def for_simulator(circuit: QuantumCircuit) -> QuantumCircuit:
    """Aer ignores bound parameters in controlled gates, so leave it none: only `u` and `cx`."""
    return _simulator_passes().run(circuit)


@functools.cache
def _simulator_passes() -> PassManager:
    """`transpile` would first load its plugins, and one of them takes a second to import IBM's client."""
    basis = ["u", "cx"]
    tidy = [passes.Optimize1qGatesDecomposition(basis), passes.InverseCancellation([CXGate()])]
    return generate_translation_passmanager(None, basis) + tidy


def for_device(circuit: QuantumCircuit, target: Target, name: str) -> QuantumCircuit:
    """Route the circuit onto the device's best qubits, in its native gates."""
    if target.num_qubits and circuit.num_qubits > target.num_qubits:
        raise InputError(
            f"The circuit needs {circuit.num_qubits} qubits, and {name} has {target.num_qubits}. "
            "Choose a larger backend or a smaller problem."
        )
    return transpile(circuit, target=target, optimization_level=3, seed_transpiler=0)


def check_native(circuit: QuantumCircuit, target: Target) -> None:
    """Refuse a gate that the device lacks. Aer would run it without noise."""
    for gate in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in gate.qubits)
        if gate.name != "barrier" and not target.instruction_supported(gate.name, qubits):
            raise RunError(f"The device has no {gate.name} gate on qubits {qubits}. Transpile for it first.")
