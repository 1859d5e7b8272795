import numpy as np
import pytest
from learning_helpers import ALLOWED, new_rule

from classical.learning.experience import Step
from classical.learning.rules.auto.value_iteration import final_values


def test_the_final_values_solve_bellmans_equation_on_the_counts():
    rng, rule = np.random.default_rng(0), new_rule("auto")
    successors, rewards = rng.integers(5, size=(5, 4, 3)), rng.normal(size=(5, 4, 3))
    for (state, action, visit), successor in np.ndenumerate(successors):
        rule.update(ALLOWED, Step(state, action, rewards[state, action, visit], int(successor), False, False))
    values = final_values(rule, ALLOWED)
    assert values == pytest.approx((rewards + 0.5 * values.max(axis=1)[successors]).mean(axis=2), abs=1e-8)
