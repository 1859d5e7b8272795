"""The runner, with a regression test for each way in which Aer gives wrong results silently."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error

from classical.errors import InputError, RunError
from qcircuits.running import Request, Runner, circuit_cost
from qcircuits.running.device_model import DeviceModelExecutor, device_model
from qcircuits.running.requests import Task

ANGLE = Parameter("angle")
IDEAL = {"ours": lambda: "aer", "users": AerSimulator, "basic": BasicSimulator}


def coins(qubits=1):
    circuit = QuantumCircuit(qubits)
    circuit.ry(ANGLE, range(qubits))
    circuit.measure_all()
    return circuit


def noisy_simulator():
    noise = NoiseModel(basis_gates=["u", "cx"])
    noise.add_all_qubit_quantum_error(depolarizing_error(0.01, 1), ["u"])
    return AerSimulator(noise_model=noise, method="statevector")


@pytest.mark.parametrize("backend", IDEAL.values(), ids=IDEAL)
@pytest.mark.parametrize("gate", ["cry", "crx", "crz", "cp", "mcp", "cu"])
def test_bound_parameters_reach_controlled_gates(backend, gate, fits):
    circuit = QuantumCircuit(3)
    circuit.x([0, 1])
    circuit.ry(0.8, 2)
    arguments = {"mcp": (ANGLE, [0, 1], 2), "cu": (ANGLE, 0.2, 0.3, 0.4, 0, 2)}.get(gate, (ANGLE, 0, 2))
    getattr(circuit, gate)(*arguments)
    circuit.ry(1.1, 2)
    angles = [np.pi, np.pi, 1.0]
    outcomes = Runner(backend(), seed=0).sample(circuit.measure_all(inplace=False), 2000, {"angle": angles})
    for angle, codes in zip(angles, outcomes, strict=True):
        counts = np.bincount(codes, minlength=8)
        assert fits(counts, Statevector(circuit.assign_parameters([angle])).probabilities())
        assert not fits(counts, Statevector(circuit.assign_parameters([0])).probabilities())


@pytest.mark.parametrize(
    "backend", [lambda: "aer", lambda: AerSimulator(seed_simulator=5), lambda: "fake_manila"]
)
def test_jobs_differ_but_a_seed_repeats_them(backend):
    def two_jobs(seed):
        runner = Runner(backend(), seed=seed)
        return [np.sort(runner.sample(coins(5), 200, {"angle": np.pi / 2})) for _ in range(2)]

    first, second = two_jobs(3)
    assert not np.array_equal(first, second)
    assert np.array_equal(two_jobs(3), [first, second])
    assert not np.array_equal(two_jobs(4)[0], first)


def measured_twice(qubits):
    circuit = QuantumCircuit(1, qubits)
    for clbit in range(qubits):
        circuit.ry(ANGLE, 0)
        circuit.measure(0, clbit)
    return circuit


def noisy_repeats(qubits):
    return Runner(noisy_simulator(), seed=0), measured_twice(qubits)


def dynamic_repeats(qubits):
    return Runner("aer", seed=0), measured_twice(qubits)


@pytest.mark.parametrize("case", [noisy_repeats, dynamic_repeats])
def test_bindings_and_jobs_share_no_samples(case):
    # Independent samples of 4,000 among 2^24 outcomes have about one in common. Shared seeds give 1,887.
    runner, circuit = case(24)
    first, second = runner.sample(circuit, 4000, {"angle": [np.pi / 2] * 2})
    (later,) = runner.sample(circuit, 4000, {"angle": np.pi / 2})
    assert len(np.intersect1d(first, second)) < 10
    assert len(np.intersect1d(first, later)) < 10


def test_gates_between_distant_qubits_are_routed_and_noisy():
    circuit = QuantumCircuit(3)
    for _ in range(20):
        for pair in ((0, 1), (1, 2), (2, 0)) * 7:  # A triangle fits on no line of qubits.
            circuit.cx(*pair)
            circuit.barrier()
    circuit.measure_all()
    assert not Runner("aer", seed=0).sample(circuit, 100).any()
    runner = Runner("fake_manila", seed=0)
    assert (runner.sample(circuit, 500) == 0).mean() < 0.7
    assert circuit_cost(circuit, runner).two_qubit_gates > 420


def test_a_device_model_refuses_an_uncoupled_gate():
    circuit = QuantumCircuit(5)
    circuit.cx(0, 4)
    circuit.measure_all()
    with pytest.raises(RunError, match=r"no cx gate on qubits \(0, 4\)"):
        DeviceModelExecutor(device_model("fake_manila")).execute(
            [Task(circuit, 10, 1, {}, "automatic")], np.random.default_rng(0)
        )


@pytest.mark.parametrize("backend", [*IDEAL.values(), lambda: "fake_kingston"], ids=[*IDEAL, "device"])
def test_bit_k_is_classical_bit_k_and_parameters_go_by_name(backend):
    circuit = QuantumCircuit(12)
    for qubit in range(12):
        circuit.ry(Parameter(f"a{qubit}"), qubit)
    circuit.measure_all()
    values = {f"a{qubit}": np.pi * (qubit in (0, 2, 3)) for qubit in range(12)}
    (codes,) = Runner(backend(), seed=0).sample(circuit, 50, values)
    assert np.bincount(codes).argmax() == 0b1101


def test_vectors_take_one_row_for_each_binding():
    angles = ParameterVector("a", 11)
    circuit = QuantumCircuit(11)
    for qubit, angle in enumerate(angles):
        circuit.ry(angle, qubit)
    circuit.measure_all()
    outcomes = Runner(seed=0).sample(circuit, 1, {"a": np.pi * np.eye(11)})
    assert outcomes[:, 0].tolist() == [2**qubit for qubit in range(11)]


def test_packed_copies_are_independent_samples(fits):
    circuit = QuantumCircuit(2)
    circuit.ry(1.0, 0)
    circuit.cry(2.0, 0, 1)
    exact = Statevector(circuit).probabilities()
    circuit.measure_all()
    (codes,) = Runner(seed=1).sample(circuit, 60_001)
    assert len(codes) == 60_001
    assert fits(np.bincount(codes[:-1:2] * 4 + codes[1::2], minlength=16), np.outer(exact, exact))
    assert not fits(np.bincount(codes, minlength=4), exact[[0, 2, 1, 3]])


def test_a_parameter_that_the_transpiler_removes_still_gives_every_binding():
    circuit = QuantumCircuit(1)
    circuit.h(0)
    circuit.rz(ANGLE, 0)
    circuit.measure_all()
    assert Runner("fake_manila", seed=0).sample(circuit, 10, {"angle": [1, 2, 3]}).shape == (3, 10)


def test_the_small_noise_model_matches_aers_whole_one():
    circuit = QuantumCircuit(4)
    circuit.x([0, 3])
    for _ in range(15):
        circuit.cx(0, 1)
        circuit.barrier()
    circuit.measure_all()
    backend, shots = device_model("fake_manila"), 40_000
    runner = Runner(backend, seed=0)
    ours = np.bincount(runner.sample(circuit, shots)[0], minlength=16)
    whole = AerSimulator.from_backend(backend).run(
        runner.executor.transpile(circuit), shots=shots, seed_simulator=1
    )
    counts = whole.result().get_counts().int_outcomes()
    theirs = np.array([counts.get(code, 0) for code in range(16)])
    assert ours.max() < 0.9 * shots
    assert (np.abs(ours - theirs) < 4 * np.sqrt(ours + theirs + 1)).all()


def test_a_users_noise_model_applies():
    noise = NoiseModel()
    noise.add_all_qubit_readout_error(ReadoutError([[0.7, 0.3], [0, 1]]))
    runner = Runner(AerSimulator(noise_model=noise), seed=0)
    assert runner.noisy
    assert runner.sample(coins(), 5000, {"angle": 0}).mean() == pytest.approx(0.3, abs=0.03)


def test_a_backend_that_wraps_aer_runs():
    runner = Runner(GenericBackendV2(3, seed=1), seed=0)
    assert runner.sample(coins(), 1000, {"angle": [0, np.pi]}).mean(axis=1) == pytest.approx([0, 1], abs=0.05)


def test_a_circuit_is_transpiled_once_unless_it_changes():
    runner, circuit = Runner(seed=0), QuantumCircuit(1, 1)
    circuit.rx(0, 0)
    circuit.measure(0, 0)
    assert runner.executor.transpile(circuit) is runner.executor.transpile(circuit)
    circuit.data[0] = circuit.data[0].replace(params=[np.pi])
    assert runner.sample(circuit, 5).all()


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(coins(), 10), "'angle' has no value"),
        (Request(coins(), 0, {"angle": 1}), "shots must be"),
        (Request(coins(), 10, {"angle": [1, np.nan]}), r"angle\[1\] is nan"),
        (Request(coins(), 10**7, {"angle": range(11)}), "over the limit"),
        (Request(coins(), 10**7 + 1, {"angle": 1}), "at most 10,000,000 shots"),
        (Request(QuantumCircuit(1), 10), "classical bits"),
    ],
)
def test_bad_requests_name_their_fault(request_, message):
    with pytest.raises(InputError, match=message):
        Runner(seed=0).run([request_])


def test_a_misspelt_backend_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'fake_kingston'"):
        Runner("fake_kingstn")


def test_many_bindings_go_to_aer_in_batches_and_keep_their_order(monkeypatch):
    monkeypatch.setattr("qcircuits.running.aer.BINDINGS_PER_JOB", 3)
    runner, bits = Runner("aer", seed=0), [0, 1, 1, 0, 0, 1, 0]
    codes = runner.sample(coins(), 5, {"angle": np.pi * np.array(bits)})
    assert codes.tolist() == [[bit] * 5 for bit in bits]
    assert runner.jobs == 3
