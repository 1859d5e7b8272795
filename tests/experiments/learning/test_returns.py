import gymnasium
import numpy as np
import pytest
from learning_helpers import exact

from qagents.benchmarks.suites._learning_tasks import decoy_chain, random_maze, random_task, river_swim


def test_the_papers_maze_as_printed_and_repaired():
    printed, repaired = (
        np.mean([exact("maze", rule=rule, episodes=2000, seed=seed).steps[-200:].mean() for seed in range(3)])
        for rule in ("printed", "paper")
    )
    assert 42 < repaired < 47
    assert printed > 60


@pytest.mark.parametrize(
    ("make", "max_steps", "episodes"),
    [
        (river_swim, 50, 300),
        (lambda: decoy_chain(25), 100, 300),
        (lambda: random_maze(20, 3, 0.2), 2000, 1000),
    ],
    ids=["RiverSwim", "decoy", "slippery maze"],
)
def test_auto_ends_near_the_optimum(make, max_steps, episodes):
    for seed in range(3):
        result = exact(make(), max_steps=max_steps, episodes=episodes, seed=seed)
        assert result.policy_return >= 0.95 * result.optimal_return


@pytest.mark.parametrize(("gamma", "attainable"), [(0.99, 0.8630), (0.995, 0.9132)])
def test_auto_ends_near_the_best_on_the_large_lake(gamma, attainable):
    """The policy that is optimal at γ = 0.99 gets 0.8630, because it hurries."""
    for seed in range(3):
        result = exact("FrozenLake8x8-v1", gamma=gamma, episodes=3000, seed=seed)
        assert 0.95 * attainable <= result.policy_return < result.optimal_return


def test_auto_does_not_depend_on_the_unit_of_reward():
    def steps(unit):
        env = gymnasium.wrappers.TransformReward(
            gymnasium.make("FrozenLake-v1"), lambda reward: unit * reward
        )
        return exact(env, episodes=200).steps.tolist()

    assert steps(2.0**-20) == steps(2.0**20)


def test_auto_is_not_thrown_by_a_shift_of_rewards():
    def regret(shift):
        results = [
            exact(random_task(30, 3, 0, shift=shift), max_steps=100, episodes=200, seed=seed)
            for seed in range(3)
        ]
        return np.mean([result.optimal_return - result.returns.mean() for result in results])

    assert max(regret(1000), regret(-1000)) < 2 * regret(0)
