import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from learning_helpers import SMALL_MAP, exact

import qagents
from classical.learning.rules import RULES
from classical.learning.settings import RuleSettings

SAVED = Path(__file__).parents[2] / "saved"


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_agent_learns_on_exactly_like_the_one_in_memory(rule, tmp_path):
    first = exact("FrozenLake-v1", rule=rule, episodes=300)
    values = first.agent.memory.values.copy()
    first.agent.save(tmp_path)
    from_disk, from_memory = (
        exact("FrozenLake-v1", load=load, episodes=100) for load in (tmp_path, first.agent)
    )
    assert from_disk.steps.tolist() == from_memory.steps.tolist()
    assert from_disk.agent.episodes == 400
    assert np.array_equal(first.agent.memory.values, values)


@pytest.mark.parametrize("rule", ["auto", "paper", "dong", "epsilon"])
def test_agents_of_format_1_still_open(rule):
    agent = qagents.Agent.load(SAVED / f"agent-1-{rule}")
    assert exact("maze", env_args=SMALL_MAP, load=agent, evaluate=True, episodes=1).steps.tolist() == [5]
    assert exact("maze", env_args=SMALL_MAP, load=agent, episodes=20).policy_return == 96


def test_an_agent_of_format_2_still_opens():
    agent = qagents.Agent.load(SAVED / "agent-2-binned")
    assert [agent.act([0, 0, 0.1 * side, 0.9 * side]) for side in (-1, 1)] == [0, 1]
    assert exact("CartPole-v1", load=agent, episodes=2).agent.episodes == 102


@pytest.mark.parametrize(
    ("rule", "steps", "value"),
    [
        ("auto", 1155, 90.9306135),
        ("paper", 1235, 74.7594925),
        ("dong", 7102, 47.8967078),
        ("epsilon", 1266, 90.8866399),
    ],
)
def test_agents_of_format_2_learn_on_as_they_did_when_saved(rule, steps, value):
    slippery = {**SMALL_MAP, "slip": 0.1}
    result = exact("maze", env_args=slippery, load=SAVED / f"agent-2-{rule}", episodes=200, seed=1)
    assert (result.steps.sum(), result.agent.values[0].max()) == (steps, pytest.approx(value))


def test_nested_spaces_and_every_setting_of_format_2_are_read():
    agent = qagents.Agent.load(SAVED / "agent-2-nested")
    assert agent.settings == RuleSettings(rule="ucb", gamma=0.9, alpha=0.5, exploration=2, decay=30)
    assert agent.numbering.state({"cell": 2, "word": (0, "b")}) == 5


@pytest.mark.parametrize("name", ["auto", "paper", "dong", "epsilon", "binned", "nested"])
def test_saving_again_gives_the_same_names_and_contents(name, tmp_path):
    folders = SAVED / f"agent-2-{name}", tmp_path
    qagents.Agent.load(folders[0]).save(tmp_path)
    old, new = (json.loads((folder / "agent.json").read_text("utf-8")) for folder in folders)
    assert new == {**old, "format_version": 3}
    with np.load(folders[0] / "agent.npz") as old, np.load(tmp_path / "agent.npz") as new:
        np.testing.assert_equal({name: new[name] for name in new if ".change." not in name}, dict(old))


def test_agents_of_format_3_keep_their_evidence_of_change_and_a_users_policy():
    learner = qagents.Learner.load(SAVED / "agent-3-auto", backend="exact")
    assert learner.agent.act(0) == 0
    learner.update(0, 0, 0.0, 0, True)  # It was saved one step before its alarm.
    assert learner.agent.memory.model.pairs["visits"].sum() < 5
    played = exact("maze", env_args=SMALL_MAP, load=SAVED / "agent-3-users", evaluate=True, episodes=1)
    assert (played.settings["rule"], played.steps.tolist()) == ("Greedy", [5])


def test_an_agent_with_another_agents_arrays_is_refused(tmp_path):
    exact("FrozenLake-v1", episodes=5).agent.save(tmp_path)
    shutil.copy(SAVED / "agent-1-auto" / "agent.npz", tmp_path)
    with pytest.raises(qagents.InputError, match="damaged"):
        qagents.Agent.load(tmp_path)


def test_a_full_disk_leaves_no_part_of_a_run_and_still_shows_the_result(cli, monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    command = "learn maze --episodes 3 --backend exact --out run"
    with monkeypatch.context() as patch:
        patch.setattr("qagents.runs.result.save_record", no_room)
        run = cli(command)
    assert (run.status, Path("run").exists()) == (1, False)
    assert "No space left" in run.err
    assert "Mean return" in run.out
    assert cli(command).status == 0


def test_a_run_never_replaces_a_saved_agent(cli):
    exact("FrozenLake-v1", episodes=5).agent.save("mine")
    assert "already holds a saved agent" in cli("learn maze --out mine").err
    assert qagents.Agent.load("mine").episodes == 5
