"""The quote, dry runs and the question before spending."""

import io
import json
import math
import os
import re
from pathlib import Path

import pytest
from hardware_runs import AMPLIFY, RUN, SWEEP, TWO_JOBS, amplify, charged, stop_at
from ibm_server import (
    CANCELLED,
    COMPLETED,
    FREE,
    PAID,
    QUEUED,
    TOKEN,
    device_file,
)

import qagents

pytestmark = pytest.mark.usefixtures("quick")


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


def test_the_estimate_counts_each_sub_job(ibm, cli):
    ibm.devices = {"ibm_miami": 0}
    words = "game prisoners-dilemma --gamma 1 --landscape --points 81 --shots 1 --backend ibm --json"
    quote = cli(f"{words} --dry-run").json
    assert cli(f"{words} --yes").status == 0
    circuits = sum(math.prod(item.shape) for item in ibm.jobs[0].program.items)
    assert quote["sub_jobs"] == math.ceil(
        circuits / json.loads(device_file("ibm_miami", "conf"))["max_experiments"]
    )
    assert quote["sub_jobs"] > quote["jobs"] == 1
    assert quote["qpu_seconds"] == pytest.approx(charged(ibm), 0.01)


@pytest.mark.parametrize(("queue", "chosen"), [(40, "ibm_guadalupe"), (5000, "ibm_miami")])
def test_ibm_weighs_cost_against_the_queue_and_says_so(ibm, cli, queue, chosen):
    ibm.devices = {"ibm_miami": 0, "ibm_guadalupe": queue}
    quote = cli(f"{AMPLIFY} --dry-run --json").json
    assert quote["device"] == chosen
    assert "ibm_miami: 4.1 ms an execution, queue 0" in quote["choice"]
    assert f"ibm_guadalupe: 0.35 ms an execution, queue {queue:,}" in quote["choice"]


def test_a_notebooks_box_shows_the_question_and_the_cost(ibm, monkeypatch, capsys):
    prompts = []
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("builtins.input", lambda prompt="": prompts.append(prompt) or "y")
    amplify("ibm")
    [prompt] = prompts
    assert re.search(r"2\.2 s on ibm_guadalupe, plan open \(free\).*Submit to IBM\? \[y/N\]", prompt)
    assert "Allowance left" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["quote", "run"])
@pytest.mark.parametrize("is_same", [True, False])
def test_work_that_is_being_priced_cannot_submit(ibm, method, is_same):
    hardware = qagents.IBM(yes=True)
    with pytest.raises(qagents.InputError, match="being priced"):
        getattr(hardware, method)(lambda _: amplify(hardware if is_same else qagents.IBM(yes=True)))
    assert not ibm.jobs
    assert sum(amplify(hardware).counts) == 600


@pytest.mark.parametrize("is_sweep", [False, True])
def test_a_move_is_quoted_and_agreed_to_before_anything_is_cancelled(ibm, cli, monkeypatch, is_sweep):
    ibm.devices, ibm.endings = {"ibm_guadalupe": 1, "ibm_hanoi": 5}, [QUEUED]
    Path("sweep.toml").write_text(SWEEP.replace("seeds = 3", "seeds = 1"))
    words = "sweep sweep.toml --out run" if is_sweep else "jobs resume run --backend ibm_hanoi"
    with monkeypatch.context() as patch:
        stop_at(patch, "follow")
        stopped = cli(f"{words if is_sweep else RUN} --yes --budget 4").err
    if is_sweep:
        assert "repeat the sweep's command" in stopped
        assert "IBM.resume" not in stopped
        assert cli("jobs resume run/hardware --backend ibm_hanoi").status == 0
    quote = cli(f"{words} --dry-run --json").json
    assert (quote["device"], quote["jobs"], quote["refusal"]) == ("ibm_hanoi", 1, None)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert cli(words).status == 1
    assert [job.state for job in ibm.jobs] == [QUEUED]
    assert is_sweep or qagents.IBM.resume("run").device == "ibm_guadalupe"
    assert cli(f"{words} --yes").status == 0
    assert [(job.request["backend"], job.state) for job in ibm.jobs] == [
        ("ibm_guadalupe", CANCELLED),
        ("ibm_hanoi", COMPLETED),
    ]
