"""Sweeps on the loopback IBM server."""

import io
from pathlib import Path

from ibm_server import COMPLETED, FAILED
from sweep_files import amplify_file, rows, write

from qagents.sweeps.execution import pool
from qagents.sweeps.options import SweptCommand
from qagents.sweeps.outcomes import run_task
from qcircuits.hardware.service import tracking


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
    assert caps[0] == 20  # Two thirds of the budget.
    assert caps[-1] <= 30 - sum(map(ibm.seconds, ibm.jobs[:-1]))

    amplify_file(seeds=2, backends=("ibm",))
    assert "needs a confirmation" in cli("sweep sweep.toml --out run").err
    assert cli("sweep sweep.toml --out run --yes --json").json["ran"] == 1
    assert len(ibm.jobs) == 5


def test_an_interrupted_hardware_sweep_pays_for_no_shot_twice(cli, ibm, monkeypatch):
    amplify_file(seeds=3, probabilities=(0.9,), backends=("ibm", "exact"))
    real, sent = tracking.follow, []
    monkeypatch.setattr(
        pool.WorkerPool,
        "run",
        lambda _, task: (
            sent.append(task) or run_task(SweptCommand("amplify"), task.options, task.seed, keep=False)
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
