"""Commands and Python calls on hardware: IBM's real client against the loopback server."""

import dataclasses
import io
import json
import logging
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hardware_runs import AMPLIFY, RUN, TWO_JOBS, amplify, interrupted, stop_at
from ibm_server import CANCELLED, COMPLETED, FAILED, FREE, HANG_UP, PAID, QUEUED, TOKEN

import qagents
from qagents.runs import Result
from qcircuits.hardware.journal import Journal
from qcircuits.hardware.service import tracking, transport

REAL_REPORT = Result.report
pytestmark = pytest.mark.usefixtures("quick")


# Before spending


def test_a_dry_run_prices_every_job_and_leaves_nothing(ibm, cli):
    text = cli(f"{AMPLIFY} --dry-run --yes --out run").out
    for fact in (
        "Device +ibm_guadalupe",
        r"Plan +open \(free\)",
        "Jobs +1",
        "Shots +600",
        r"time +2\.2 s",
        "left +600 s",
    ):
        assert re.search(fact, text)
    quote = cli(f"{TWO_JOBS} --dry-run --budget 3").json
    assert quote["jobs"] == 2
    assert "--budget" in quote["refusal"]
    assert not ibm.jobs
    assert not list(Path().iterdir())


def test_a_dry_run_shows_the_circuit_that_it_would_pay_for(ibm, cli):
    assert cli(f"{AMPLIFY} --dry-run --qasm planned.qasm --draw --json").json["jobs"] == 1
    assert cli(f"{AMPLIFY} --yes --qasm run.qasm").status == 0
    assert Path("planned.qasm").read_bytes() == Path("run.qasm").read_bytes()


def test_local_backends_take_yes_and_dry_run(cli):
    words = AMPLIFY.replace("ibm", "exact")
    assert "no QPU time" in cli(f"{words} --dry-run --out run").out
    assert cli(f"{words} --dry-run --json").json["qpu_seconds"] == 0
    assert not list(Path().iterdir())
    assert "hardware" not in cli(f"{words} --yes --json").json
    assert "hardware only" in cli(f"{words} --twirling").err
    assert cli(f"{AMPLIFY}-kingston --dry-run").status == 2


@pytest.mark.parametrize(("typed", "status"), [("", 2), ("\n", 1), ("no\n", 1), ("Y\n", 0)])
def test_only_a_yes_submits(ibm, cli, monkeypatch, typed, status):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    finished = cli(AMPLIFY)
    assert (finished.status, len(ibm.jobs)) == (status, status == 0)
    assert "Allowance left" in finished.err
    assert len(list(Path().glob("qagents-runs/*/report.html"))) == (status == 0)


def test_the_budget_holds_across_jobs_that_run_long(ibm, cli):
    assert cli(f"{TWO_JOBS} --yes --budget 4").status == 2
    assert not ibm.jobs
    ibm.slowdown = 3
    finished = cli(f"{TWO_JOBS} --yes --budget 12 --out run")
    assert finished.status == 1
    assert re.search("timed out.*--budget", finished.err)
    assert sum(map(ibm.seconds, ibm.jobs)) <= 12
    assert "Allow more with --budget" in cli("jobs resume run --yes").err
    assert cli("jobs resume run --yes --budget 40").json["jobs"] == 2
    assert len(ibm.jobs) == 3


def test_a_paid_instance_is_used_only_when_named(ibm, cli, monkeypatch):
    from qiskit_ibm_runtime import QiskitRuntimeService

    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    assert cli(RUN).status == 0
    ibm.instances = [PAID]
    assert "--instance with one of: my-paid" in cli(f"{AMPLIFY} --yes").err
    with pytest.raises(qagents.InputError, match="paid instance"):
        amplify(qagents.IBM(QiskitRuntimeService().backend("ibm_guadalupe"), yes=True))
    assert "not a valid instance" in cli(f"{AMPLIFY} --yes --instance other").err
    assert "(PAID)" in cli(f"{AMPLIFY} --yes --instance my-paid").err
    assert [job.instance for job in ibm.jobs] == [FREE, PAID]


