"""Sweeps on a real Dask cluster on loopback."""

import json
import shutil
from pathlib import Path

import pytest
from sweep_files import amplify_file, write

import qagents
from qagents.benchmarks.suites._cluster import loopback_cluster
from qagents.sweeps.journal import Journal
from qagents.sweeps.releases import releases


def after_outcomes(monkeypatch, count, action):
    real, seen = Journal.add, []

    def add(journal, task, outcome):
        real(journal, task, outcome)
        seen.append(task)
        if len(seen) == count:
            action()

    monkeypatch.setattr(Journal, "add", add)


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
        monkeypatch.setattr("qagents.sweeps.execution.cluster.BATCHES_PER_THREAD", 10)
        after_outcomes(monkeypatch, 5, kill_a_busy_worker)
        printed = cli("sweep s.toml --out run --json --scheduler", cluster.client.scheduler.address).json
        assert sorted(worker.poll() is None for worker in cluster.workers) == [False, True]
        assert len({row["seed"] for row in printed["rows"]}) == 60
        for row in printed["rows"]:
            assert row["counts.0,1"] == qagents.choose(acceptance, shots=50, seed=row["seed"]).counts["0,1"]

        monkeypatch.setattr("qagents.sweeps.command.releases", lambda: releases() | {"qiskit": "0.1"})
        assert "Install the same releases" in qagents.sweep(amplify_file(), scheduler=cluster.client).failure


def test_a_bad_scheduler_is_named(cli):
    amplify_file()
    for address, message in (("nonsense", "tcp://HOST:8786"), ("gone.json", "does not exist")):
        finished = cli("sweep sweep.toml --out run --scheduler", address)
        assert (finished.status, message in finished.err) == (2, True)
