import numpy as np
from learning_helpers import ALLOWED, choices, new_rule

import qagents


def test_dongs_rule_goes_from_no_iteration_to_one(fits):
    rule = new_rule("dong")
    rule.values[0, 1] = 1
    for progress in (0, 0.4, 1):
        rule.progress[0] = progress
        assert fits(choices(rule), (1 - progress) / 4 + progress * np.eye(4)[1])


def test_between_two_actions_it_goes_from_uniform_to_certain(fits):
    rule = new_rule("dong")
    rule.values[0, 1] = 1
    for progress in (0, 0.4, 1):
        rule.progress[0] = progress
        counts = choices(rule, ALLOWED & np.array([False, True, False, True]))
        assert fits(counts, [0, (1 + progress) / 2, 0, (1 - progress) / 2])


def test_it_learns_a_bandit_with_two_arms():
    learner, arms = qagents.Learner(1, 2, rule="dong", seed=0), []
    for _ in range(200):
        arms.append(learner.select(0))
        learner.update(0, arms[-1], arms[-1], 0, True)
    assert sum(arms) > 190
