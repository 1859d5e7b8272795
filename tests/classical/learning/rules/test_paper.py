import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.grover import Choice, marked_probability, paper_schedule
from classical.learning import dispatch
from classical.learning.experience import Step
from classical.learning.rules import paper
from classical.learning.rules.auto.priority_queue import empty_queue, pop, push, queue_length
from classical.learning.selection import PROBABILITIES, Marking, Selections, probability_level
from classical.learning.settings import RuleSettings
from classical.pool import Pool

ALLOWED = np.ones((5, 4), bool)


def new_rule(name, **options):
    return dispatch.with_room(RuleSettings.of(name, 0.5, **options).new_state(5, 4), 100)


def choices(rule, allowed=ALLOWED, draws=8000):
    """How often the rule selects each action in state 0."""
    rng, selections = np.random.default_rng(0), Selections(4)
    pool = Pool(
        selections.keys, lambda wanted: {key: selections.exact(key, n, rng) for key, n in wanted.items()}
    )
    counts = np.zeros(4, int)
    for uniform in rng.random(draws):
        while (action := dispatch.select(rule, allowed, pool.draws, 0, uniform)) < 0:
            pool.refill({~action: 1})
        counts[action] += 1
    return counts


@given(st.floats(0, 1))
def test_rounding_to_levels_keeps_the_mean(probability):
    uniforms = (np.arange(2000) + 0.5) / 2000
    levels = [probability_level(Marking(0.0, 0, 1, 4), probability, uniform) for uniform in uniforms]
    assert PROBABILITIES[levels].mean() == pytest.approx(probability, abs=1e-4)
    assert max(levels) - min(levels) <= 1


@given(st.floats(0.01, 1), st.floats(-3, 3))
def test_the_kernels_equation_46_is_the_closed_form(share, goodness):
    assert paper.amplified(share, goodness) == pytest.approx(
        marked_probability(share, paper_schedule(goodness)), abs=1e-12
    )


def paper_rule_with_successors(name, next_values, *, wins=False):
    """Action a leads from state 0 to state a + 1, and action 2 looks best."""
    rule = new_rule(name)
    for action in range(4):
        paper.record(rule.model, Step(0, action, 0.0, action + 1, wins and action == 2, False))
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
    paper.update(rule, ALLOWED, Step(0, 3, 1.0, 1, False, False))
    paper.update(rule, ALLOWED, Step(1, 1, 1.0, 2, False, True))
    paper.update(rule, ALLOWED, Step(3, 0, 1.0, 2, True, False))
    assert (rule.values[0, 3], rule.values[1, 1], rule.values[3, 0]) == (1 + 2 / 2, 1 + 6 / 2, 1)


def test_the_automatic_rate_is_one_until_outcomes_differ():
    rule = new_rule("epsilon")
    for reward in (4.0, 4.0, 4.0, 0.0):
        assert rule.values[0, 0] in (0, 4)
        dispatch.update(rule, ALLOWED, Step(0, 0, reward, 1, True, False))
    assert rule.values[0, 0] == 4 - 4 / math.sqrt(2)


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
    rule.values[0], rule.table.history["visits"][0] = [1, 0, 0, -9], [100, 100, 1, 0]
    assert choices(rule, draws=20).tolist() == [0, 0, 0, 20]
    rule.table.history["visits"][0, 3] = 1
    assert choices(rule, draws=20).tolist() == [0, 0, 20, 0]


def test_dongs_rule_goes_from_no_iteration_to_one(fits):
    rule = new_rule("dong")
    rule.values[0, 1] = 1
    for progress in (0, 0.4, 1):
        rule.progress[0] = progress
        assert fits(choices(rule), (1 - progress) / 4 + progress * np.eye(4)[1])


@given(st.lists(st.tuples(st.integers(0, 9), st.floats(0, 1)) | st.none(), max_size=60))
def test_the_queue_agrees_with_a_dictionary(operations):
    queue, expected = empty_queue(10), {}
    for operation in [*operations, *[None] * 10]:
        if operation is not None:
            push(queue, *operation)
            expected[operation[0]] = max(operation[1], expected.get(operation[0], 0))
        elif expected:
            assert max(expected.values()) == expected.pop(pop(queue))
        assert queue_length(queue) == len(expected)
