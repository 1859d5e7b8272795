import pytest
from hypothesis import given
from hypothesis import strategies as st
from learning_helpers import ALLOWED, choices, new_rule

from classical.grover import Choice, marked_probability, paper_schedule
from classical.learning.experience import Step, record
from classical.learning.rules import paper


@given(st.floats(0.01, 1), st.floats(-3, 3))
def test_the_kernels_equation_46_is_the_closed_form(share, goodness):
    assert paper.amplified_probability(share, goodness) == pytest.approx(
        marked_probability(share, paper_schedule(goodness)), abs=1e-12
    )


def paper_rule_with_successors(name, next_values, *, wins=False):
    """Action a leads from state 0 to state a + 1, and action 2 looks best."""
    rule = new_rule(name)
    for action in range(4):
        record(rule.model, Step(0, action, 0.0, action + 1, wins and action == 2, False))
    rule.values[0, 2], rule.best_values[1:] = 1, next_values
    return rule


@pytest.mark.parametrize(
    ("next_values", "wins", "printed", "repaired"),
    [
        ([10, 1, 8, 1], False, 0.8, 0.8),
        ([10, 1, 1, 1], False, 0.1, 0.3),
        ([-2, -5, -3, -5], False, 1.5, 1),
        ([10, 1, 0, 1], True, 0, 1),
    ],
    ids=["ordinary", "suppressing", "negative values", "winning move"],
)
def test_equation_47_as_printed_and_repaired(next_values, wins, printed, repaired, fits):
    for name, goodness in (("printed", printed), ("paper", repaired)):
        counts = choices(paper_rule_with_successors(name, next_values, wins=wins))
        assert fits(counts, Choice.of(4, 2).probabilities(paper_schedule(goodness)))
        assert not fits(counts, Choice.of(4, 2).probabilities(paper_schedule(goodness + 0.3)))


def test_the_repaired_rule_marks_all_ties(fits):
    rule = paper_rule_with_successors("paper", [1, 5, 5, 1])
    rule.values[0, 1] = 1
    assert fits(choices(rule), Choice.of(4, [1, 2]).probabilities(paper_schedule(1)))


def test_sarsa_uses_the_action_taken_and_bootstraps_only_through_truncation():
    rule = new_rule("paper", alpha=1)
    rule.values[1], rule.values[2], rule.best_values[2] = [8, 2, 0, 0], [6, 0, 0, 0], 6
    rule.update(ALLOWED, Step(0, 3, 1.0, 1, False, False))
    rule.update(ALLOWED, Step(1, 1, 1.0, 2, False, True))
    rule.update(ALLOWED, Step(3, 0, 1.0, 2, True, False))
    assert (rule.values[0, 3], rule.values[1, 1], rule.values[3, 0]) == (1 + 2 / 2, 1 + 6 / 2, 1)
