"""The budget and the allowance as hard bounds."""

import json
import math
import random
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hardware_runs import AMPLIFY, RUN, SWEEP, TWO_JOBS, amplify, charged, interrupted
from ibm_server import (
    CANCELLED,
    HANG_UP,
    RUNNING,
    TOO_LONG,
)

import qagents
from qcircuits.hardware.budget import time_limit

pytestmark = pytest.mark.usefixtures("quick")


def test_a_job_counts_at_its_limit_until_its_usage_is_final(ibm):
    ibm.usage_lag, ibm.slowdown = math.inf, 4
    hardware = qagents.IBM(budget=16, yes=True, out="run")
    result = amplify(hardware)
    assert (hardware.spent, result.to_json()["hardware"]["usage_is_final"]) == (11, False)
    assert "at most 11.0 QPU seconds" in str(result)
    with pytest.raises(qagents.RunError, match="not reported the final usage"):
        amplify(hardware, seed=2, shots=400_000)
    assert qagents.IBM.resume("run").spent == 11
    ibm.jobs[0].usage_lag = 0
    assert qagents.list_jobs("run").jobs[0].qpu_seconds == qagents.IBM.resume("run").spent == charged(ibm)
    with pytest.raises(qagents.RunError, match="timed out"):
        amplify(hardware, seed=2)
    assert [job.request["cost"] for job in ibm.jobs] == [11, 7]


def test_the_next_job_waits_for_the_usage_of_the_last(ibm, cli):
    ibm.usage_lag = 12
    Path("sweep.toml").write_text(SWEEP)
    assert cli("sweep sweep.toml --out run --yes --budget 8 --json").json["failed"] == 0
    assert [job.request["cost"] for job in ibm.jobs] == [8, 5, 3]


def test_one_larger_budget_finishes_a_run_whose_usage_never_comes(ibm, cli):
    ibm.usage_lag = math.inf
    Path("sweep.toml").write_text(SWEEP)
    assert cli("sweep sweep.toml --out run --yes --budget 20").status == 1
    assert [job.request["cost"] for job in ibm.jobs] == [14, 6]
    assert cli("sweep sweep.toml --out run --yes --budget 40 --json").json["failed"] == 0
    assert sum(job.request["cost"] for job in ibm.jobs) <= 40


def test_usage_in_resource_units_is_neither_zero_nor_a_dead_end(ibm, cli):
    ibm.in_resource_units, ibm.usage = True, {"usage_limit_ru": 100, "usage_consumed_ru": 40}
    finished = cli(f"{TWO_JOBS} --yes")
    assert "60 resource units" in finished.err
    assert finished.json["hardware"]["qpu_seconds"] == sum(job.request["cost"] for job in ibm.jobs) <= 60


@pytest.mark.parametrize("ending", [TOO_LONG, {"status": "Cancelled", "reasonCode": 1305}])
def test_a_job_stopped_at_its_limit_has_used_it(ibm, cli, ending):
    ibm.endings = [ending]
    assert "timed out" in cli(f"{RUN} --budget 20").err
    assert "the budget of 20 has 6.0 left" in cli("jobs resume run --yes").err
    assert len(ibm.jobs) == 1


def test_a_job_cancelled_while_it_ran_is_charged(ibm, cli):
    ibm.endings = [RUNNING]
    interrupted(cli, RUN)
    assert cli("jobs cancel run --json").json["jobs"][0]["qpu_seconds"] == charged(ibm) > 0


def test_a_budget_given_on_resuming_stays(ibm, cli):
    ibm.endings = [CANCELLED, CANCELLED]
    for words in (RUN, "jobs resume run --yes --budget 5", "jobs resume run --yes"):
        cli(words)
    assert [job.request["cost"] for job in ibm.jobs] == [40, 5, 5]


def test_tasks_with_the_same_circuit_keep_their_own_shots(ibm, cli):
    Path("sweep.toml").write_text(SWEEP)
    ibm.endings = [CANCELLED]
    assert cli("sweep sweep.toml --out run --yes").status == 1
    rows = cli("sweep sweep.toml --out run --yes --json").json["rows"]
    assert len({tuple(row[f"counts.{action}"] for action in range(4)) for row in rows}) == 3
    assert len(ibm.jobs) == 4


def test_an_interrupted_sweep_is_not_priced_again_for_its_outstanding_job(ibm, cli):
    Path("sweep.toml").write_text(SWEEP)
    ibm.answers, ibm.search_lag = [HANG_UP], math.inf
    assert cli("sweep sweep.toml --out run --yes --budget 8").status == 1
    assert Path("run/results.csv").read_text().count("Not tried") == 2
    ibm.search_lag = ibm.jobs[0].search_lag = 0
    assert cli("sweep sweep.toml --out run --dry-run --json").json["jobs"] == 2
    assert cli("sweep sweep.toml --out run --yes --json").json["failed"] == 0
    assert len(ibm.jobs) == 3


