import contextlib
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from classical.errors import InputError
from classical.tasks.maps import read_map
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


@given(
    newline=st.sampled_from(["\n", "\r\n"]),
    separator=st.sampled_from(["", " ", ",", ";", "\t"]),
    prefix=st.sampled_from(["", "\ufeff", "\n\n", "My first maze\n", "\ufeffLevel 2: the garden\n\n"]),
    indent=st.sampled_from(["", "  "]),
    lower=st.booleans(),
)
def test_a_map_reads_the_same_however_it_is_saved(
    tmp_path_factory, newline, separator, prefix, indent, lower
):
    text = prefix + "".join(f"{indent}{separator.join(row)} \n" for row in MAP) + "\n"
    path = tmp_path_factory.mktemp("map") / "map.txt"
    path.write_bytes((text.lower() if lower else text).replace("\n", newline).encode())
    assert ["".join(row) for row in read_map(path)] == MAP


def test_spaces_and_empty_spreadsheet_cells_are_free():
    drawn = ["#####", "#S  #", "# # #", "#  G#", "#####"]
    assert read_map(drawn)[2].tolist() == list("#.#.#")
    assert ["".join(row) for row in read_map(["S,,,#", ",#,,", ",,,G"])] == MAP
    assert ["".join(row) for row in read_map([",,,,", *(",".join(row) + "," for row in MAP)])] == MAP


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


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("S  \n # \n  G\n", ["S..", ".#.", "..G"]),
        ("    S\n   # \n  G  \n", ["..S", ".#.", "G.."]),
        ("S  #\n    \n#  G\n", ["S..#", "....", "#..G"]),
        ("S\t\t#\n\t\t\n#\t\tG\n", ["S.#", "...", "#.G"]),
        (",0,1,2\n0,S,.,#\n1,.,.,G\n", ["S.#", "..G"]),
        ("0,1,2\nS,,#\n,,G\n", ["S.#", "..G"]),
        ('Maze no. 1\n"S.#"\n"..G"\n', ["S.#", "..G"]),
    ],
)
def test_no_free_cell_is_lost(text, cells):
    assert ["".join(row) for row in read_map(text.splitlines())] == cells


def test_blanks_that_may_be_spacing_are_refused():
    with pytest.raises(InputError, match="free cells or spacing"):
        read_map(["S #", "   ", "# G"])


@given(st.text('SG#. ,\t\n"01', max_size=20))
def test_any_text_gives_a_map_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert {"S", "G"} <= set(read_map(text.splitlines()).ravel()) <= set("SG#.")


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
