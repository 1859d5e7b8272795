"""Python calls that share an `IBM`."""

import io
import json
from pathlib import Path

import pytest
from hardware_runs import amplify, stop_at

import qagents

pytestmark = pytest.mark.usefixtures("quick")


def test_calls_share_one_consent_and_one_budget_but_no_shots(ibm, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    hardware = qagents.IBM(budget=7, out="study")
    assert hardware.quote(lambda backend: [amplify(backend), amplify(backend)]).jobs == 2
    first, second = amplify(hardware), amplify(hardware)
    assert first.counts.tolist() != second.counts.tolist()
    assert qagents.load_run("study").fields["counts"] == first.counts.tolist()
    assert qagents.load_run("study/call-2").fields["hardware"]["jobs"][0]["id"] == "job-1"
    with pytest.raises(qagents.RunError, match="budget of 7"):
        amplify(hardware)
    assert hardware.spent == sum(map(ibm.seconds, ibm.jobs))
    again = qagents.IBM.resume("study")
    assert [amplify(again).counts.tolist() for _ in range(2)] == [
        first.counts.tolist(),
        second.counts.tolist(),
    ]
    assert len(ibm.jobs) == 2


def test_names_and_backend_objects_need_consent_too(ibm, monkeypatch):
    from qiskit_ibm_runtime import QiskitRuntimeService

    backend = QiskitRuntimeService().backend("ibm_guadalupe")
    for each in ("ibm", backend):
        with pytest.raises(qagents.InputError, match="yes=True"):
            amplify(each)
    with pytest.raises(qagents.DryRun) as stop:
        amplify(qagents.IBM(backend, dry_run=True, yes=True))
    assert (stop.value.quote.shots, ibm.jobs) == (600, [])
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    assert amplify(backend).to_json()["backend"] == "ibm_guadalupe"
    assert ibm.jobs[0].request["cost"] == 40
    [saved] = Path().glob("qagents-runs/*/run.json")
    assert json.loads(saved.read_bytes())["hardware"]["jobs"][0]["id"] == "job-0"


def test_an_interrupted_call_continues_and_another_cannot_take_its_place(ibm, cli, monkeypatch, capsys):
    hardware = qagents.IBM(yes=True, out="run")
    stop_at(monkeypatch, "follow")
    with pytest.raises(KeyboardInterrupt):
        amplify(hardware)
    assert "seed=1 and backend=qagents.IBM.resume('run')" in capsys.readouterr().err
    for each in (hardware, qagents.IBM.resume("run", yes=True)):
        with pytest.raises(qagents.InputError, match="seed=1"):
            amplify(each, shots=601, seed=2)
    assert cli("jobs resume run --json").json["jobs"][0]["state"] == "done"
    assert amplify(hardware).counts.sum() == 600
    assert len(ibm.jobs) == 1


@pytest.mark.parametrize(
    "options", [{"device": "aer"}, {"budget": 0}, {"budget": float("inf")}, {"yes": "no"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(qagents.InputError, match=next(iter(options))):
        qagents.IBM(**options)
