import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.tasks.backward_induction import optimal_return, policy_return
from classical.tasks.maze import MazeEnv
from classical.tasks.tables import make_tables
from classical.tasks.task import open_task


def backward_induction(chance, successor, reward, ends, start, mask, steps):
    values = np.zeros(len(start))
    for _ in range(steps):
        values = np.where(mask, (chance * (reward + ~ends * values[successor])).sum(-1), -np.inf).max(1)
    return start @ values


@given(
    seed=st.integers(0, 10**6),
    branches=st.integers(1, 3),
    ending=st.sampled_from([0, 0.05, 0.3]),
    steps=st.sampled_from([1, 2, 7, 60, 900]),
)
def test_returns_are_those_of_plain_backward_induction(seed, branches, ending, steps):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 12), 3, branches
    chance, start = rng.dirichlet(np.ones(branches), shape[:2]), rng.dirichlet(np.ones(shape[0]))
    ends, mask = rng.random(shape) < ending, rng.random(shape[:2]) < 0.7
    reward = rng.integers(-2, 3, shape) * np.where(ends, 40.0, 1.0)
    policy = rng.integers(3, size=shape[0])
    chosen = np.eye(3, dtype=bool)[policy]
    task = chance, rng.integers(shape[0], size=shape), reward, ends, start
    tables = make_tables(*task, mask=mask | chosen)
    best, own = (backward_induction(*task, allowed, steps) for allowed in (mask | chosen, chosen))
    assert optimal_return(tables, steps) == pytest.approx(best, rel=1e-8, abs=1e-7)
    assert policy_return(tables, policy, steps) == pytest.approx(own, rel=1e-8, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "max_steps", "optimum"),
    [
        ("maze", None, 59),
        ("maze", 41, -41),
        ("pursuit", None, 92.165),
        ("FrozenLake-v1", 20, 0.19913),
        ("FrozenLake-v1", 10**9, 14 / 17),
        ("CliffWalking-v1", None, -13),
        ("Taxi-v4", 10**9, 7.93),
    ],
)
def test_optimal_returns(name, max_steps, optimum):
    with open_task(name, max_steps=max_steps) as task:
        assert optimal_return(task.tables, task.max_steps) == pytest.approx(optimum, rel=1e-4)


def test_a_late_change_of_the_best_action_is_found():
    stay_or_leave = make_tables(1.0, 0, [[[1.0], [5000.0]]], [[[False], [True]]], [1])
    assert optimal_return(stay_or_leave, 10**9) == 10**9 - 1 + 5000
    trapped_or_out = make_tables(
        1.0, [[[1], [0]], [[1], [1]]], [[[0], [5000]], [[1], [1]]], [[[0], [1]], [[0], [0]]], [1, 0]
    )
    assert [optimal_return(trapped_or_out, steps) for steps in (4000, 10**9)] == [5000, 10**9 - 1]


def test_the_work_on_a_long_way_grows_with_its_length_only():
    corridor = MazeEnv(["S" + "." * 99_999 + "G"]).tables
    assert optimal_return(corridor, 10**9, max_work=1e7) == 101 - 100_000


def test_too_much_work_gives_no_figure():
    with open_task(gymnasium.make("qagents/Pursuit-v0")) as task:
        assert optimal_return(task.tables, 1000, max_work=1e6) is None
