import math

import numpy as np
import pytest
from learning_helpers import ALLOWED, choices, new_rule


@pytest.mark.parametrize(
    ("name", "exploration", "expected"),
    [
        ("epsilon", 0.3, [0.1, 0, 0.45, 0.45]),
        ("softmax", 2.0, np.array([1, 0, math.e, math.e]) / (1 + 2 * math.e)),
    ],
)
def test_baselines_follow_their_definitions_under_a_mask(name, exploration, expected, fits):
    rule, allowed = new_rule(name, exploration=exploration), ALLOWED.copy()
    rule.values[0], allowed[0, 1] = [0, 9, 2, 2], False
    assert fits(choices(rule, allowed), expected)


def test_ucb_tries_everything_and_then_adds_its_bonus():
    rule = new_rule("ucb", exploration=1.0)
    rule.values[0], rule.learning.history["visits"][0] = [1, 0, 0, -9], [100, 100, 1, 0]
    assert choices(rule, draws=20).tolist() == [0, 0, 0, 20]
    rule.learning.history["visits"][0, 3] = 1
    assert choices(rule, draws=20).tolist() == [0, 0, 20, 0]
