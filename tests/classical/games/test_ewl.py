"""The EWL protocol, against dense matrices."""

import itertools
from functools import reduce

import numpy as np
import pytest
from dense_games import (
    DEFECT,
    DILEMMA,
    angles,
    dense_state,
    entangler,
    payoffs,
    profile,
    random_game,
    seeds,
    unitary,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy import pi
from scipy.linalg import expm
from scipy.stats import unitary_group

from classical.games import (
    Strategy,
    as_game,
    as_mixture,
    outcome_probabilities,
)
from classical.games.ewl import entangler_weights, final_state


def test_the_reference_profile():
    shares = outcome_probabilities(0.7, profile("0.9,0.4", "2.1,1.2"))
    assert shares == pytest.approx([0.117499, 0.401585, 0.037615, 0.443302], abs=1e-6)
    assert shares @ DILEMMA.payoffs == pytest.approx([0.983871, 2.803722], abs=1e-6)


def test_both_playing_q_end_in_minus_cc():
    assert final_state(pi / 2, np.array([Strategy(0, pi / 2).coordinates] * 2)) == pytest.approx(
        [-1, 0, 0, 0]
    )


def test_the_printed_entangler_is_not_unitary_for_three_players():
    printed = expm(0.5j * reduce(np.kron, [DEFECT] * 3))
    assert not np.allclose(printed @ printed.conj().T, np.eye(8), atol=0.1)
    assert np.allclose(entangler(1, 3) @ entangler(1, 3).conj().T, np.eye(8))


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_c_and_d_play_the_classical_game_at_any_gamma(players):
    for index, play in enumerate(itertools.product("CD", repeat=players)):
        assert outcome_probabilities(1.1, profile(*play))[index] == pytest.approx(1)


@given(seeds, st.integers(2, 6), angles)
def test_any_unitaries_match_the_matrix_exponential(seed, players, gamma):
    rng = np.random.default_rng(seed)
    matrices, game = unitary_group.rvs(2, players, rng), random_game(rng, players)
    expected = np.abs(dense_state(gamma, matrices)) ** 2
    assert outcome_probabilities(gamma, profile(*matrices)) == pytest.approx(expected, abs=1e-12)
    assert payoffs(game, gamma, *matrices) == pytest.approx(expected @ game.payoffs, abs=1e-11)


@given(seeds, st.integers(2, 5), angles)
def test_the_final_state_keeps_its_phase(seed, players, gamma):
    rows = np.random.default_rng(seed).uniform(-pi, pi, (players, 3))
    state = final_state(gamma, np.array([Strategy(*row).coordinates for row in rows]))
    assert state == pytest.approx(dense_state(gamma, [unitary(*row) for row in rows]))


@given(seeds, st.integers(2, 3), angles)
def test_mixtures_average_their_pure_profiles(seed, players, gamma):
    rng = np.random.default_rng(seed)
    play = [{tuple(rng.uniform(0, pi, 3)): w for w in rng.dirichlet([1] * (k + 2))} for k in range(players)]
    expected = sum(
        np.prod([w for _, w in parts]) * np.abs(dense_state(gamma, [unitary(*row) for row, _ in parts])) ** 2
        for parts in itertools.product(*(mixture.items() for mixture in play))
    )
    assert outcome_probabilities(gamma, profile(*play)) == pytest.approx(expected)


@given(st.floats(0, pi / 2))
def test_payoffs_in_closed_form(gamma):
    assert payoffs(DILEMMA, gamma, "Q", "D")[0] == pytest.approx(5 * np.sin(gamma) ** 2, abs=1e-12)
    assert payoffs(DILEMMA, gamma, "D", "X") == pytest.approx(1 + 2 * np.sin(gamma) ** 2)
    assert payoffs(as_game("minority"), gamma, *["pi/2,3pi/8"] * 4) == pytest.approx((1 + np.sin(gamma)) / 8)


def test_eq_148_and_its_named_strategies():
    assert Strategy(0.9, 0.4).matrix == pytest.approx(unitary(0.9, 0.4))
    for name, matrix in {"C": np.eye(2), "D": DEFECT, "Q": np.diag([1j, -1j])}.items():
        assert as_mixture(name).strategies[0].matrix == pytest.approx(matrix)


@given(angles, st.integers(2, 5))
def test_the_entangler_is_the_matrix_exponential(gamma, players):
    identity, flip = entangler_weights(gamma, players)
    gate = identity * np.eye(2**players) + flip * reduce(np.kron, [DEFECT] * players)
    assert gate == pytest.approx(entangler(gamma, players))
