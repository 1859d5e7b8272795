"""Qiskit backends that are not IBM's: consent, their limits, and counts rounded from probabilities."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from qiskit.providers import BackendV2, Options
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector

import qagents
from qagents.hardware import RemoteBackend
from qcircuits.running.device_model import device_model


class Vendor(BackendV2):
    """Turns exact probabilities into counts, as some vendors' clients do."""

    max_circuits = 2

    def __init__(self, rounding=round):
        super().__init__(name="vendor_simulator")
        self.rounding, self.shots = rounding, []

    @classmethod
    def _default_options(cls):
        return Options(shots=1024)

    @property
    def target(self):
        return GenericBackendV2(4, seed=0).target

    def run(self, circuits, shots):
        self.shots.append(shots)
        counts = []
        for circuit in circuits:
            measured = sorted(
                (circuit.find_bit(gate.clbits[0]).index, circuit.find_bit(gate.qubits[0]).index)
                for gate in circuit.get_instructions("measure")
            )
            state = Statevector(circuit.remove_final_measurements(inplace=False))
            shares = state.probabilities_dict([qubit for _, qubit in measured], decimals=12)
            counts.append({str(bits): self.rounding(share * shots) for bits, share in shares.items()})
        return SimpleNamespace(result=lambda: SimpleNamespace(get_counts=counts.__getitem__))


class Cloud(GenericBackendV2):
    """Has a local simulator's ancestors and options, and its own way to run."""

    def run(self, *_, **__):
        raise AssertionError("It ran without consent.")


def amplify(backend, shots=1000):
    return qagents.amplify(4, [1], probability=0.9, shots=shots, backend=backend, seed=0)


@pytest.mark.parametrize("backend", [Vendor(), Cloud(4)])
@pytest.mark.parametrize(("typed", "error"), [("", qagents.InputError), ("n\n", qagents.RunError)])
def test_nothing_runs_without_a_yes(monkeypatch, capsys, backend, typed, error):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    with pytest.raises(error, match="RemoteBackend.*yes=True" if not typed else "not yes"):
        amplify(backend)
    assert "1,000 shots in 1 job" in capsys.readouterr().err
    assert not getattr(backend, "shots", None)


def test_calls_that_share_an_object_share_its_consent(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    remote = RemoteBackend(Vendor())
    assert amplify(remote).counts[1] == amplify(remote).counts[1] == pytest.approx(900, abs=1)
    with pytest.raises(qagents.InputError, match="yes must be True or False"):
        RemoteBackend(Vendor(), yes="no")


@pytest.mark.parametrize(
    "make", [BasicSimulator, lambda: GenericBackendV2(3), lambda: device_model("fake_manila")]
)
def test_local_simulators_do_not_ask(monkeypatch, capsys, make):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert amplify(make()).counts.argmax() == 1
    assert not capsys.readouterr().err


@pytest.mark.parametrize("place", ["attribute", "configuration", "validator"])
def test_no_job_has_more_shots_than_the_backend_takes(place):
    backend = Vendor()
    if place == "attribute":
        backend.max_shots = 300
    elif place == "configuration":
        backend.configuration = lambda: SimpleNamespace(max_shots=300)
    else:
        backend.options.set_validator("shots", (1, 300))
    assert amplify(RemoteBackend(backend, yes=True), 1001).counts.sum() == 1001
    assert backend.shots == [250, 250, 250, 251]


@pytest.mark.parametrize("rounding", [round, np.floor, np.ceil, float])
@pytest.mark.parametrize("shots", [7, 50, 1000])
def test_rounded_counts_are_accepted(rounding, shots):
    result = amplify(RemoteBackend(Vendor(rounding), yes=True), shots)
    assert result.counts.sum() == shots
    assert result.counts == pytest.approx(result.exact * shots, abs=3)


def test_shots_that_are_missing_are_not_made_up():
    with pytest.raises(qagents.RunError, match="shots, not 1,000"):
        amplify(RemoteBackend(Vendor(lambda count: round(0.95 * count)), yes=True))
