"""`Runner` against the loopback server, and the quality of its shots."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector

from classical.errors import InputError, RunError
from qcircuits import pair_circuit
from qcircuits.hardware.ibm import IBM
from qcircuits.hardware.planning import packing
from qcircuits.hardware.planning.calibration import Calibration
from qcircuits.running import Request, Runner


def coins(count):
    """Qubit k is 1 with the probability sin²(a[k] / 2)."""
    circuit = QuantumCircuit(count, count, name="coins")
    for qubit, angle in enumerate(ParameterVector("a", count)):
        circuit.ry(angle, qubit)
    circuit.measure(range(count), range(count))
    return circuit


def constant():
    circuit = QuantumCircuit(2, 3, name="constant")
    circuit.x(0)
    circuit.measure([0, 1], [2, 0])
    return circuit


@pytest.mark.parametrize("options", [{}, {"twirling": True, "dynamical_decoupling": True}])
def test_every_request_gets_its_own_shots_from_one_job(ibm, fits, options):
    patterns = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 1]])
    runner = Runner(IBM(yes=True, **options), seed=0)
    certain, biased, fixed = runner.run(
        [
            Request(coins(3), 300, {"a": np.pi * patterns}),
            Request(pair_circuit(), 4000, {"gamma": 2 * np.arcsin(np.sqrt(0.2))}),
            Request(constant(), 9000),
        ]
    )
    assert (certain == np.array([[1], [3], [4], [6]])).all()
    assert fits(np.bincount(biased[0], minlength=4), [0, 0.2, 0.8, 0])
    assert (fixed == np.full((1, 9000), 4)).all()
    [job] = ibm.jobs
    assert job.executions < runner.shots / 2
    assert runner.executor.hardware.journal.jobs[0].plan.executions == job.executions
    assert all(hasattr(item, "samplex") == bool(options) for item in job.program.items)
    assert any("delay" in item.circuit.count_ops() for item in job.program.items) == bool(options)


def test_work_beyond_the_limit_is_split_and_no_shot_is_given_twice(ibm, monkeypatch):
    monkeypatch.setattr(packing, "MAX_EXECUTIONS", 200)
    monkeypatch.setattr(Calibration, "limits", packing.Limits(100, 300))
    hardware = IBM(yes=True)
    codes = Runner(hardware, seed=0).sample(coins(8), 250, {"a": np.full((2, 8), np.pi / 2)})
    assert len(ibm.jobs) > 1
    assert all(job.executions <= 200 for job in ibm.jobs)
    paid = np.concatenate([job.delivery().outcomes[0].ravel() for job in hardware.journal.jobs])
    assert (np.bincount(codes.ravel(), minlength=256) <= np.bincount(paid, minlength=256)).all()


def test_a_circuit_outside_the_isa_is_never_sent(ibm, monkeypatch):
    monkeypatch.setattr("qcircuits.hardware.planning.batch.placements", lambda *_: np.array([[0, 15]]))
    with pytest.raises(RunError, match="has no cx gate"):
        Runner(IBM(yes=True)).sample(pair_circuit(), 10, {"gamma": 1.0})
    assert not ibm.jobs


def test_the_server_fails_a_circuit_outside_the_isa(ibm, monkeypatch):
    monkeypatch.setattr("qcircuits.hardware.planning.batch.placements", lambda *_: np.array([[0, 15]]))
    monkeypatch.setattr("qcircuits.hardware.run.check_native", lambda *_: None)
    with pytest.raises(RunError, match="not in the ISA"):
        Runner(IBM(yes=True)).sample(pair_circuit(), 10, {"gamma": 1.0})


def test_the_server_fails_a_job_beyond_the_limit(ibm, monkeypatch):
    monkeypatch.setattr("ibm_server.MAX_EXECUTIONS", 5)
    with pytest.raises(RunError, match="Too many executions"):
        Runner(IBM(yes=True)).sample(constant(), 10)


def test_a_dynamic_circuit_is_refused(ibm):
    circuit = constant()
    circuit.rx(Parameter("t"), 0)
    with pytest.raises(InputError, match="only at its end"):
        Runner(IBM(yes=True)).sample(circuit, 10, {"t": 1.0})


def test_quality_sets_noisy_hardware_beside_the_model_and_uniform_noise(ibm):
    ibm.noisy = True
    runner = Runner(IBM(yes=True), seed=0)
    codes = runner.sample(pair_circuit(), 6000, {"gamma": 2 * np.arcsin(np.sqrt(0.1))})[0]
    [quality] = runner.executor.quality
    assert quality.distributions["ideal"] == pytest.approx([0, 0.1, 0.9, 0])
    assert quality.scores["uniform_noise"] == pytest.approx(((0.1**0.5 + 0.9**0.5) ** 2 / 4, 0.5))
    assert quality.scores["hardware"].impossible == pytest.approx(np.isin(codes, [0, 3]).mean(), abs=0.001)
    assert 0.9 < quality.scores["hardware"].fidelity < 0.99
    assert quality.scores["device_model"] == pytest.approx(quality.scores["hardware"], abs=0.015)
    assert (quality.cost.two_qubit_gates, quality.shots) == (1, 6000)
