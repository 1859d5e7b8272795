"""The decision model, against the matrix exponential."""

import numpy as np
import pytest
from dense_games import (
    DEFECT,
    angles,
    entangler,
    unitary,
)
from hypothesis import given
from numpy import pi

from classical.games.decision import decision_state


@given(angles, angles)
def test_the_decision_state_has_the_signs_of_the_matrix_exponential(gamma, theta):
    expected = entangler(gamma, 2) @ np.kron(DEFECT, unitary(theta, 0))[:, 0]
    assert decision_state(gamma, theta) == pytest.approx(expected)


def test_full_belief_gives_c_half_of_the_time():
    assert np.abs(decision_state(pi / 2, pi)) ** 2 == pytest.approx([0.5, 0, 0, 0.5])


@given(angles, angles)
def test_eq_161_holds_whatever_the_other_is_imagined_to_play(gamma, theta):
    assert (np.abs(decision_state(gamma, theta)[:2]) ** 2).sum() == pytest.approx(np.sin(gamma / 2) ** 2)
