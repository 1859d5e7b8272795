"""The opening of a learning report agrees with its returns."""

import numpy as np
import pytest

from classical.learning.rules import RULES
from qagents import learn
from qagents.learning import wording


@pytest.mark.parametrize(
    ("returns", "recent", "words"),
    [
        ([0, 2, 5, 7], 2, "rose from 1 in the first 2 episodes to 6"),
        ([7, 5, 2, 0], 1, "fell from 7 in the first episode to 0"),
        ([3, 9, 3], 1, "was 3 both in"),
        ([4], 1, "was 4."),
    ],
)
def test_the_trend_is_the_returns_own(returns, recent, words):
    assert words in wording.progress(np.array(returns, float), recent)


@pytest.mark.parametrize(
    ("late", "policy", "optimum", "said", "unsaid"),
    [
        (5, 5, 5, "which is the best possible", "differs"),
        (3, 5, 5, "differs through chance", "short"),
        (6, 5, 5, "above that by luck", "short"),
        (0, 0, 5, "5 short of the best", "luck"),
        (6, None, 5, "above that by luck", "policy"),
        (6, None, None, "not known", "luck"),
    ],
)
def test_the_policy_is_set_beside_the_optimum(late, policy, optimum, said, unsaid):
    text = wording.standing(late, policy, optimum)
    assert said in text
    assert unsaid not in text


def test_a_run_that_did_not_learn_says_so_and_an_evaluation_claims_no_learning():
    result = learn("maze", rule="epsilon", episodes=3, max_steps=50, seed=0)
    assert "short of the best possible" in result.introduction()[1]
    assert "Grover selection" not in result.terms()
    question, finding = learn("maze", load=result, evaluate=True, episodes=2, seed=0).introduction()
    assert "learnt nothing new" in question
    assert finding.startswith("The mean return was")


def test_every_rule_is_explained_and_called_classical_only_if_it_is():
    for name, entry in RULES.items():
        assert ("classical" in wording.RULES[name]) is not entry.uses_circuit
