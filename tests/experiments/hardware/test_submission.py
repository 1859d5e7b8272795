"""One submission is one job, whatever IBM answers."""

import math
import re
import shutil
from pathlib import Path

import pytest
from hardware_runs import RUN, amplify, charged
from ibm_server import (
    CANCELLED,
    COMPLETED,
    HANG_UP,
    RUNNING,
    TOO_LONG,
)

import qagents
from qcircuits.hardware.journal import Journal

pytestmark = pytest.mark.usefixtures("quick")


@pytest.mark.parametrize("status", [400, 401, 408, 409, 429, 500, 502, 503, 504, 524])
def test_an_error_after_a_job_was_made_leads_to_no_second_one(ibm, cli, status):
    ibm.answers, ibm.search_lag = [status] * 3, 4
    assert sum(cli(f"{RUN} --budget 3").json["counts"]) == 600
    assert len(ibm.jobs) == 1


def test_a_users_own_backend_submits_once_and_keeps_its_adapters(ibm):
    from qiskit_ibm_runtime import QiskitRuntimeService

    backend = QiskitRuntimeService().backend("ibm_guadalupe")
    adapters, ibm.answers = dict(backend._api_client._session.adapters), [502]
    amplify(qagents.IBM(backend, yes=True))
    assert (len(ibm.jobs), backend._api_client._session.adapters) == (1, adapters)


@pytest.mark.parametrize("status", [400, 401, 409, 429])
def test_a_refused_submission_that_the_search_hides_stays_within_the_budget(ibm, cli, status):
    ibm.answers, ibm.search_lag = [status], math.inf
    cli(RUN)
    jobs = cli("jobs resume run --yes").json["hardware"]["jobs"]
    assert [job["state"] for job in jobs] == ["unconfirmed", "done"]
    assert len({job.request["tags"][-1] for job in ibm.jobs}) == 2
    assert sum(job.request["cost"] for job in ibm.jobs) <= 60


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


def test_the_late_result_of_a_late_job_is_saved(ibm, cli):
    ibm.answers, ibm.search_lag, ibm.result_lag = [HANG_UP], math.inf, math.inf
    assert cli(RUN).status == 1
    ibm.result_lag = 0
    assert cli("jobs resume run --yes").status == 0
    ibm.jobs[0].search_lag = 0
    assert cli("jobs cancel run --json").json["jobs"][0]["state"] == "empty"
    ibm.jobs[0].result_lag = 0
    assert cli("jobs cancel run --json").json["jobs"][0]["state"] == "surplus"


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


@pytest.mark.parametrize("misses", [5, math.inf])
def test_a_submission_of_format_1_is_unsent_only_after_the_whole_search(ibm, cli, misses):
    def search(method, path):
        if (method, path) == ("GET", "/jobs") and not Path("old/jobs/0002/outcome.json").exists():
            waited.append(sum(ibm.pauses))

    waited, ibm.endings = [], [CANCELLED]
    cli(RUN)
    shutil.copytree(Path(__file__).parents[2] / "saved/hardware-1-interrupted", "old")
    ibm.jobs[0].request["tags"], ibm.jobs[0].search_lag = [Journal("old").jobs[1].tag], misses
    ibm.before = search
    ibm.pauses.clear()
    cli("jobs resume old")
    assert Journal("old").jobs[1].state == ("cancelled" if misses == 5 else "unsent")
    assert misses == 5 or waited[-1] >= 20
