"""The budget, the account and the shots under the answers that IBM's service may give."""

import io
import json
import math
import os
import re
import shutil
from pathlib import Path

import pytest
from hardware_runs import AMPLIFY, RUN, TWO_JOBS, amplify, interrupted
from ibm_server import (
    CANCELLED,
    COMPLETED,
    FREE,
    HANG_UP,
    PAID,
    PLANS,
    QUEUED,
    RUNNING,
    TOKEN,
    TOO_LONG,
    device_file,
)

import qagents

pytestmark = pytest.mark.usefixtures("quick")
SWEEP = """command = "amplify"
seeds = 3
options = {actions = 4, marked = 1, probability = 0.5, shots = 600, backend = "ibm"}
"""


def charged(ibm):
    return sum(map(ibm.seconds, ibm.jobs))


def save_account(monkeypatch, **options):
    from qiskit_ibm_runtime import QiskitRuntimeService

    QiskitRuntimeService.save_account(token=TOKEN, url=os.environ["QISKIT_IBM_URL"], **options)
    monkeypatch.delenv("QISKIT_IBM_TOKEN")


# One submission is one job


@pytest.mark.parametrize("status", [500, 502, 503, 504, 524])
def test_a_servers_error_after_a_job_was_made_leads_to_no_second_one(ibm, cli, status):
    ibm.answers, ibm.search_lag = [status] * 3, 4
    assert sum(cli(f"{RUN} --budget 3").json["counts"]) == 600
    assert len(ibm.jobs) == 1


def test_a_users_own_backend_submits_once_and_keeps_its_adapters(ibm):
    from qiskit_ibm_runtime import QiskitRuntimeService

    backend = QiskitRuntimeService().backend("ibm_guadalupe")
    adapters, ibm.answers = dict(backend._api_client._session.adapters), [502]
    amplify(qagents.IBM(backend, yes=True))
    assert (len(ibm.jobs), backend._api_client._session.adapters) == (1, adapters)


def test_a_refused_submission_costs_nothing(ibm, cli):
    ibm.rejections = [400]
    assert (cli(f"{RUN} --budget 3").status, ibm.jobs) == (1, [])
    assert cli("jobs resume run --yes").json["hardware"]["qpu_seconds"] == charged(ibm) < 3


def test_a_submission_that_is_stopped_before_it_is_sent_costs_nothing(ibm, cli):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("qcircuits.hardware.service.transport.Submission.mounted", press_ctrl_c)
        cli(f"{RUN} --budget 3")
    assert cli("jobs resume run --yes").json["hardware"]["qpu_seconds"] == charged(ibm) < 3


@pytest.mark.parametrize("ending", [COMPLETED, TOO_LONG, RUNNING])
def test_the_default_budget_covers_an_unconfirmed_job_and_its_replacement(ibm, cli, ending):
    ibm.answers, ibm.search_lag, ibm.endings = [HANG_UP], math.inf, [ending]
    assert cli(RUN).status == 1
    hardware = cli("jobs resume run --yes").json["hardware"]
    assert [job["state"] for job in hardware["jobs"]] == ["unconfirmed", "done"]
    assert (hardware["qpu_seconds"], hardware["usage_is_final"]) == (40 + ibm.seconds(ibm.jobs[1]), False)
    assert sum(job.request["cost"] for job in ibm.jobs) <= 60
    ibm.jobs[0].search_lag = 0
    assert sum(job["qpu_seconds"] for job in cli("jobs cancel run --json").json["jobs"]) == charged(ibm)
    assert ibm.jobs[0].state != RUNNING


def test_an_unconfirmed_job_that_holds_the_budget_needs_a_larger_one(ibm, cli):
    ibm.rejections = [502]
    assert cli(f"{RUN} --budget 3").status == 1
    [larger] = re.findall(r"--budget \d+", cli("jobs resume run --yes").err)
    assert not ibm.jobs
    assert (cli(f"jobs resume run --yes {larger}").status, len(ibm.jobs)) == (0, 1)


def test_a_job_that_turns_up_after_it_was_given_up_is_used(ibm, cli):
    ibm.answers, ibm.search_lag = [HANG_UP], math.inf
    assert cli(RUN).status == 1
    assert cli("jobs cancel run --json").json["jobs"][0]["state"] == "unconfirmed"
    ibm.jobs[0].search_lag = 0
    assert cli("jobs resume run").json["hardware"]["jobs"][0]["id"] == "job-0"
    assert len(ibm.jobs) == 1


def test_a_job_that_turns_up_after_it_was_replaced_is_counted_and_saved(ibm, cli):
    def show_late(method, path):
        if (method, path) == ("POST", "/jobs"):
            ibm.jobs[0].search_lag = 0

    ibm.answers, ibm.search_lag = [HANG_UP], math.inf
    assert cli(RUN).status == 1
    ibm.before = show_late
    data = cli("jobs resume run --yes").json
    assert [job["state"] for job in data["hardware"]["jobs"]] == ["surplus", "done"]
    assert data["hardware"]["qpu_seconds"] == charged(ibm)
    assert cli("jobs resume run").json == data


# The budget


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


# The instance


