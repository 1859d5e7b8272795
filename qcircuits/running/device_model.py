"""Noisy models of real devices: routed for the device, with the noise of the used qubits only."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import rustworkx
from qiskit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_aer.noise.device import basic_device_gate_errors, basic_device_readout_errors

from classical.checks import Ints
from classical.errors import InputError

from .aer import refuse_long_work, sample
from .requests import Executor, Task
from .transpiling import CircuitCache, check_native, for_device

MAX_ENTANGLED_QUBITS = 20


@functools.cache
def device_models() -> dict[str, Any]:
    """The classes of IBM's device models, by backend name."""
    from qiskit_ibm_runtime import fake_provider

    names = {getattr(model, "backend_name", ""): model for model in vars(fake_provider).values()}
    return {name: model for name, model in sorted(names.items()) if name.startswith("fake_")}


@functools.cache
def device_model(name: str) -> BackendV2:
    """IBM's model of this name, such as `fake_kingston`."""
    return device_models()[name]()


class Component(NamedTuple):
    """A part of a routed circuit that no gate joins to the rest, renumbered from 0."""

    circuit: QuantumCircuit
    qubits: tuple[int, ...]
    clbits: tuple[int, ...]


def components(routed: QuantumCircuit) -> Iterator[Component]:
    """The measured parts of a circuit. Apart, they are far cheaper to simulate than together."""
    wires = {wire: index for index, wire in enumerate([*routed.qubits, *routed.clbits])}
    gates = [gate for gate in routed.data if gate.name != "barrier"]
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(wires)))
    for gate in gates:
        first, *others = (wires[wire] for wire in (*gate.qubits, *gate.clbits))
        graph.add_edges_from_no_data([(first, other) for other in others])
    for group in sorted(map(sorted, rustworkx.connected_components(graph))):
        qubits = tuple(wire for wire in group if wire < routed.num_qubits)
        clbits = tuple(wire - routed.num_qubits for wire in group if wire >= routed.num_qubits)
        if qubits and clbits:
            part = QuantumCircuit([routed.qubits[q] for q in qubits], [routed.clbits[c] for c in clbits])
            for gate in gates:
                if wires[gate.qubits[0]] in qubits:
                    part.append(gate)
            yield Component(part, qubits, clbits)


def noise_model(target: Target, qubits: tuple[int, ...]) -> NoiseModel:
    """Aer's gate, relaxation and readout errors of these physical qubits, renumbered from 0."""
    place = {qubit: index for index, qubit in enumerate(qubits)}
    properties = target.qubit_properties and [target.qubit_properties[qubit] for qubit in qubits]
    small = Target(num_qubits=len(qubits), dt=target.dt, qubit_properties=properties)
    for name, uses in target.items():
        inside = {
            tuple(place[qubit] for qubit in where): errors
            for where, errors in uses.items()
            if where and all(qubit in place for qubit in where)
        }
        if inside:
            small.add_instruction(target.operation_from_name(name), inside, name=name)
    model = NoiseModel(basis_gates=list(small.operation_names))
    for name, where, error in basic_device_gate_errors(target=small, thermal_relaxation=bool(properties)):
        model.add_quantum_error(error, name, where)
    for where, error in basic_device_readout_errors(target=small):
        model.add_readout_error(error, where)
    return model


class DeviceModelExecutor(Executor):
    """Simulates a device from its calibration data."""

    noisy = True
    queued = False

    def __init__(self, backend: BackendV2) -> None:
        self.name = str(backend.name)
        self.jobs = 0
        self._target = backend.target
        self._simulator = AerSimulator()
        self._transpiled = CircuitCache(lambda circuit: for_device(circuit, self._target, self.name))
        self._components = CircuitCache(self._split)
        self._noise = functools.cache(functools.partial(noise_model, self._target))

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit as this backend runs it."""
        return self._transpiled(circuit)

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """For each task, outcomes of shape (bindings, shots)."""
        results = []
        for task in tasks:
            codes = np.zeros((task.bindings, task.shots), np.int64)
            for clbit, bits in self.measured_bits(task, rng):
                codes |= np.left_shift(bits, clbit, out=bits)
            results.append(codes)
        self.jobs += 1
        return results

    def measured_bits(self, task: Task, rng: np.random.Generator) -> Iterator[tuple[int, Ints]]:
        """Each measured classical bit with its values, of shape (bindings, shots). Any width works."""
        for part in self._components(task.circuit):
            refuse_long_work(part.circuit, task.shots)
            noise = self._noise(part.qubits)
            codes, _ = sample(self._simulator, task._replace(circuit=part.circuit), rng, noise_model=noise)
            for place, clbit in enumerate(part.clbits):
                yield clbit, (codes >> place) & 1

    def _split(self, routed: QuantumCircuit) -> list[Component]:
        check_native(routed, self._target)
        parts = list(components(routed))
        widest = max((len(part.qubits) for part in parts), default=0)
        if widest > MAX_ENTANGLED_QUBITS:
            raise InputError(
                f"The circuit joins {widest} qubits, and a noisy model is limited to {MAX_ENTANGLED_QUBITS}. "
                "Use the backend aer, or a smaller circuit."
            )
        return parts
