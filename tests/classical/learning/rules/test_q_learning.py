import math

from learning_helpers import ALLOWED, new_rule

from classical.learning.experience import Step


def test_the_automatic_rate_is_one_until_outcomes_differ():
    rule = new_rule("epsilon")
    for reward in (4.0, 4.0, 4.0, 0.0):
        assert rule.values[0, 0] in (0, 4)
        rule.update(ALLOWED, Step(0, 0, reward, 1, True, False))
    assert rule.values[0, 0] == 4 - 4 / math.sqrt(2)
