import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from classical.errors import InputError
from classical.tasks.maze import MazeEnv
from classical.tasks.task import open_task


@pytest.mark.parametrize("name", ["qagents/Maze-v0", "qagents/Pursuit-v0"])
def test_built_in_tasks_pass_gymnasiums_own_check(name):
    env = gymnasium.make(name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped, skip_render_check=True)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("Taxi-v4", fickle_passenger=True),
        lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: -reward),
        lambda: type("Changed", (MazeEnv,), {})(),
    ],
)
def test_tables_are_not_used_where_they_may_not_be_the_whole_environment(make):
    with open_task(make()) as task:
        assert task.tables is None


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"success_rate": 2}, "outcomes of a step are not probabilities"),
        ({"desc": ["FF", "HG"]}, "starting states are not probabilities"),
        ({"reward_schedule": (1, np.nan, 0)}, "not a finite number"),
    ],
)
def test_tables_that_are_no_task_are_refused(arguments, message):
    with pytest.raises(InputError, match=message), open_task("FrozenLake-v1", arguments):
        pass
