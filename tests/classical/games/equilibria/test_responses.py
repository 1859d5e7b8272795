"""Best responses and regrets, against dense matrices."""

from functools import reduce

import numpy as np
import pytest
from dense_games import (
    DILEMMA,
    entangler,
    payoffs,
    profile,
    random_game,
    regret,
    seeds,
    unitary,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy import pi

from classical.games import (
    best_responses,
)


@pytest.mark.parametrize("strategies", ["ewl", "su2"])
@given(seeds, st.integers(2, 4), st.floats(0, pi / 2))
def test_a_best_response_is_earned_and_never_beaten(strategies, seed, players, gamma):
    rng = np.random.default_rng(seed)
    game, player = random_game(rng, players), rng.integers(players)
    rows, gate = rng.uniform(0, [pi, pi / 2, 0], (players, 3)), entangler(gamma, players)
    reply = best_responses(game, gamma, profile(*rows), strategies)[player]
    rivals = rng.uniform(0, [pi, pi / 2, 0] if strategies == "ewl" else [pi, 2 * pi, 2 * pi], (60, 3))
    rivals[:20, 1] = rng.choice([0, pi / 2], 20)

    def earned(own):
        matrices = [unitary(*(own if k == player else row)) for k, row in enumerate(rows)]
        return np.abs(gate.conj().T @ reduce(np.kron, matrices) @ gate[:, 0]) ** 2 @ game.payoffs[:, player]

    assert reply.payoff == pytest.approx(earned(reply.strategy))
    assert reply.regret == pytest.approx(reply.payoff - earned(rows[player]), abs=1e-10)
    assert max(map(earned, rivals)) <= reply.payoff + 1e-10
    if strategies == "ewl":
        assert min(reply.strategy.coordinates) > -1e-12
        assert reply.strategy.psi == 0


def test_q_is_an_equilibrium_only_in_the_two_parameter_family():
    assert regret(DILEMMA, pi / 2, "QQ") == 0
    reply = best_responses(DILEMMA, pi / 2, profile("Q", "Q"), "su2")[0]
    assert (reply.strategy.name, reply.regret) == ("X", pytest.approx(2))
    assert payoffs(DILEMMA, pi / 2, "X", "Q") == pytest.approx([5, 0])


def test_uniform_paulis_are_a_mixed_equilibrium():
    play = ["C+D+Q+X"] * 2
    assert payoffs(DILEMMA, pi / 2, *play) == pytest.approx([2.25, 2.25])
    assert regret(DILEMMA, pi / 2, play, "su2") == 0
    assert regret(DILEMMA, pi / 2, ["C+Q", "C+Q"], "su2") == pytest.approx((5 + 0) / 2 - (3 + 1) / 2)
