import numpy as np
import pytest
from learning_helpers import exact

import qagents
from classical.learning.settings import RuleSettings
from qagents.benchmarks.suites.change import Bandit


@pytest.mark.parametrize(
    "bandit",
    [
        Bandit((0.9, 0.2), 2000, (1000,)),
        Bandit((0, 10, 20), 2000, (1000,), noise=5),
        Bandit((0.2, 0.8), 2000, (1000,), ends=False),
    ],
    ids=str,
)
def test_auto_follows_a_reversal_better_than_ucb(bandit):
    auto, ucb = (bandit.regret(RuleSettings.of(rule), range(8)) for rule in ("auto", "ucb"))
    assert auto < ucb


@pytest.mark.parametrize("draw", ["normal", "standard_cauchy", "exponential"])
def test_false_alarms_are_rare_whatever_the_noise(draw):
    alarmed = 0
    for rewards in getattr(np.random.default_rng(0), draw)(size=(20, 2000)).tolist():
        learner = qagents.Learner(1, 1, backend="exact")
        for reward in rewards:
            learner.update(0, 0, reward, 0, True)
        alarmed += learner.agent.memory.model.pairs["visits"].sum() < 2000
    assert alarmed <= 2


def test_a_way_that_closes_is_soon_given_up():
    before = exact("maze", env_args={"map": ["S..G", ".##.", "...."]}, episodes=2000)
    after = exact("maze", env_args={"map": ["S.#G", ".##.", "...."]}, load=before, episodes=5)
    assert after.steps[0] < 100
    assert (after.steps[-1], after.policy_return) == (7, after.optimal_return)
