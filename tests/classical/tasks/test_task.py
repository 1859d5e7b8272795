import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from classical.errors import InputError
from classical.tasks.maze import MazeEnv
from classical.tasks.pursuit import PursuitEnv
from classical.tasks.task import open_task

MAP = ["S..#", ".#..", "...G"]


@pytest.mark.parametrize("name", ["qagents/Maze-v0", "qagents/Pursuit-v0"])
def test_built_in_tasks_pass_gymnasiums_own_check(name):
    env = gymnasium.make(name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped, skip_render_check=True)
    assert env.reset(seed=0)[0] in env.observation_space


def test_maze_moves_walls_edges_and_rewards():
    env = MazeEnv(MAP)
    assert env.reset(seed=0)[0] == 0
    path = [env.step(action)[:3] for action in (0, 1, 2, 1, 2, 2, 1)]
    assert path == [*[(cell, -1, False) for cell in (0, 1, 1, 2, 6, 10)], (11, 100, True)]


def test_slip_goes_each_other_way_equally(fits):
    env = MazeEnv([".....", "..S..", "....G"], slip=True)
    env.reset(seed=0)
    landings = [(env.reset(), env.step(1))[1][0] for _ in range(3000)]
    counts = [landings.count(cell) for cell in (2, 8, 12, 6)]
    assert fits(counts, [1 / 15, 0.8, 1 / 15, 1 / 15])
    assert not fits(counts, [0.05, 0.85, 0.05, 0.05])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["S.", ".G."], "line 2 has 3 cells, but line 1 has 2"),
        (["S.x", "..G"], "line 1: 'X' is no cell"),
        (["xxx.", "S..G"], "line 1: 'X' is no cell"),
        (["xy..", "S..G"], "line 1: 'X' is no cell"),
        (["...", "..G"], "no start"),
        (["S.."], "no goal"),
        (["S,#,", ",G,"], "free cells or padding"),
        ([], "no start"),
        (["S#G"], r"cut the start at \[0, 0\] off"),
    ],
)
def test_a_bad_map_names_its_fault(rows, message):
    with pytest.raises(InputError, match=message):
        MazeEnv(rows)


def test_in_a_race_a_chaser_beats_a_predator_that_stays():
    env = PursuitEnv()
    rows, columns = np.indices((19, 19)).reshape(2, -1) - 9
    chase = np.where(abs(rows) > abs(columns), np.where(rows < 0, 0, 2), np.where(columns < 0, 3, 1))
    uneven = env.race((chase, np.full(361, 4)), 2000, 1000, np.random.default_rng(0))
    assert uneven.first_wins > 1900
    assert 9 < uneven.steps.mean() < 12
    assert env.race((chase, chase), 100, 1000, np.random.default_rng(0)).ties == 100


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
