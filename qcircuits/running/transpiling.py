"""Transpiling, done once for each circuit."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import CXGate
from qiskit.transpiler import PassManager, Target, TranspilerError, passes
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from classical.errors import InputError, RunError

Value = TypeVar("Value")
MAX_ROUTED_GATES = 5_000
# Qiskit's time to translate phase gates grows as the square of their number. Beyond this many two-qubit
# gates, it is given the circuit in `u` and `cx`, which is several times faster and a little longer.
MANY_GATES = 1_000


class Cost(NamedTuple):
    """The size of a circuit, counting only the qubits that it uses."""

    qubits: int
    depth: int
    two_qubit_gates: int


def cost_of(circuit: QuantumCircuit) -> Cost:
    """The size of a transpiled circuit."""
    two_qubit_gates = sum(len(gate.qubits) == 2 and gate.name != "barrier" for gate in circuit.data)
    return Cost(used_qubits(circuit), circuit.depth(), two_qubit_gates)


def used_qubits(circuit: QuantumCircuit) -> int:
    """How many qubits have a gate or a measurement."""
    return len({qubit for gate in circuit.data if gate.name != "barrier" for qubit in gate.qubits})


class CircuitCache(Generic[Value]):
    """Remembers a function of a circuit. Circuits are mutable and unhashable, so it compares copies."""

    def __init__(self, function: Callable[[QuantumCircuit], Value]) -> None:
        self._function = function
        self._known: dict[tuple[int, ...], list[tuple[QuantumCircuit, Value]]] = defaultdict(list)

    def __call__(self, circuit: QuantumCircuit) -> Value:
        """The function's value, computed once for equal circuits."""
        similar = self._known[circuit.num_qubits, len(circuit), hash(tuple(circuit.parameters))]
        for known, value in similar:
            # Comparing whole circuits would build a graph of each.
            if (known.qubits, known.clbits) == (
                circuit.qubits,
                circuit.clbits,
            ) and known.data == circuit.data:
                return value
        similar.append((circuit.copy(), self._function(circuit)))
        return similar[-1][1]


def for_simulator(circuit: QuantumCircuit) -> QuantumCircuit:
    """Aer ignores bound parameters in controlled gates, so leave it none: only `u` and `cx`."""
    simplified = _simulator_passes().run(circuit)
    simplified.global_phase = 0
    return simplified


@functools.cache
def _simulator_passes() -> PassManager:
    """`transpile` would first load its plugins, and one of them takes a second to import IBM's client."""
    basis = ["u", "cx"]
    tidy = [passes.Optimize1qGatesDecomposition(basis), passes.InverseCancellation([CXGate()])]
    return generate_translation_passmanager(None, basis) + tidy


def for_device(circuit: QuantumCircuit, target: Target, name: str, **options: Any) -> QuantumCircuit:
    """Route the circuit onto the device's best qubits, in its native gates. `options` go to `transpile`."""
    if target.num_qubits and circuit.num_qubits > target.num_qubits:
        raise InputError(
            f"The circuit needs {circuit.num_qubits} qubits, and {name} has {target.num_qubits}. "
            "Choose a larger backend or a smaller problem."
        )
    simplified = for_simulator(circuit)
    gates = simplified.count_ops().get("cx", 0)
    if gates > MAX_ROUTED_GATES and target.build_coupling_map() is not None:
        raise InputError(
            f"The circuit has {gates:,} two-qubit gates, and at most {MAX_ROUTED_GATES:,} are routed onto a "
            f"device such as {name}, where they would leave only noise. Use a smaller circuit, such as the "
            "flag form of a Grover selection, or the backend aer."
        )
    if gates > MANY_GATES and "optimization_level" not in options:
        circuit = simplified
    options = {"optimization_level": 3, "seed_transpiler": 0, **options}
    try:
        if _mixes_directed_gates(target):
            routed = _in_native_directions(transpile(circuit, target=_two_way(target), **options), target)
        else:
            routed = transpile(circuit, target=target, **options)
    except TranspilerError as error:
        raise InputError(
            f"{name} cannot run this circuit with its gates and couplings. Choose another backend. "
            f"Qiskit says: {error.message}"
        ) from error
    routed.global_phase = 0
    return routed


def _mixes_directed_gates(target: Target) -> bool:
    """Whether pairs of qubits differ in their gate and have it one way only, which Qiskit cannot route."""
    pairs = {pair for pair in target.qargs or () if pair and len(pair) == 2}
    kinds = {frozenset(target.operation_names_for_qargs(pair)) for pair in pairs}
    return len(kinds) > 1 and any(pair[::-1] not in pairs for pair in pairs)


def _two_way(target: Target) -> Target:
    """The target as if each two-qubit gate also worked in the other direction."""
    both = Target(num_qubits=target.num_qubits, dt=target.dt, qubit_properties=target.qubit_properties)
    for name, uses in target.items():
        reverses = {qubits[::-1]: properties for qubits, properties in uses.items() if qubits}
        operation = target.operation_from_name(name)
        both.add_instruction(operation, {**reverses, **uses} if reverses else None, name=name)
    return both


def _in_native_directions(routed: QuantumCircuit, target: Target) -> QuantumCircuit:
    turn = [passes.GateDirection(None, target), passes.Optimize1qGatesDecomposition(target=target)]
    turned = PassManager(turn).run(routed)
    turned._layout = routed.layout  # A second pass manager forgets it.
    return turned


def check_native(circuit: QuantumCircuit, target: Target) -> None:
    """Refuse a gate that the device lacks. Aer would run it without noise."""
    for gate in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in gate.qubits)
        if gate.name != "barrier" and not target.instruction_supported(gate.name, qubits):
            raise RunError(f"The device has no {gate.name} gate on qubits {qubits}. Transpile for it first.")
