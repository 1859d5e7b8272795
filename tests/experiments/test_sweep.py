"""Sweeps on real worker processes, on a real Dask cluster on loopback, and on the loopback IBM server."""

import csv
import io
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import filelock
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ibm_server import COMPLETED, FAILED
from scipy import stats

import qagents
from qagents.benchmarks.suites._cluster import loopback_cluster
from qagents.runs import Result
from qagents.sweeps import crew
from qagents.sweeps.inputs import unpack
from qagents.sweeps.journal import Journal
from qagents.sweeps.options import SweptCommand
from qagents.sweeps.outcomes import attempt
from qagents.sweeps.plan import read_plan
from qagents.sweeps.summary import summarise
from qcircuits.hardware import tracking

AMPLIFY = """
command = "amplify"
seeds = {seeds}
[options]
actions = 4
marked = [0, 3]
shots = 100
[grid]
probability = {probabilities}
backend = {backends}
"""
REAL_REPORT = Result.report


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(Result, "report", lambda self: "report")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def amplify_file(seeds=3, probabilities=(0.6, 0.9), backends=("aer",)):
    text = AMPLIFY.format(seeds=seeds, probabilities=list(probabilities), backends=list(backends))
    return write("sweep.toml", text)


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_each_row_is_its_own_run(found):
    for row in found:
        settings = {
            "probability": float(row["probability"]),
            "backend": row["backend"],
            "seed": int(row["seed"]),
        }
        alone = qagents.amplify(4, [0, 3], shots=100, **settings)
        assert [int(row[f"counts.{action}"]) for action in range(4)] == alone.counts.tolist()


def after_outcomes(monkeypatch, count, action):
    real, seen = Journal.add, []

    def add(journal, task, outcome):
        real(journal, task, outcome)
        seen.append(task)
        if len(seen) == count:
            action()

    monkeypatch.setattr(Journal, "add", add)


# The plan


