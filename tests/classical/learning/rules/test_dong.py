import numpy as np
from learning_helpers import choices, new_rule


def test_dongs_rule_goes_from_no_iteration_to_one(fits):
    rule = new_rule("dong")
    rule.values[0, 1] = 1
    for progress in (0, 0.4, 1):
        rule.progress[0] = progress
        assert fits(choices(rule), (1 - progress) / 4 + progress * np.eye(4)[1])
