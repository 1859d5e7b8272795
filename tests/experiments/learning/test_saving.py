import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
from learning_helpers import SMALL_MAP, exact

import qagents

SAVED = Path(__file__).parents[2] / "saved"


@pytest.mark.parametrize("rule", ["auto", "paper", "ucb"])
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