def test_a_saved_account_works(ibm, cli, monkeypatch):
    from qiskit_ibm_runtime import QiskitRuntimeService

    QiskitRuntimeService.save_account(token=TOKEN, url=os.environ["QISKIT_IBM_URL"])
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    assert cli(f"{AMPLIFY} --dry-run --json").json["allowance"] == 600


# Every command


def test_the_report_sets_hardware_beside_the_ideal_and_the_model(ibm, cli, fits, monkeypatch):
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    data = cli(RUN).json
    assert fits(data["counts"], [0.1, 0.8, 0.1])
    [circuit] = data["hardware"]["circuits"]
    assert circuit["two_qubit_gates"] == data["two_qubit_gates"]
    assert circuit["uniform_noise"]["impossible"] == 0.25
    assert (
        circuit["hardware"]["fidelity"]
        > circuit["device_model"]["fidelity"]
        > circuit["uniform_noise"]["fidelity"]
    )
    assert data["hardware"]["qpu_seconds"] == ibm.seconds(ibm.jobs[0])
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert all(
        words in page for words in ("Device model", "Uniform noise", "Invalid shots", "depth", "job-0")
    )


def test_the_share_of_invalid_shots_is_the_commands_own(ibm, cli):
    ibm.noisy = True
    Path("p.csv").write_text("0.3,0.3,0.4\n" * 3)
    data = cli("choose p.csv --shots 600 --backend ibm --yes --json").json
    assert data["hardware"]["invalid_share"] == data["invalid"] / 600 > 0
    assert data["hardware"]["circuits"][0]["hardware"]["impossible"] == pytest.approx(data["invalid"] / 600)


def test_a_game_runs(ibm, cli):
    data = cli(
        "game prisoners-dilemma --gamma 0 --play C --play D --shots 50 --backend ibm --yes --json"
    ).json
    assert (data["counts"]["CD"], data["hardware"]["device"]) == (50, "ibm_guadalupe")


def test_the_demo_is_priced_and_accounted_for_as_a_whole(ibm, cli):
    quote = cli("demo --backend ibm --seed 0 --dry-run --json").json
    assert (quote["jobs"], quote["refusal"], ibm.jobs, list(Path().iterdir())) == (3, None, [], [])
    finished = cli("demo --backend ibm --seed 0 --yes --json")
    whole, spent = finished.json["hardware"], sum(map(ibm.seconds, ibm.jobs))
    assert [job["id"] for job in whole["jobs"]] == [job.id for job in ibm.jobs]
    assert whole["qpu_seconds"] == pytest.approx(spent)
    assert f"has used {spent:.1f} of its 60 QPU seconds" in finished.err
    assert len(finished.json["swarm"]["hardware"]["jobs"]) == 1


def test_a_classical_method_spends_and_saves_nothing(ibm, cli):
    assert "hardware" not in cli("assign --case I --method hungarian --runs 1 --backend ibm --json").json
    assert not ibm.jobs
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", ["learn maze --rule auto", "assign --case I --method approach2 --runs 10"])
def test_the_papers_runs_fit_the_free_plan(ibm, cli, words):
    ibm.noisy = True
    data = cli(f"{words} --backend ibm_kingston --seed 0 --yes --json").json
    assert data["jobs"] == len(ibm.jobs) <= 3
    assert data["hardware"]["estimated_qpu_seconds"] <= 30
    assert data["hardware"]["estimated_qpu_seconds"] == pytest.approx(sum(map(ibm.seconds, ibm.jobs)), 0.05)
    assert 0 < data["hardware"]["invalid_share"] < 0.04
    assert np.mean(data["steps"][-100:]) < 45 if "steps" in data else data["distinct"] == 1


# Losing nothing


