"""Lesson 9's answers, against the solver of `qagents team` and against exact sums."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

import qagents
from qagents.course.exercises import question, teams


def team(prior=None):
    return qagents.team(qagents.TeamGame(prior, teams.WINS.astype(float)), backend="exact", seed=0)


def test_the_lesson_s_three_chances_are_those_of_the_game():
    result = team()
    assert (result.classical, result.upper_bound, teams.WINS.mean()) == pytest.approx(
        (teams.CLASSICAL, teams.ENTANGLED, teams.GUESSING), abs=1e-5
    )


@pytest.mark.parametrize("variant", "abc")
def test_a_student_s_classical_limit_is_the_solver_s(variant):
    asked = question("9a", variant)
    log = np.array(asked.given["log"])
    assert team(log / log.sum()).classical * log.sum() == pytest.approx(asked.right)


@pytest.mark.parametrize("variant", "abc")
def test_a_student_s_p_value_is_the_exact_tail(variant):
    asked = question("9f", variant)
    won, rounds = asked.given.values()
    tail = Fraction(sum(comb(rounds, k) * 8**k for k in range(won, rounds + 1)), 9**rounds)
    assert asked.right == pytest.approx(float(tail))
