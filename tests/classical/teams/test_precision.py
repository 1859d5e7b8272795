"""A huge penalty gives the right answer or a refusal, never a wrong verdict."""

import numpy as np
import pytest

import qagents


def chsh_with_a_forbidden_action(penalty):
    reward = np.full((2, 2, 3, 3), -penalty)
    for x, y, a, b in np.ndindex(2, 2, 2, 2):
        reward[x, y, a, b] = (a ^ b) == (x & y)
    return qagents.TeamGame(None, reward)


@pytest.mark.parametrize("penalty", [1e3, 1e9])
def test_a_large_penalty_leaves_the_advantage(penalty):
    result = qagents.team(chsh_with_a_forbidden_action(penalty), backend="exact", seed=1)
    assert (result.verdict, result.quantum) == ("optimal", pytest.approx(np.cos(np.pi / 8) ** 2, abs=1e-6))


@pytest.mark.parametrize("penalty", [1e10, 1e15, 1e100])
def test_a_penalty_that_rounding_cannot_bear_is_refused(penalty):
    with pytest.raises(qagents.InputError, match="rounding"):
        qagents.team(chsh_with_a_forbidden_action(penalty), backend="exact", seed=1)