def test_a_killed_run_resumes_without_a_second_job(ibm, cli, fits):
    def kill_once_submitted(method, path):
        if path == "/jobs" and method == "POST":
            assert Journal("run").jobs[0].tag
            process.kill()

    ibm.before = kill_once_submitted
    process = subprocess.Popen([sys.executable, "-m", "qagents", *RUN.split()], stderr=subprocess.DEVNULL)
    assert process.wait(300) != 0
    assert Journal("run").jobs[0].id is None
    data = cli("jobs resume run").json
    assert fits(data["counts"], [0.1, 0.8, 0.1])
    assert len(ibm.jobs) == 1
    ibm.before = lambda *_: (HANG_UP, {})
    assert cli("jobs resume run").json == data


def test_a_resumed_run_equals_an_uninterrupted_one(ibm, cli):
    def outcome(data):
        return [method["costs"] for method in data["methods"].values()], data["hardware"]["circuits"]

    whole = cli(f"{TWO_JOBS} --yes --out whole").json
    ibm.jobs.clear()
    interrupted(cli, f"{TWO_JOBS} --yes --out run")
    assert cli("jobs resume run --dry-run").json["jobs"] == 0
    assert "--yes" in cli("jobs resume run").err
    assert cli("jobs resume run --dry-run").json["jobs"] == len(ibm.jobs) == 1
    assert outcome(cli("jobs resume run --yes").json) == outcome(whole)
    assert len(ibm.jobs) == 2


def test_a_run_resumes_from_elsewhere_after_its_input_changed(ibm, cli, monkeypatch):
    Path("p.csv").write_text("0,1\n1,0\n")
    interrupted(cli, "choose p.csv --shots 40 --backend ibm --yes --json --out run")
    Path("p.csv").write_text("1,0\n0,1\n")
    assert "qagents jobs resume run" in cli("choose p.csv --out run").err
    monkeypatch.chdir("run")
    assert cli("jobs resume .").json["counts"] == {"0,1": 0, "1,0": 40}
    assert len(ibm.jobs) == 1


def test_a_run_stopped_while_saving_is_saved_whole(ibm, cli):
    data = cli("learn maze --episodes 2 --max-steps 20 --backend ibm --yes --json --out run").json
    Path("run/run.json").unlink()
    assert (
        cli("jobs resume run").json["returns"] == data["returns"] == qagents.load_run("run").fields["returns"]
    )
    assert len(ibm.jobs) == data["jobs"]


def test_a_job_that_never_arrived_is_sent_on_resuming(ibm, cli):
    interrupted(cli, RUN, "submit")
    assert [job["state"] for job in cli("jobs list --json").json["jobs"]] == ["not at IBM"]
    assert cli("jobs resume run --yes").status == 0
    assert len(ibm.jobs) == 1


@pytest.mark.parametrize("fault", [(HANG_UP, {}), (503, {})])
def test_a_lost_connection_is_resumed(ibm, cli, fault):
    ibm.before = lambda *_: ibm.jobs and fault
    finished = cli(RUN)
    assert finished.status == 1
    assert re.search("cannot be reached.*\n.*qagents jobs resume run", finished.err)
    assert cli("jobs list run --json").json["jobs"][0]["state"] == "unknown"
    ibm.before, ibm.offline = None, {"ibm_guadalupe"}
    assert sum(cli("jobs resume run").json["counts"]) == 600
    assert len(ibm.jobs) == 1


def test_a_silent_server_does_not_hang_the_run(ibm, cli, monkeypatch):
    release = threading.Event()

    def fall_silent(method, path):
        if method == "POST" and path == "/jobs":
            monkeypatch.setattr(transport, "ANSWER_SECONDS", 0.2)
            monkeypatch.setattr(tracking, "OUTAGE_SECONDS", 0.1)
        return ibm.jobs and release.wait(60) and (404, {})

    ibm.before = fall_silent
    finished = cli(RUN)
    release.set()
    assert re.search("did not answer.*\n.*jobs resume", finished.err)


def test_a_lost_answer_does_not_lose_its_job(ibm, cli):
    ibm.answers = [HANG_UP]
    assert cli(RUN).json["hardware"]["jobs"][0]["id"] == "job-0"
    assert len(ibm.jobs) == 1


