"""Where a routed circuit's qubits lie on a device, and moving it to other qubits."""

from collections.abc import Mapping

from qiskit import QuantumCircuit, QuantumRegister
from qiskit.transpiler import Layout, TranspileLayout


def layout_of(routed: QuantumCircuit) -> dict[str, list[int]] | None:
    """The physical qubit of each logical one, at the start and after routing's swaps. None if not placed."""
    if routed.layout is None:
        return None
    return {
        "initial": routed.layout.initial_index_layout(filter_ancillas=True),
        "final": routed.layout.final_index_layout(),
    }


def moved(routed: QuantumCircuit, physical: Mapping[int, int], width: int) -> QuantumCircuit:
    """The circuit and its layout on a device of `width` qubits, with each used qubit k at `physical[k]`."""
    spare = iter(sorted(set(range(width)) - set(physical.values())))
    place = [physical[qubit] if qubit in physical else next(spare) for qubit in range(width)]
    circuit = QuantumCircuit(QuantumRegister(width, "q"), routed.clbits, *routed.cregs, name=routed.name)
    for gate in routed.data:
        if gate.name != "barrier":
            circuit.append(
                gate.operation, [place[routed.find_bit(q).index] for q in gate.qubits], gate.clbits
            )
    if routed.layout is not None:
        added, virtual = range(routed.num_qubits, width), QuantumRegister(width, "logical")
        starts = [*routed.layout.initial_index_layout(filter_ancillas=False), *added]
        ends = [*routed.layout.routing_permutation(), *added]
        # Qiskit offers no public way to give a circuit its layout.
        circuit._layout = TranspileLayout(
            Layout({qubit: place[start] for qubit, start in zip(virtual, starts, strict=True)}),
            {qubit: index for index, qubit in enumerate(virtual)},
            Layout({circuit.qubits[place[start]]: place[end] for start, end in enumerate(ends)}),
            len(routed.layout.final_index_layout()),
            list(circuit.qubits),
        )
    return circuit
