"""Reading and checking a user's oracle."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import Gate, Parameter
from qiskit.circuit.library import BitFlipOracleGate

from qagents import InputError
from qcircuits.oracle import load_oracle

HEADER_2 = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'
HEADER_3 = 'OPENQASM 3;\ninclude "stdgates.inc";\n'


def all_three():
    """Marks 7, by way of an ancilla."""
    circuit = QuantumCircuit(5)
    circuit.ccx(0, 1, 3)
    circuit.ccx(3, 2, 4)
    circuit.ccx(0, 1, 3)
    return circuit


@pytest.mark.parametrize("seed", range(6))
def test_the_marked_inputs_of_a_random_table_are_found(seed):
    rng = np.random.default_rng(seed)
    inputs = 2 + seed % 4
    marked = np.flatnonzero(rng.random(2**inputs) < 0.2).tolist()
    circuit = QuantumCircuit(inputs + 1 + seed % 2, global_phase=1.0)
    for action in marked:
        circuit.mcx(list(range(inputs)), circuit.num_qubits - 1, ctrl_state=action)
    assert list(load_oracle(circuit, 2**inputs).marked) == marked


def test_an_input_that_no_gate_has_touched_is_not_taken_for_a_clean_ancilla():
    circuit = QuantumCircuit(7)
    circuit.mcx([0, 1, 2, 3], 6)
    assert load_oracle(circuit, 64).marked == (15, 31, 47, 63)


def test_a_gate_of_qiskits_library_is_an_oracle():
    assert load_oracle(BitFlipOracleGate("a & ~b & c"), 8).marked == (5,)


@pytest.mark.parametrize(
    "content",
    [
        qasm2.dumps(all_three()).encode(),
        qasm3.dumps(all_three()).encode(),
        ("// OPENQASM 2.0 would do too\n" + qasm3.dumps(all_three()))
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
        (HEADER_2 + "qreg v[3]; qreg f[1]; creg c[3]; barrier v; c3x v[0],v[1],v[2],f[0];").encode("utf-16"),
        (HEADER_3 + "qubit[3] v; qubit out; ctrl(3) @ x v[0], v[1], v[2], out;").encode(),
    ],
)
def test_files_as_they_are_saved(content, tmp_path):
    (tmp_path / "o.qasm").write_bytes(content)
    assert load_oracle(tmp_path / "o.qasm", 8).marked == (7,)


def test_a_files_own_gate_is_not_replaced_by_qiskits_of_that_name(tmp_path):
    (tmp_path / "o.qasm").write_text(HEADER_2 + "gate swap a,b { cx a,b; } qreg q[2]; swap q[0],q[1];")
    assert load_oracle(tmp_path / "o.qasm", 2).marked == (1,)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda c: c.ccx(0, 1, 3), "ancillas dirty: qubit 3"),
        (lambda c: c.ry(0.01, 3), "ancillas dirty"),
        (lambda c: c.x(0), "changes its input"),
        (lambda c: c.ccx(0, 1, 2), "changes its input"),
        (lambda c: c.cz(0, 1), "phase of the input 3"),
        (lambda c: c.z(4), "phase of the input 7"),
        (lambda c: c.h(4), "superposition"),
        (lambda c: c.measure_all(), "a measurement"),
        (lambda c: c.reset(3), "reset"),
        (lambda c: c.initialize([0, 1], 4), "initialize"),
        (lambda c: c.rz(Parameter("t"), 3), "parameter t"),
        (lambda c: c.append(Gate("box1", 1, []), [3]), "box1"),
    ],
)
def test_a_faulty_oracle_is_refused_with_the_cause(fault, cause):
    fault(circuit := all_three())
    with pytest.raises(InputError, match=cause):
        load_oracle(circuit, 8)


def test_a_measurement_inside_an_instruction_is_found():
    inner, circuit = QuantumCircuit(1, 1), QuantumCircuit(2, 1)
    inner.measure(0, 0)
    circuit.append(inner.to_instruction(), [1], [0])
    with pytest.raises(InputError, match="a measurement"):
        load_oracle(circuit, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "o.qasm"),
        (HEADER_2 + "qreg q[4]; nothing q[0];", "OpenQASM 2.*nothing"),
        (HEADER_3 + "qubit[4] q; cx q[0] q[1", "OpenQASM 3"),
        (HEADER_3 + "qubit[3] q;", "needs 4 to 24"),
        (HEADER_3 + "qubit[30] q;", "needs 4 to 24"),
        (HEADER_2 + "qreg q[4]; creg c[1]; if (c==1) x q[3];", "if_else"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(text, cause, tmp_path, capsys):
    (tmp_path / "o.qasm").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_oracle(tmp_path / "o.qasm", 8)
    assert not capsys.readouterr().err
