"""Which instance pays."""

import os
from pathlib import Path

import pytest
from hardware_runs import RUN, SWEEP, amplify
from ibm_server import (
    CANCELLED,
    FREE,
    PAID,
    PLANS,
    TOKEN,
)

import qagents

pytestmark = pytest.mark.usefixtures("quick")


def save_account(monkeypatch, **options):
    from qiskit_ibm_runtime import QiskitRuntimeService

    QiskitRuntimeService.save_account(token=TOKEN, url=os.environ["QISKIT_IBM_URL"], **options)
    monkeypatch.delenv("QISKIT_IBM_TOKEN")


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


@pytest.mark.parametrize(
    ("account", "used"), [({}, PAID), ({"token": "another"}, FREE), ({"name": "spare"}, FREE)]
)
def test_the_default_accounts_instance_goes_with_its_token(ibm, cli, monkeypatch, account, used):
    from qiskit_ibm_runtime import QiskitRuntimeService

    saved = {"token": TOKEN, "url": os.environ["QISKIT_IBM_URL"]}
    QiskitRuntimeService.save_account(**saved)
    QiskitRuntimeService.save_account(**saved | account, instance=PAID, overwrite=True)
    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    assert cli(RUN).status == 0
    assert [job.instance for job in ibm.jobs] == [used]


def test_a_fault_of_the_catalogue_is_not_called_a_rate_limit(ibm, cli, monkeypatch):
    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    faults = [(500, {})]
    ibm.before = lambda _, path: path == "/plan-1" and faults and faults.pop()
    finished = cli(RUN)
    assert (finished.status, faults) == (0, [])
    assert "limiting" not in finished.err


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
