"""Angles, strategies and mixtures as users write them."""

import numpy as np
import pytest
from dense_games import (
    DILEMMA,
    angles,
    dense_state,
    profile,
    unitary,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy import pi

from classical.errors import InputError
from classical.games import (
    as_angle,
    as_mixture,
    as_profile,
    outcome_probabilities,
)


@pytest.mark.parametrize(
    "form",
    [
        "q",
        " Q ",
        "0,pi/2",
        "U(0, π/2)",
        (0, pi / 2),
        "[[1j, 0], [0, -1j]]",
        np.diag([1, -1]),
        {"Q": 1, "D": 0},
    ],
)
def test_ways_to_write_a_strategy(form):
    assert str(as_mixture(form)) == "Q"


@given(angles, angles, angles, st.floats(0.01, 0.99))
def test_a_mixtures_text_can_be_played_again(theta, phi, psi, weight):
    mixture = as_mixture({(theta, phi, psi): weight, "X": 1 - weight})
    again = as_mixture(mixture.text)
    assert outcome_probabilities(1, [again, again]) == pytest.approx(outcome_probabilities(1, [mixture] * 2))


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ([[1, 1], [0, 1]], "not unitary"),
        ("[[1,0],[0,2]]", "not unitary"),
        ([[np.nan, 0], [0, 1]], "not unitary"),
        (np.eye(3), "not a strategy"),
        ("Z", "not a strategy"),
        ("0.5", "not a strategy"),
        ("[[1,0],", "not a strategy"),
        (None, "not a strategy"),
        ("1,nan", "phi"),
        ("90,0", "radians"),
        ("C:0.5+D:0.2", "sum to 0.7"),
        ("C:0.5+D", "weight of D"),
        ({"C": -1, "D": 2}, "from 0 to 1"),
    ],
)
def test_bad_strategies_are_refused(form, message):
    with pytest.raises(InputError, match=message):
        as_mixture(form)


def test_angles_may_go_round_more_than_once():
    shares = outcome_probabilities(as_angle("gamma", "7pi/3"), profile("7,-20.3", "5pi,100.1"))
    state = dense_state(7 * pi / 3, [unitary(7, -20.3), unitary(5 * pi, 100.1)])
    assert shares == pytest.approx(np.abs(state) ** 2, abs=1e-12)
    for degrees in (15, "22.5", -45.0):
        with pytest.raises(InputError, match="looks like degrees"):
            as_angle("gamma", degrees)


def test_angles_and_profiles_are_checked():
    assert [as_angle("a", text) for text in ("-3*pi/8", "1e-1", "−1/4")] == [-3 * pi / 8, 0.1, -0.25]
    for bad in ("pi/0", "", "0,7", "1 2", np.inf, True):
        with pytest.raises(InputError, match="gamma"):
            as_angle("gamma", bad)
    with pytest.raises(InputError, match="has 2 players"):
        as_profile(["C"] * 3, DILEMMA)