@pytest.mark.parametrize(
    ("option", "variable", "saved", "used"),
    [
        ("", FREE, PAID, FREE),
        ("", "my-open", "my-paid", FREE),
        ("", "auto", PAID, FREE),
        ("", "my-paid", FREE, PAID),
        ("", "", PAID, PAID),
        ("", "", None, FREE),
        ("--instance my-open", PAID, PAID, FREE),
    ],
)
def test_the_option_beats_the_variable_beats_the_saved_account(
    ibm, cli, monkeypatch, option, variable, saved, used
):
    save_account(monkeypatch, instance=saved)
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", variable)
    assert cli(f"{RUN} {option}").status == 0
    assert [job.instance for job in ibm.jobs] == [used]


def test_a_backend_that_ignored_the_variable_does_not_pay(ibm, monkeypatch):
    from qiskit_ibm_runtime import QiskitRuntimeService

    save_account(monkeypatch, instance=PAID)
    with pytest.raises(qagents.InputError, match="paid instance my-paid"):
        amplify(qagents.IBM(QiskitRuntimeService().backend("ibm_guadalupe"), yes=True))
    assert not ibm.jobs


@pytest.mark.parametrize("account", [{"instance": PAID}, {"plans_preference": ["pay-as-you-go", "open"]}])
def test_a_job_goes_to_the_quoted_instance_whichever_the_account_prefers(ibm, cli, monkeypatch, account):
    from qiskit_ibm_runtime import QiskitRuntimeService

    save_account(monkeypatch, **account)
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", "auto")
    ibm.answers = [502, 502]
    amplify(qagents.IBM(QiskitRuntimeService().backend("ibm_guadalupe", instance=FREE), yes=True))
    assert cli(RUN).status == 0
    assert [job.instance for job in ibm.jobs] == [FREE, FREE]


def test_a_name_that_two_instances_share_is_refused(ibm, cli, monkeypatch):
    monkeypatch.setitem(PLANS, PAID, ("my-open", *PLANS[PAID][1:]))
    assert "2 instances are called 'my-open'" in cli(f"{RUN} --instance my-open").err
    assert not ibm.jobs


def test_a_resumed_sweep_refuses_another_instance(ibm, cli):
    Path("sweep.toml").write_text(SWEEP + '[hardware]\ninstance = "my-paid"')
    ibm.endings = [CANCELLED]
    cli("sweep sweep.toml --out run --yes")
    Path("sweep.toml").write_text(SWEEP + '[hardware]\ninstance = "my-open"')
    assert "began with instance = my-paid" in cli("sweep sweep.toml --out run --yes").err
    assert len(ibm.jobs) == 3


# After payment


@pytest.mark.parametrize("options", ["", "--dynamical-decoupling --twirling"])
@pytest.mark.parametrize("lacking", ["T1", "readout_error", "readout_length", "sx", "cx", "gate_error"])
def test_what_has_no_calibration_is_avoided(ibm, cli, lacking, options):
    assert cli(f"{AMPLIFY} --yes").status == 0
    best = max(ibm.jobs[0].qubits, key=len)

    def forget(properties):
        for qubit in best:
            properties["qubits"][qubit] = [
                each for each in properties["qubits"][qubit] if each["name"] != lacking
            ]
        own = [gate for gate in properties["gates"] if set(gate["qubits"]) <= set(best)]
        properties["gates"] = [
            each for each in properties["gates"] if each not in own or each["gate"] != lacking
        ]
        for gate in own:
            gate["parameters"] = [each for each in gate["parameters"] if each["name"] != lacking]

    ibm.edit_properties = forget
    [circuit] = cli(f"{RUN} {options}".replace("ibm", "ibm_guadalupe")).json["hardware"]["circuits"]
    assert circuit["device_model"]["fidelity"] > 0.9
    assert not {best, best[::-1]} & ibm.jobs[1].qubits
    assert lacking == "cx" or not {(qubit,) for qubit in best} & ibm.jobs[1].qubits


@pytest.mark.parametrize("words", [AMPLIFY, AMPLIFY.replace("ibm", "ibm_guadalupe")])
def test_a_device_without_any_calibration_is_refused_before_payment(ibm, cli, words):
    ibm.edit_properties = dict.clear
    finished = cli(f"{words} --yes")
    assert (finished.status, "no calibrat" in finished.err, ibm.jobs) == (1, True, [])


@pytest.mark.parametrize(
    ("broken", "words", "files"),
    [
        ("qagents.runs.Result.report", "report could not be made", {"run.json"}),
        ("qcircuits.hardware.quality.noise_model", "", {"run.json", "report.html"}),
        ("qagents.runs.Result.save_extras", "result could not be saved", set()),
    ],
)
def test_a_fault_after_payment_loses_nothing(ibm, cli, monkeypatch, broken, words, files):
    monkeypatch.setattr(broken, lambda *_: 1 / 0)
    finished = cli(RUN)
    assert sum(finished.json["counts"]) == amplify(qagents.IBM(yes=True, out="call")).counts.sum() == 600
    assert words in finished.err
    for folder in ("run", "call"):
        assert {name for name in ("run.json", "report.html") if Path(folder, name).exists()} == files


# Ways on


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


# The quote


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