@pytest.mark.parametrize("saved", [0.0, 2.182169144888889, 5.0])
def test_the_usage_that_format_1_saved_is_confirmed_before_a_new_job(ibm, cli, saved):
    """Each of these could stand for a usage that was pending: zero, the estimate, and a part of the whole."""
    ibm.slowdown = 27
    cli(f"{RUN} --budget 89")
    shutil.copytree(Path(__file__).parents[2] / "saved/hardware-1-interrupted", "old")
    outcome, job = Path("old/jobs/0001/outcome.json"), ibm.jobs[0]
    outcome.write_text(json.dumps({**json.loads(outcome.read_text()), "seconds": saved}))
    job.id, job.usage_lag = "job-1", math.inf
    assert "not reported the final usage" in cli("jobs resume old --yes").err
    job.usage_lag = 0
    assert "the budget of 60 has 0.3 left" in cli("jobs resume old --yes").err
    assert len(ibm.jobs) == 1


@pytest.mark.parametrize(
    ("usage", "left", "words"),
    [
        ({}, None, "unknown"),
        ({"usage_limit_ru": 9, "usage_consumed_ru": 2}, None, "7 resource units"),
        ({"usage_limit_ru": 9, "usage_consumed_ru": 9}, 0, "0 s"),
        ({"usage_allocation_seconds": 50, "usage_consumed_seconds": 80}, None, "share of the queue"),
        (
            {"usage_allocation_seconds": 50, "usage_consumed_seconds": 80, "usage_limit_seconds": 90},
            10,
            "10 s",
        ),
        ({"usage_limit_seconds": 90, "usage_limit_reached": True}, 0, "0 s"),
    ],
)
def test_only_a_limit_is_an_allowance(ibm, cli, usage, left, words):
    ibm.usage = usage
    assert cli(f"{AMPLIFY} --dry-run --json").json["allowance"] == left
    finished = cli(RUN)
    assert re.search(f"Allowance left .*{words}", finished.err)
    assert "no limit" not in finished.err
    assert len(ibm.jobs) == (left != 0)


def test_a_time_limit_is_never_below_an_estimate_that_fits():
    rng = random.Random(0)
    for _ in range(5000):
        spent, left = rng.uniform(0, 50), 10 ** rng.uniform(0.5, 4)
        estimate = rng.choice([min(int(left), 5400), rng.uniform(2, min(int(left), 5400))])
        jobs = [SimpleNamespace(state=rng.choice(["done", "timed out"]))]
        journal = SimpleNamespace(spent=spent, reserved=rng.choice([0, spent]), jobs=jobs)
        limit = time_limit(journal, spent + left, estimate, is_in_resource_units=rng.random() < 0.5)
        assert estimate <= limit <= left


@pytest.mark.parametrize("budget", [19, 39])
def test_a_job_that_needs_most_of_the_budget_gets_it(ibm, budget):
    result = amplify(qagents.IBM("ibm_guadalupe", budget=budget, yes=True), shots=180_000)
    assert 2 < ibm.seconds(ibm.jobs[0]) <= ibm.jobs[0].request["cost"] <= budget
    assert sum(result.counts) == 180_000


def test_a_refusal_names_the_fraction_that_cannot_be_used(ibm, cli):
    assert "whole seconds, so only 2 of that" in cli(f"{RUN} --budget 2.5").err


@pytest.mark.parametrize("in_units", [False, True])
def test_the_advised_budget_finishes_the_whole_sweep(ibm, cli, in_units):
    ibm.in_resource_units, ibm.usage_lag = in_units, 0 if in_units else math.inf
    Path("sweep.toml").write_text(SWEEP.replace("seeds = 3", "seeds = 6"))
    assert cli("sweep sweep.toml --out run --yes --budget 14").status == 1
    advice = Path("run/results.csv").read_text()
    assert ("Resume later" in advice) != in_units
    [larger] = set(re.findall(r"--budget \d+", advice))
    assert cli(f"sweep sweep.toml --out run --yes --json {larger}").json["failed"] == 0


def test_a_sweep_keeps_the_budget_that_was_set_last(ibm, cli):
    def sweep(seeds, in_file, words=""):
        text = SWEEP.replace("seeds = 3", f"seeds = {seeds}")
        Path("sweep.toml").write_text(f"{text}[hardware]\nbudget = {in_file}")
        return cli(f"sweep sweep.toml --out run --yes {words}")

    assert sweep(1, 60, "--budget 4").status == 0
    assert "the budget of 4 has" in sweep(2, 60).err
    assert "Budget              30 s" in sweep(2, 30).err
    assert "Budget              90 s" in sweep(3, 30, "--budget 90").err
    assert "Budget              90 s" in sweep(4, 30).err
