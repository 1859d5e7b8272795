"""A circuit is recorded as OpenQASM with the same matrix."""

from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit.library import CXGate, MCXGate
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, Statevector

from qagents.course.answers import as_data, flattened
from qagents.course.programs import Program


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_the_record_is_openqasm_with_the_circuit_s_matrix(qubits, seed):
    circuit = random_circuit(qubits, 3, seed=seed)
    text = flattened(circuit).qasm()
    assert Operator(qasm2.loads(text, include_path=())).equiv(circuit)
    assert Operator(Program.from_qasm(text).unitary()).equiv(circuit)
    assert Statevector(Program.from_qasm(text).state()).equiv(Statevector(circuit))


def test_idle_qubits_are_not_taken_for_clean_helpers():
    circuit = QuantumCircuit(6)
    circuit.append(MCXGate(4), range(5))
    assert Operator(flattened(circuit).unitary()).equiv(circuit)
    assert as_data(CXGate()) == "OPENQASM 2.0; qreg q[2]; CX q[0],q[1];"
