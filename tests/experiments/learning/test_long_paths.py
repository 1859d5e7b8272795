import gymnasium
import numpy as np
import pytest
from learning_helpers import exact


def winding(rows, columns):
    """A corridor that turns at each side."""
    cells = np.full((rows, columns), ".")
    cells[1::2] = "#"
    cells[1::4, -1] = cells[3::4, 0] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return ["".join(row) for row in cells]


@pytest.mark.parametrize(
    "make", [lambda rows: "maze", lambda rows: gymnasium.make("qagents/Maze-v0", map=rows)]
)
def test_the_defaults_solve_a_way_longer_than_the_papers_step_limit(make):
    rows, way = winding(9, 2000), 5 * 1999 + 8
    env = make(rows)
    result = exact(env, env_args={"map": rows} if env == "maze" else None, episodes=8)
    assert result.returns[-1] == result.policy_return == result.optimal_return == 101 - way
    assert "Advice" not in str(result)


def test_the_defaults_solve_a_slippery_winding_maze():
    result = exact("maze", env_args={"map": winding(41, 50), "slip": 0.2}, episodes=40)
    assert result.policy_return == pytest.approx(result.optimal_return, rel=0.002)
    assert result.returns[-10:].mean() == pytest.approx(result.optimal_return, rel=0.05)


def test_the_default_discount_suits_a_long_way_in_any_task():
    corridor = gymnasium.make("FrozenLake-v1", desc=["S" + "F" * 3500 + "G"], is_slippery=False)
    result = exact(gymnasium.wrappers.TimeLimit(corridor.unwrapped, 20_000), episodes=30)
    assert result.policy_return == 1
    assert result.steps[-1] < 3600


def test_ordinary_tasks_keep_the_papers_discount_and_step_limit():
    for name, arguments in (("maze", {}), ("maze", {"slip": 0.2}), ("Taxi-v4", {}), ("Blackjack-v1", {})):
        settings = exact(name, env_args=arguments, episodes=1).settings
        assert settings["gamma"] == 0.99
        assert name != "maze" or settings["max_steps"] == 8000
    assert gymnasium.make("qagents/Maze-v0").spec.max_episode_steps == 8000
    assert exact(gymnasium.make("qagents/Maze-v0", max_episode_steps=9000), episodes=1).task.max_steps == 9000


def test_settings_that_hide_the_goal_get_advice():
    result = exact("maze", env_args={"map": winding(1, 601)}, episodes=1, gamma=0.99, max_steps=500)
    words = " ".join(str(result).split())
    assert "about 600 steps. Train a new agent with the default gamma. Leave the step limit" in words
