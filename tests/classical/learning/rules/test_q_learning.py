import math

from learning_helpers import ALLOWED, new_rule

from classical.learning.experience import Step


def test_the_automatic_rate_is_one_until_outcomes_differ():
    rule = new_rule("epsilon")
    for reward in (4.0, 4.0, 4.0, 0.0):
        assert rule.values[0, 0] in (0, 4)
        rule.update(ALLOWED, Step(0, 0, reward, 1, True, False))
    assert rule.values[0, 0] == 4 - 4 / math.sqrt(2)


def test_the_target_is_the_best_allowed_value_of_the_next_state():
    rule, allowed = new_rule("epsilon", alpha=0.25), ALLOWED.copy()
    rule.values[0, 0], rule.values[1], allowed[1, 0] = 2, [20, 8, 4, 0], False
    rule.update(allowed, Step(0, 0, 1.0, 1, False, False))
    assert rule.values[0, 0] == 2 + 0.25 * (1 + 0.5 * 8 - 2)
