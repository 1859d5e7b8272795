"""Users' own backends and IBM's device models: each is honoured whole, or refused with the cause."""

import itertools

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import DensityMatrix
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator, QasmSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error, pauli_error

import qagents
from qcircuits import Runner
from qcircuits.running import aer_job
from qcircuits.running.device_model import device_model

LINE = [[a, b] for a in range(4) for b in range(4) if abs(a - b) == 1]


class Recording(AerSimulator):
    """Keeps the name and the qubits of every gate that it is given."""

    def __init__(self, **options):
        super().__init__(**options)
        self.gates = []

    def run(self, circuit, **options):
        for gate in circuit.data:
            if gate.name not in ("barrier", "measure"):
                self.gates.append((gate.name, [circuit.find_bit(qubit).index for qubit in gate.qubits]))
        return super().run(circuit, **options)

    def names(self, size):
        return {name for name, qubits in self.gates if len(qubits) == size}

    def pairs(self):
        return {tuple(qubits) for _, qubits in self.gates if len(qubits) > 1}


def noise_on(*gates, probability=0.02):
    noise = NoiseModel()
    for gate in gates:
        size = 2 if gate in ("cx", "cz", "ecr", "rzz", "cp", "swap") else 1
        noise.add_all_qubit_quantum_error(depolarizing_error(probability, size), gate)
    return noise


def amplify(backend, actions=16, **options):
    return qagents.amplify(
        actions, **{"marked": [3], "probability": 0.9, "shots": 1000, **options}, backend=backend, seed=1
    )


@pytest.mark.parametrize(
    "couplings", [LINE, CouplingMap.from_ring(6), [[0, 1], [2, 1], [1, 3]]], ids=["line", "ring", "one-way"]
)
@pytest.mark.parametrize("gates", [None, ["rz", "sx", "cz"], ["rx", "ry", "rxx"]])
def test_a_coupling_map_and_basis_gates_are_kept_to(couplings, gates, fits):
    backend = Recording(coupling_map=couplings, **({"basis_gates": gates} if gates else {}))
    result = amplify(backend)
    assert set() < backend.pairs() <= set(map(tuple, couplings))
    assert gates is None or backend.names(1) | backend.names(2) <= set(gates)
    assert fits(result.counts, result.exact)


def test_a_coupling_map_that_is_set_later_counts_too():
    backend = Recording()
    backend.set_options(coupling_map=LINE)
    amplify(backend)
    assert set() < backend.pairs() <= set(map(tuple, LINE))


def test_a_devices_noise_model_alone_implies_its_couplings():
    device = device_model("fake_manila")
    backend = Recording(noise_model=NoiseModel.from_backend(device))
    amplify(backend)
    assert set() < backend.pairs() <= set(device.coupling_map)
    with pytest.raises(qagents.InputError, match=r"needs 6 qubits.*errors for 5.*coupling_map"):
        amplify(backend, 64)


@pytest.mark.parametrize(
    "gates",
    [
        ("u", "cx"),
        ("u1", "u2", "u3", "cx"),
        ("sx", "x", "cz"),
        ("sx", "ecr"),
        ("rx", "ry", "rzz"),
        ("h", "u", "cp"),
    ],
    ids="-".join,
)
def test_no_gate_escapes_noise_that_covers_a_gate_set(gates, fits):
    backend = Recording(noise_model=noise_on(*gates, probability=1e-9))
    result = amplify(backend, 6)
    assert backend.names(1) <= {*gates, "rz"}
    assert set() < backend.names(2) <= set(gates)
    assert fits(result.counts, result.exact)


@pytest.mark.parametrize("noisy", [["h"], ["x"], ["h", "x"]], ids="-".join)
def test_noise_on_a_named_gate_acts_wherever_the_circuit_has_it(noisy, fits):
    error = pauli_error([("Y", 0.05), ("I", 0.95)])
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(error, noisy)
    result = amplify(AerSimulator(noise_model=noise), 4, probability=1, shots=20_000)
    circuit = result.logical_circuit().remove_final_measurements(inplace=False)
    state = DensityMatrix.from_label("00")
    for gate in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in gate.qubits]
        state = state.evolve(gate.operation, qubits)
        if gate.name in noisy:
            state = state.evolve(error.to_quantumchannel(), qubits)
    assert fits(result.counts, state.probabilities())
    assert not fits(result.counts, result.exact)


@pytest.mark.parametrize("gate", ["t", "id", "swap", "my_label"])
def test_noise_that_could_never_act_is_refused(gate):
    with pytest.raises(qagents.InputError, match=f"on {gate}, and would never act: the circuit runs as"):
        amplify(AerSimulator(noise_model=noise_on(gate)), 4)


