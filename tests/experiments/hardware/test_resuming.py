"""Interrupted runs lose no shot and pay for none twice."""

import dataclasses
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hardware_runs import RUN, TWO_JOBS, amplify, interrupted, stop_at
from ibm_server import (
    CANCELLED,
    COMPLETED,
    HANG_UP,
    QUEUED,
)

import qagents
from qcircuits.hardware.journal import Journal
from qcircuits.hardware.service import tracking, transport

pytestmark = pytest.mark.usefixtures("quick")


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
    empty = qagents.list_jobs()
    assert empty.remarks == [f"No hardware run is saved in {Path.cwd()}."]
    assert empty.plot().axes[0].get_title() == "There are no jobs"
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


def job_of(result):
    [job] = result.to_json()["hardware"]["jobs"]
    return job["id"]


def test_a_call_with_another_seed_never_gets_used_shots(ibm):
    first = qagents.IBM(yes=True, out="run")
    assert job_of(amplify(first)) == "job-0"
    second = qagents.IBM.resume("run", yes=True)
    with pytest.raises(qagents.InputError, match=r"another seed.*seed=1"):
        amplify(second, seed=2)
    calls = [(second, 1), (second, 2), (first, 3), (second, 4)]
    assert [job_of(amplify(backend, seed=seed)) for backend, seed in calls] == [f"job-{n}" for n in range(4)]


def test_an_interrupted_call_without_a_seed_continues_and_then_owns_its_shots(ibm, monkeypatch):
    hardware = qagents.IBM(yes=True, out="run")
    stop_at(monkeypatch, "follow")
    with pytest.raises(KeyboardInterrupt):
        amplify(hardware)
    result = amplify(hardware, seed=None)
    with pytest.raises(qagents.InputError, match="another seed"):
        amplify(qagents.IBM.resume("run"))
    assert job_of(amplify(qagents.IBM.resume("run"), seed=result.to_json()["seed"])) == job_of(result)
    assert len(ibm.jobs) == 1


def test_threads_that_share_a_run_take_turns(ibm):
    hardware = qagents.IBM(yes=True, out="run", budget=8)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda seed: amplify(hardware, seed=seed), range(3)))
    assert sorted(map(job_of, results)) == ["job-0", "job-1", "job-2"]
    assert len(list(Path("run").rglob("run.json"))) == 3
