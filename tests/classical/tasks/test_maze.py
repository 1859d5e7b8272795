import pytest

from classical.errors import InputError
from classical.tasks.maze import MazeEnv

MAP = ["S..#", ".#..", "...G"]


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