def test_parameters_reach_a_controlled_gate_that_carries_noise():
    circuit = QuantumCircuit(2)
    circuit.x(0)
    circuit.h(1)
    circuit.cp(Parameter("angle"), 0, 1)
    circuit.h(1)
    circuit.measure_all()
    runner = Runner(AerSimulator(noise_model=noise_on("cp", probability=1e-9)), seed=0)
    assert runner.sample(circuit, 1, {"angle": [0, np.pi, 0]}).tolist() == [[1], [3], [1]]


@pytest.mark.parametrize("method", ["statevector", "density_matrix", "matrix_product_state"])
def test_each_general_method_works(method, fits):
    result = amplify(AerSimulator(method=method), 9)
    assert fits(result.counts, result.exact)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "stabilizer"}, "cannot run this circuit"),
        ({"method": "unitary"}, "cannot measure"),
        ({"basis_gates": ["rz", "sx"]}, "cannot run this circuit"),
        ({"coupling_map": [[0, 1], [1, 2]]}, "needs 4 qubits"),
        ({"coupling_map": [[0, 1], [2, 3]]}, "cannot run this circuit"),
    ],
)
def test_a_simulator_that_cannot_run_the_circuit_says_why(options, message):
    with pytest.raises(qagents.InputError, match=message):
        amplify(AerSimulator(**options))


# One of each kind: both `cx` and `ecr`, one-way `ecr`, `cz`, fractional gates, and no `reset`.
@pytest.mark.parametrize(
    "name", ["fake_cairo", "fake_peekskill", "fake_prague", "fake_fractional", "fake_miami"]
)
def test_every_kind_of_device_runs(name):
    result = amplify(name, 8, shots=300)
    assert result.counts.sum() == 300
    assert result.counts.argmax() == 3


def test_a_simulator_made_from_a_device_agrees_with_its_model():
    device, shots = device_model("fake_cairo"), 4000
    ours, theirs = (
        amplify(each, 8, shots=shots).counts for each in (device, AerSimulator.from_backend(device))
    )
    assert (np.abs(ours - theirs) < 4 * np.sqrt(ours + theirs + 1)).all()


def test_a_circuit_too_long_for_any_device_is_refused_before_routing(monkeypatch):
    monkeypatch.setattr("qcircuits.running.transpiling.transpile", None)
    with pytest.raises(qagents.InputError, match=r"two-qubit gates.*flag form"):
        amplify("fake_manhattan", 1024)


@pytest.mark.parametrize("bindings", [1, 3])
def test_expressions_that_cancel_to_a_negative_number_run(bindings):
    angle, circuit = Parameter("angle"), QuantumCircuit(2)
    circuit.global_phase = angle - angle - 1
    circuit.ry(angle - angle - np.pi, 0)
    circuit.ry(angle, 1)
    circuit.measure_all()
    for backend, value in itertools.product(["aer", AerSimulator(coupling_map=LINE)], [0, np.pi]):
        assert (
            Runner(backend).sample(circuit, 5, {"angle": [value] * bindings}) == 1 + 2 * (value > 0)
        ).all()


def test_a_long_job_gives_the_same_shots_in_its_own_process(monkeypatch):
    here = amplify("fake_manila", 4).counts
    monkeypatch.setattr(aer_job, "LONG_JOB_SECONDS", 0)
    monkeypatch.setattr(AerSimulator, "run", None)
    assert amplify("fake_manila", 4).counts.tolist() == here.tolist()


def test_aers_older_qasm_simulator_is_honoured_too():
    with pytest.raises(qagents.InputError, match="needs 4 qubits"):
        amplify(QasmSimulator(coupling_map=[[0, 1], [1, 2]]))
    assert (
        amplify(QasmSimulator(noise_model=noise_on("h", probability=0.5)), 4, probability=1).counts[3] < 900
    )


@pytest.mark.parametrize(("gate", "qubits"), [("reset", None), ("delay", None), ("h", [4]), ("measure", [6])])
def test_noise_that_misses_the_circuit_altogether_is_refused(gate, qubits):
    noise = noise_on(gate) if qubits is None else NoiseModel()
    if qubits is not None:
        noise.add_quantum_error(depolarizing_error(0.5, 1), gate, qubits)
    with pytest.raises(qagents.InputError, match=f"such as that on {gate}"):
        amplify(AerSimulator(noise_model=noise), 8)


def test_a_circuit_without_two_qubit_gates_is_free_of_their_noise():
    result = amplify(AerSimulator(noise_model=noise_on("cx")), 2, probability=1, circuit="flag", marked=[1])
    assert (result.two_qubit_gates, result.counts[1]) == (0, 1000)


@pytest.mark.skipif("GPU" in AerSimulator().available_devices(), reason="needs a machine without one")
def test_a_missing_gpu_fails_the_run_with_its_cause():
    with pytest.raises(qagents.RunError, match="GPU"):
        amplify(AerSimulator(device="GPU"))