def test_a_job_that_the_search_shows_late_is_not_sent_again(ibm, cli):
    ibm.answers = [HANG_UP]
    ibm.before = lambda *request: request == ("GET", "/jobs") and (200, {"jobs": [], "count": 0})
    assert cli(RUN).status == 1
    ibm.before = None
    assert cli("jobs resume run --yes").status == 0
    assert len(ibm.jobs) == 1


@pytest.mark.parametrize("second", [QUEUED, COMPLETED])
def test_duplicates_of_an_earlier_release_are_cancelled_or_else_counted(ibm, cli, second):
    interrupted(cli, RUN)
    ibm.jobs.append(dataclasses.replace(ibm.jobs[0], id="job-1", state=second))
    data = cli("jobs resume run").json
    assert [job.state for job in ibm.jobs] == [COMPLETED, CANCELLED if second == QUEUED else COMPLETED]
    assert data["hardware"]["qpu_seconds"] == sum(map(ibm.seconds, ibm.jobs))
    assert len(np.load("run/jobs/0001/outcome.npz")) == 1 + (second == COMPLETED)


def test_list_and_cancel(ibm, cli):
    assert "No hardware run" in cli("jobs list").out
    ibm.endings = [QUEUED]
    assert "qagents jobs cancel run" in interrupted(cli, RUN).err
    assert re.search("run +ibm_guadalupe +job-0 +queued +600", cli("jobs list").out)
    with Journal("run").locked():
        assert "Another process" in cli("jobs resume run --yes").err
    assert cli("jobs cancel run --json").json["jobs"][0]["state"] == "cancelled"
    assert [job.state for job in ibm.jobs] == [CANCELLED]
    assert cli("jobs resume run --yes").status == 0
    assert cli("jobs list --json").json["unfinished"] == []
    assert cli("jobs resume nowhere").status == cli("jobs cancel nowhere").status == 2


# Explaining


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("no account", 2, "No IBM Quantum account.*QISKIT_IBM_TOKEN"),
        ("bad token", 2, "did not accept the API token. Create a new"),
        ("unknown", 2, "'ibm_guadalupe' is unknown.*ibm, ibm_kingston"),
        ("offline", 1, "offline.*backend ibm"),
        ("spent", 1, "allowance has 0 left. Wait"),
        ("refused", 1, "IBM refused the request.*\n.*jobs resume run"),
        ("failed", 1, "job-0 failed.*control system stopped.*\n.*jobs resume run"),
        ("cancelled", 1, "job-0 was cancelled.*\n.*jobs resume run"),
    ],
)
def test_each_fault_gets_a_plain_message_without_the_token(
    ibm, cli, monkeypatch, caplog, fault, status, words
):
    caplog.set_level(logging.DEBUG)
    refusal = 403, {"error": f"No access for {TOKEN}"}
    match fault:
        case "no account":
            monkeypatch.delenv("QISKIT_IBM_TOKEN")
        case "bad token":
            monkeypatch.setenv("QISKIT_IBM_TOKEN", f"{TOKEN}-old")
        case "unknown":
            del ibm.devices["ibm_guadalupe"]
        case "offline":
            ibm.offline = {"ibm_guadalupe"}
        case "spent":
            ibm.allowance = 0
        case "refused":
            ibm.before = lambda *request: request == ("POST", "/jobs") and refusal
        case "failed":
            ibm.endings = [{**FAILED, "reason": f"{FAILED['reason']} for {TOKEN}"}]
        case "cancelled":
            ibm.endings = [CANCELLED]
    finished = cli(RUN.replace("ibm", "ibm_guadalupe"))
    assert finished.status == status
    assert re.search(words, finished.err)
    assert len(ibm.jobs) == (fault in ("failed", "cancelled"))
    assert TOKEN not in finished.out + finished.err
    assert not any(TOKEN.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert TOKEN not in caplog.text


def test_ibm_is_the_least_busy_device_that_is_online(ibm):
    ibm.devices = {"ibm_kolkata": 7, "ibm_guadalupe": 3, "ibm_hanoi": 0}
    ibm.offline = {"ibm_hanoi"}
    assert qagents.IBM().device == "ibm_guadalupe"


# From Python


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
