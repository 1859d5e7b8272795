"""Each of IBM's faults gets a plain message and a way on."""

import logging
import re
from pathlib import Path

import pytest
from hardware_runs import AMPLIFY, RUN, SWEEP, TWO_JOBS, charged, interrupted
from ibm_server import (
    CANCELLED,
    COMPLETED,
    FAILED,
    FREE,
    QUEUED,
    TOKEN,
)

import qagents

pytestmark = pytest.mark.usefixtures("quick")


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


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "7"}])
def test_a_429_is_waited_out_at_every_address(ibm, cli, monkeypatch, headers):
    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    refused = []

    def limit(*request):
        if refused.count(request) < (2 if request == ("POST", "/jobs") else 1):
            refused.append(request)
            return 429, {}, headers
        return None

    ibm.before = limit
    assert sum(cli(RUN).json["counts"]) == 600
    assert [job.instance for job in ibm.jobs] == [FREE]
    assert not headers or 7 in ibm.pauses


def test_an_endless_429_ends_in_a_run_that_resumes(ibm, cli):
    ibm.before = lambda *request: request == ("POST", "/jobs") and (429, {})
    assert re.search("HTTP 429.*\n.*jobs resume run", cli(RUN).err)
    ibm.before = None
    assert (cli("jobs resume run --yes").status, len(ibm.jobs)) == (0, 1)


def test_a_paused_device_says_so_and_is_not_chosen(ibm, cli):
    ibm.paused = {"ibm_guadalupe"}
    assert re.search("Device +ibm_kingston.*\n.*ibm_guadalupe is paused", cli(f"{AMPLIFY} --dry-run").out)
    assert re.search("Status +paused", cli(f"{AMPLIFY}_guadalupe --dry-run").out)


def test_a_pause_during_the_wait_is_told_once(ibm, cli):
    def pause(method, path):
        ibm.paused = {"ibm_guadalupe"} if ibm.jobs else set()
        if len(ibm.pauses) == 5:
            ibm.jobs[0].state = COMPLETED

    ibm.endings, ibm.before = [QUEUED], pause
    assert cli(RUN).err.count("ibm_guadalupe is paused") == 1


@pytest.mark.parametrize("ending", [COMPLETED, QUEUED])
def test_a_run_on_a_retired_device_keeps_its_shots_and_moves(ibm, cli, ending):
    ibm.devices = {"ibm_guadalupe": 1, "ibm_hanoi": 5}
    ibm.endings = [COMPLETED, ending]
    interrupted(cli, f"{TWO_JOBS} --yes --out run", call=1 + (ending == QUEUED))
    ibm.retired, ibm.endings = {"ibm_guadalupe"}, []
    assert "unknown" not in cli("jobs list").out
    finished = cli("jobs resume run --yes")
    assert re.search("ibm_guadalupe is retired.*: qagents jobs resume run --backend ibm\n", finished.err)
    data = cli("jobs resume run --yes --backend ibm").json
    assert data["backend"] == data["hardware"]["device"] == "ibm_guadalupe and ibm_hanoi"
    done = [job["id"] for job in data["hardware"]["jobs"] if job["state"] == "done"]
    assert done == [job.id for job in ibm.jobs if job.state == COMPLETED]
    assert QUEUED not in [job.state for job in ibm.jobs]
    assert cli("jobs resume run").json["hardware"] == data["hardware"]


def test_a_sweep_on_a_retired_device_moves(ibm, cli):
    Path("sweep.toml").write_text(SWEEP)
    ibm.devices, ibm.endings = {"ibm_guadalupe": 1, "ibm_hanoi": 5}, [COMPLETED, CANCELLED]
    cli("sweep sweep.toml --out run --yes")
    ibm.retired = {"ibm_guadalupe"}
    cli("sweep sweep.toml --out run --yes")
    assert "qagents jobs resume run/hardware --backend ibm" in Path("run/results.csv").read_text()
    assert cli("jobs resume run/hardware --backend ibm").status == 0
    assert cli("sweep sweep.toml --out run --yes --json").json["failed"] == 0
    assert [job.request["backend"] for job in ibm.jobs[3:]] == ["ibm_hanoi"]


@pytest.mark.parametrize("answer", [(200, ""), (200, "{}"), (200, '{"data": ['), (404, {})])
@pytest.mark.parametrize("comes_late", [False, True])
def test_an_empty_result_is_asked_for_again_or_else_replaced(ibm, cli, answer, comes_late):
    ibm.before = lambda _, path: path == "/jobs/job-0/results" and answer
    assert re.search("result is empty.*\n.*jobs resume run", cli(RUN).err)
    if comes_late:
        ibm.before = None
    assert cli("jobs resume run --yes").json["hardware"]["qpu_seconds"] == charged(ibm)
    assert len(ibm.jobs) == 2 - comes_late