def test_options_reach_the_command_as_if_typed():
    plan = read_plan(
        {
            "command": "learn",
            "options": {"env": "-x", "Max_Steps": 5, "mask": False, "env_arg": {"start": [1, 18], "a": "1"}},
            "grid": {"env-arg": {"slip": [0, 0.2]}, "evaluate": [True]},
        }
    )
    parsed = SweptCommand("learn").arguments(plan.tasks[1].options)
    assert (parsed["env"], parsed["max_steps"], parsed["mask"], parsed["evaluate"]) == ("-x", 5, False, True)
    assert list(parsed["env_arg"]) == ['a="1"', "slip=0.2", "start=[1, 18]"]
    assert SweptCommand("learn").arguments({"env": "maze", "no-mask": True})["mask"] is False
    assert SweptCommand("learn").arguments({"env": "maze", "no-mask": False})["mask"] is True
    assert list(SweptCommand("game").arguments({"game": "x", "play": [[-0.9, 0.4], "Q"]})["play"]) == [
        "-0.9,0.4",
        "Q",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "asign"', "Did you mean 'assign'?"),
        ('command = "sweep"', "command must be one of"),
        ('command = "assign"\n[grid]\nmethods = ["auto"]', "Did you mean 'method'?"),
        ('command = "assign"\n[grid]\nruns = [1, 2, "many"]', "many"),
        ('command = "assign"\n[grid]\nruns = [1, 2.5]', "2.5"),
        ('command = "assign"\n[grid]\nruns = 3', "must be a list"),
        ('command = "assign"\n[grid]\nruns = []', "must be a list"),
        ('command = "assign"\n[grid]\ndt = [1, 1.0]', "the same task twice"),
        ('command = "assign"\n[grid]\ndt = [nan]', "finite"),
        ('command = "assign"\n[options]\ndt = 1\n[grid]\ndt = [2]', "in both"),
        ('command = "assign"\n[options]\nseed = 1', "seeds = 20"),
        ('command = "assign"\n[grid]\nruns = [1]\nseeds = 3', "above every [table]"),
        ('command = "assign"\n[options]\nyes = true', "not an option of a single task"),
        ('command = "assign"\n[options]\nagents = "gone.csv"', "gone.csv"),
        ('command = "assign"\nseeds = 0', "seeds must be"),
        ('command = "assign"\nseeds = [1, 1]', "different seeds"),
        ('command = "assign"\nseeds = 1_000_000_000_000', "the limit is 100,000"),
        ('command = "assign"\nfiles = ["*.npy"]', "matches nothing"),
        ('command = "assign"\n[grid]\nbackend = ["ibm_a", "ibm_b"]', "one IBM device"),
        ('command = "learn"', "learn needs env"),
        ('command = "learn"\n[options]\nenv = "maze"\nmask = "false"', "true or false"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(cli, text, message):
    finished = cli("sweep --out run", write("bad.toml", text))
    assert finished.status == 2
    assert "bad.toml" in finished.err
    assert message in finished.err
    assert not Path("run").exists()


@given(st.lists(st.integers(1, 99), min_size=2, max_size=5, unique=True), st.integers(1, 6))
def test_a_task_keeps_its_seed_in_any_larger_or_reordered_grid(runs, seeds):
    def tasks(values, count, **more):
        plan = read_plan({"command": "assign", "seeds": count, "grid": {"runs": values}, **more})
        return {(task.key, task.options["runs"], task.seed) for task in plan.tasks}

    large = tasks(runs, seeds + 1)
    assert tasks(runs[:0:-1], seeds) < large
    assert len({seed for *_, seed in large}) == len(runs) * (seeds + 1)
    assert not large & tasks(runs, seeds + 1, seed=1)
    assert {seed for *_, seed in tasks(runs, [4, 7])} == {4, 7}


def test_every_file_that_a_task_reads_travels_with_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("study/nets/net.toml", 'graph = "../../edges.csv"')
    write(
        "study/code/problem.py",
        "import math, helper\nfrom kit.parts import x\nopen('table.txt'), open('.env')",
    )
    travelling = [
        "edges.csv",
        "study/code/helper.py",
        "study/code/kit/__init__.py",
        "study/code/kit/parts.py",
    ]
    travelling += [
        "study/code/table.txt",
        "study/envs.py",
        "study/map.txt",
        "study/old/agent.json",
        "study/d/1.bin",
    ]
    for name in [
        *travelling,
        "study/code/.env",
        "study/d/.env",
        "study/secret.txt",
        "study/old/report.html",
        "study/maze/run.json",
    ]:
        write(name, "")

    def sent(command, top="", **options):
        lines = "\n".join(f"{name} = {json.dumps(value)}" for name, value in options.items())
        plan = read_plan(write("study/s.toml", f'command = "{command}"\n{top}\n[options]\n{lines}'))
        return plan, set(plan.inputs.contents)

    plan, names = sent("sync", network=str(tmp_path / "study/nets/net.toml"))
    assert names == {"nets/net.toml", "../edges.csv"}
    assert plan.tasks[0].options["network"] == "nets/net.toml"
    folder = unpack(plan.inputs.contents, tmp_path / "worker")
    assert (folder / "nets/../../edges.csv").resolve().is_relative_to(tmp_path / "worker")
    assert (folder / "nets/../../edges.csv").is_file()
    code = {"problem.py", "helper.py", "kit/__init__.py", "kit/parts.py", "table.txt"}
    assert sent("control", problem="code/problem.py:p")[1] == {f"code/{name}" for name in code}
    assert sent("learn", env="envs:My-v0", env_arg=["map=map.txt"])[1] == {"envs.py", "map.txt"}
    assert sent("learn", 'files = ["d"]', env="maze", load="old")[1] == {"old/agent.json", "d/1.bin"}


# Rows and intervals


def test_a_series_becomes_its_mean_and_timings_stay_out():
    options = {"case": "I", "method": "hungarian", "runs": 3, "dt": 0.5}
    values = attempt(SweptCommand("assign"), options, 5, keep=False).values
    assert values["costs.mean"] == pytest.approx(qagents.assign(**options, seed=5).costs.mean())
    assert not [name for name in values if "seconds" in name or name.startswith("methods")]


def test_a_share_that_never_failed_still_has_an_interval():
    summary = summarise([{"certified": True, "cost": None if seed else 2.0} for seed in range(20)])
    assert 0.1 < summary["certified"].estimate.margin < 0.25
    assert summary["cost"].seeds == 1


def test_rows_are_identical_on_any_number_of_workers(cli, monkeypatch):
    amplify_file(seeds=5, backends=("aer", "exact"))
    assert cli("sweep sweep.toml --out one --workers 1").status == 0
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    printed = cli("sweep sweep.toml --out two --workers 2 --json").json
    assert Path("one/results.csv").read_bytes() == Path("two/results.csv").read_bytes()
    found = rows("two/results.csv")
    assert len(found) == printed["tasks"] == 20
    assert_each_row_is_its_own_run(found)
    counts = [int(row["counts.0"]) for row in found[:5]]
    summary = next(row for row in rows("two/summary.csv") if row["metric"] == "counts.0")
    interval = stats.t.interval(0.95, 4, np.mean(counts), stats.sem(counts))
    assert (float(summary["low"]), float(summary["high"])) == pytest.approx(interval)
    assert f"{np.mean(counts):.5g} ± " in Path("two/report.html").read_text(encoding="utf-8")


# Failures and resuming


def test_a_killed_sweep_resumes_and_can_grow(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    amplify_file(seeds=100, backends=("exact",))
    journal = Path("run/tasks.jsonl")
    with subprocess.Popen(
        [sys.executable, "-m", "qagents", "sweep", "sweep.toml", "--out", "run", "--workers", "1"]
    ) as run:
        while run.poll() is None and not (journal.exists() and journal.stat().st_size > 5000):
            time.sleep(0.005)
        run.kill()
    saved = journal.read_bytes().count(b"\n") - 1
    with journal.open("ab") as file:
        file.write(b'{"key": "cut sh')
    amplify_file(seeds=101, probabilities=(0.7, 0.6, 0.9), backends=("exact",))
    resumed = cli("sweep sweep.toml --out run --workers 1 --json").json
    assert saved > 0
    assert resumed["ran"] == 303 - saved
    assert_each_row_is_its_own_run(rows("run/results.csv"))
    again = cli("sweep sweep.toml --out run --json").json
    assert (again["ran"], again["rows"]) == (0, resumed["rows"])

    before = Path("run/results.csv").read_bytes()
    assert "holds another sweep" in cli("sweep sweep.toml --out run --seed 1").err
    with filelock.FileLock("run/.lock"):
        assert "Another sweep is running" in cli("sweep sweep.toml --out run").err
    assert Path("run/results.csv").read_bytes() == before


def test_other_work_is_never_overwritten(cli):
    amplify_file()
    write("mine/results.csv", "mine")
    cli("amplify --actions 2 --marked 0 --probability 1 --backend exact --out single")
    for folder in ("mine", "single"):
        finished = cli("sweep sweep.toml --out", folder)
        assert (finished.status, "already holds" in finished.err) == (2, True)
    assert Path("mine/results.csv").read_text() == "mine"


TROUBLE = """
import os, gymnasium

def make(how):
    print("chatter")
    if how == "crash":
        os._exit(7)
    names = ("QISKIT_IBM_TOKEN", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
    raise RuntimeError("=<b>" + repr([os.environ.get(name) for name in names]))

gymnasium.register("Trouble-v0", make)
"""


def test_a_task_that_raises_or_kills_its_worker_loses_no_other(cli, monkeypatch):
    monkeypatch.setenv("QISKIT_IBM_TOKEN", "a made-up token")
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    write("trouble.py", TROUBLE)
    write(
        "s.toml",
        'command = "learn"\noptions.env = "trouble:Trouble-v0"\ngrid.env-arg.how = ["crash", "=raise"]',
    )
    finished = cli("sweep s.toml --out run --workers 1 --json")
    assert finished.status == 1
    crashed, raised = json.loads(finished.out)["rows"]
    assert "with status 7" in crashed["error"]
    assert "[None, '1', '1']" in raised["error"]
    assert rows("run/results.csv")[1]["env-arg.how"] == "'=raise"
    assert "<b>" not in Path("run/report.html").read_text(encoding="utf-8")


def test_a_failed_task_is_reported_and_tried_again_and_changed_input_is_noticed(cli, monkeypatch):
    write("data/good.csv", "0,1\n1,0\n".replace("1", "1.0"))
    write("data/bad.csv", "0.5,7\n0.5,0.5\n")
    write("data/s.toml", 'command = "choose"\nkeep = true\ngrid.probabilities = ["bad.csv", "good.csv"]')
    finished = cli("sweep data/s.toml --out run --workers 1")
    assert finished.status == 1
    assert "1 of 2 tasks failed" in finished.err
    bad, good = rows("run/results.csv")
    assert (bad["status"], good["status"], good["counts.1,0"]) == ("failed", "ok", "4096")
    assert "has 7" in bad["error"]
    assert json.loads(Path("run/tasks.jsonl").read_text().splitlines()[-1])["result"]["counts"]["1,0"] == 4096
    write("data/bad.csv", "0.5,0.7\n0.5,0.5\n")
    assert cli("sweep data/s.toml --out run --json").json["ran"] == 1
    write("data/good.csv", "1.0,0\n1.0,0\n")
    assert "holds another sweep" in cli("sweep data/s.toml --out run").err


# Dask


def test_a_cluster_survives_a_killed_worker_and_needs_no_shared_disk(cli, monkeypatch):
    pytest.importorskip("distributed")
    acceptance = [[0.3, 0.7], [0.5, 0.5]]
    write("inputs/p.csv", "0.3,0.7\n0.5,0.5\n")
    options = f"probabilities = {json.dumps(str(Path('inputs/p.csv').absolute()))}\nshots = 50"
    write("s.toml", f'command = "choose"\nseeds = 60\n[options]\n{options}')
    with loopback_cluster(2) as cluster:
        real_map = type(cluster.client).map

        def map_without_the_files(*arguments, **keywords):
            shutil.rmtree("inputs", ignore_errors=True)
            return real_map(*arguments, **keywords)

        def kill_a_busy_worker():
            pids, busy = cluster.client.run(lambda: __import__("os").getpid()), cluster.client.processing()
            victim = pids[max(busy, key=lambda address: len(busy[address]))]
            next(worker for worker in cluster.workers if worker.pid == victim).kill()

        monkeypatch.setattr(type(cluster.client), "map", map_without_the_files)
        monkeypatch.setattr("qagents.sweeps.cluster.BUNDLES_PER_THREAD", 10)
        after_outcomes(monkeypatch, 5, kill_a_busy_worker)
        printed = cli("sweep s.toml --out run --json --scheduler", cluster.client.scheduler.address).json
        assert sorted(worker.poll() is None for worker in cluster.workers) == [False, True]
        assert len({row["seed"] for row in printed["rows"]}) == 60
        for row in printed["rows"]:
            assert row["counts.0,1"] == qagents.choose(acceptance, shots=50, seed=row["seed"]).counts["0,1"]

        monkeypatch.setattr("qagents.sweeps.command.releases", lambda: crew.releases() | {"qiskit": "0.1"})
        assert "Install the same releases" in qagents.sweep(amplify_file(), scheduler=cluster.client).failure


def test_a_bad_scheduler_is_named(cli):
    amplify_file()
    for address, message in (("nonsense", "tcp://HOST:8786"), ("gone.json", "does not exist")):
        finished = cli("sweep sweep.toml --out run --scheduler", address)
        assert (finished.status, message in finished.err) == (2, True)


# Hardware


def test_hardware_needs_one_consent_for_all_tasks(cli, ibm, monkeypatch):
    amplify_file(seeds=2, probabilities=(0.6, 7, 0.9), backends=("ibm",))
    quote = cli("sweep sweep.toml --out run --dry-run --json").json
    assert (quote["jobs"], quote["shots"]) == (4, 400)
    assert not Path("run").exists()
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert "needs a confirmation" in cli("sweep sweep.toml --out run").err
    assert "the budget of 5" in cli("sweep sweep.toml --out run --yes --budget 5").err
    assert not ibm.jobs

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    ibm.endings = [COMPLETED, FAILED]
    finished = cli("sweep sweep.toml --out run --budget 30")
    assert finished.err.count("Submit to IBM?") == 1
    assert [row["status"] for row in rows("run/results.csv")] == [
        "ok",
        "failed",
        "failed",
        "failed",
        "ok",
        "ok",
    ]
    caps = [job.request["cost"] for job in ibm.jobs]
    assert caps[0] == 30
    assert caps[-1] <= 30 - sum(map(ibm.seconds, ibm.jobs[:-1]))

    amplify_file(seeds=2, backends=("ibm",))
    assert "needs a confirmation" in cli("sweep sweep.toml --out run").err
    assert cli("sweep sweep.toml --out run --yes --json").json["ran"] == 1
    assert len(ibm.jobs) == 5


def test_an_interrupted_hardware_sweep_pays_for_no_shot_twice(cli, ibm, monkeypatch):
    amplify_file(seeds=3, probabilities=(0.9,), backends=("ibm", "exact"))
    real, sent = tracking.follow, []
    monkeypatch.setattr(
        crew.Crew,
        "run",
        lambda _, task: (
            sent.append(task) or attempt(SweptCommand("amplify"), task.options, task.seed, keep=False)
        ),
    )

    def follow(client, job):
        if len(ibm.jobs) == 2:
            raise KeyboardInterrupt
        return real(client, job)

    with monkeypatch.context() as patch:
        patch.setattr(tracking, "follow", follow)
        assert "4 of 6 tasks saved" in cli("sweep sweep.toml --out run --yes --workers 1").err
    write("changed.toml", Path("sweep.toml").read_text() + "[hardware]\ntwirling = true")
    assert "began with twirling = False" in cli("sweep changed.toml --out run --yes").err
    printed = cli("sweep sweep.toml --out run --yes --json").json
    assert (printed["ran"], printed["failed"], len(ibm.jobs)) == (2, 0, 3)
    assert {task.options["backend"] for task in sent} == {"exact"}
