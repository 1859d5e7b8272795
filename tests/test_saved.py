"""What users saved with a release opens whole, and continues, in every later one."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import qagents
from classical.control import Policy

SAVED = Path(__file__).with_name("saved")
SMALL_MAP = {"map": ["S...", ".##.", "...G"]}


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """Bring a saved folder into the working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda name: Path(shutil.copytree(SAVED / name, name))


def test_a_run_opens_whole():
    run = qagents.load_run(SAVED / "run-1")
    assert run.fields["counts"] == run.arrays["counts"].tolist() == [16, 17, 10, 447, 10]
    assert run.fields["settings"]["probability"] == 0.9
    assert run.fields["versions"]["qagents"] == "0.1.0"


@pytest.mark.parametrize("rule", ["softmax", "ucb", "printed", "greedy"])
def test_an_agent_plays_and_learns_on(rule):
    options = {"env_args": SMALL_MAP, "load": SAVED / f"agent-1-{rule}", "backend": "exact", "seed": 0}
    assert qagents.learn("maze", evaluate=True, episodes=1, **options).steps.tolist() == [5]
    further = qagents.learn("maze", episodes=20, **options)
    assert (further.settings["rule"], further.agent.episodes, further.policy_return) == (rule, 320, 96)


def test_a_policy_gives_the_controls_and_values_that_it_gave(cli):
    policy, states = Policy.load(SAVED / "policy-2"), [[-1.5], [0.4]]
    assert np.ravel(policy(states, 0.3)) == pytest.approx([4.7394512, -1.2643237])
    assert policy.value(states, 0.3) == pytest.approx([3.6348127, 0.3309803])
    assert cli("control scalar --seed 0 --json --load", SAVED / "policy-2").json["cost"] == pytest.approx(
        1.3632, rel=0.01
    )


@pytest.mark.parametrize(("name", "key"), [("finished", "counts"), ("learning", "steps")])
def test_a_hardware_run_is_finished_from_its_saved_shots(ibm, cli, copy, name, key):
    folder = copy(f"hardware-1-{name}")
    saved = qagents.load_run(folder).fields
    assert cli("jobs list --json", folder).status == 0
    for file in [*folder.glob("run.*"), *folder.glob("agent.*")]:
        file.unlink()
    resumed = cli("jobs resume --json", folder).json
    assert resumed[key] == saved[key] == qagents.load_run(folder).fields[key]
    assert resumed["hardware"]["qpu_seconds"] == saved["hardware"]["qpu_seconds"]
    assert not ibm.jobs


def test_an_interrupted_hardware_run_pays_only_for_what_it_lacks(ibm, cli, copy):
    resumed = cli("jobs resume --yes --json", copy("hardware-1-interrupted")).json
    assert list(resumed["methods"]) == ["approach1", "approach2"]
    paid = [job["id"] for job in resumed["hardware"]["jobs"] if job["id"] is not None]
    assert paid == ["job-1", *(job.id for job in ibm.jobs)]
    assert len(ibm.jobs) == 2  # The second method's draws, and more of them once they ran out.


def test_a_hardware_run_keeps_its_move_its_usage_and_its_unconfirmed_job(ibm, cli, copy):
    folder = copy("hardware-2-moved")
    saved = qagents.load_run(folder).fields
    for file in folder.glob("run.*"):
        file.unlink()
    resumed = cli("jobs resume --json", folder).json
    for name in ("approach1", "approach2"):
        assert resumed["methods"][name]["costs"] == saved["methods"][name]["costs"]
    assert resumed["hardware"]["jobs"] == saved["hardware"]["jobs"]
    assert [job["state"] for job in resumed["hardware"]["jobs"]] == ["done", "unconfirmed", "done"]
    backend = qagents.IBM.resume(folder)
    assert (backend.device, backend.budget, backend.reserved) == ("ibm_hanoi", 60, 38)
    assert backend.spent == pytest.approx(38 + 2 * 2.1792)
    assert not ibm.jobs


def test_a_python_call_on_hardware_is_repeated_from_its_saved_shots(ibm, copy):
    backend = qagents.IBM.resume(copy("hardware-1-python"))
    result = qagents.game("prisoners-dilemma", gamma=1, play=["Q", "D"], shots=300, seed=5, backend=backend)
    assert result.counts == {"CC": 0, "CD": 94, "DC": 206, "DD": 0}
    assert not ibm.jobs


def test_a_sweep_keeps_its_rows_and_takes_more_seeds(cli, copy):
    folder = copy("sweep-1")
    saved = qagents.load_run(folder / "out").fields["rows"]
    plan = folder / "sweep.toml"
    plan.write_text(plan.read_text().replace("seeds = 2", "seeds = 3"))
    resumed = cli("sweep --workers 1 --json", plan, "--out", folder / "out").json
    assert (resumed["tasks"], resumed["ran"]) == (6, 2)
    rows = {(row["shots"], row["seed"]): row for row in resumed["rows"]}
    for row in saved:
        assert row.items() <= rows[row["shots"], row["seed"]].items()


def test_a_submission_gets_the_marks_that_it_got(cli):
    assert cli("course grade --key spring --out grades.csv", SAVED / "submission-1").status == 0
    (row,) = csv.DictReader(Path("grades.csv").read_text("utf-8-sig").splitlines())
    answered = json.loads((SAVED / "submission-1" / "submission.json").read_text())["answers"]
    assert len(answered) == 43
    assert [name for name in [*answered, "8a"] if row[name] != "1"] == ["1e", "8a"]
