"""The choice rule, against a table worked by hand."""

import numpy as np
import pytest
from choice_table import ACCEPTANCE, BY_HAND, seeds, tally
from hypothesis import given
from hypothesis import strategies as st

from classical.assignment.dissertation.choice import assignment_probabilities, draw_assignments, permutations


def test_the_choice_rule_matches_a_table_worked_by_hand(fits):
    assert assignment_probabilities(ACCEPTANCE, permutations(3)) == pytest.approx(BY_HAND)
    drawn = draw_assignments(ACCEPTANCE, 20_000, np.random.default_rng(0))
    assert fits(tally(drawn), BY_HAND)
    assert not fits(tally(drawn[:, ::-1]), BY_HAND)


def test_table_4_2_leaves_the_second_agent_no_share_of_a_taken_target():
    given_last = assignment_probabilities(ACCEPTANCE, np.array([[2, 0, 1], [2, 1, 0]]))
    assert given_last / given_last.sum() == pytest.approx([ACCEPTANCE[1, 0], 1 - ACCEPTANCE[1, 0]])


def test_the_choice_rule_signals():
    """What agent 0 privately sets changes what agent 1 sees, which no shared entangled state allows."""
    takes_first = permutations(3)[:, 1] == 0
    eager, shy = ACCEPTANCE.copy(), ACCEPTANCE.copy()
    eager[0, 0], shy[0, 0] = 1, 0
    seen = [assignment_probabilities(each, permutations(3))[takes_first].sum() for each in (eager, shy)]
    assert seen == pytest.approx([0, 0.3])


@given(seeds, st.integers(2, 6))
def test_the_choice_rule_is_a_distribution(seed, agents):
    acceptance = np.random.default_rng(seed).choice([0, 1, 0.2, 0.7], (agents, agents))
    assert assignment_probabilities(acceptance, permutations(agents)).sum() == pytest.approx(1)
