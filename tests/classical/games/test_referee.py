"""Channels and the XX entangler, against dense density matrices."""

import numpy as np
import pytest
from dense_games import DILEMMA, dense_probabilities, random_game
from qiskit.quantum_info import Statevector

from classical.errors import InputError
from classical.games import as_profile, best_responses, find_equilibria, named_regimes, outcome_probabilities
from qcircuits.games import bound_ewl

CHANNELS = [
    {},
    {"dephasing": 0.13},
    {"depolarizing": 0.31},
    {"damping": 0.42},
    {"depolarizing": 1},
    {"dephasing": 0.2, "depolarizing": 0.1, "damping": 0.3},
]
every_referee = pytest.mark.parametrize(
    ("channel", "entangler"), [(channel, name) for channel in CHANNELS for name in ("yy", "xx")]
)


@every_referee
def test_the_closed_form_and_the_circuit_match_density_matrices(channel, entangler):
    rng = np.random.default_rng(1)
    for players in range(2, 6 if len(channel) < 2 else 4):
        game = random_game(rng, players).with_referee(channel, entangler)
        gamma, angles = rng.uniform(0, np.pi / 2), rng.uniform(-3, 3, (players, 3))
        truth = dense_probabilities(gamma, angles, channel, entangler)
        assert outcome_probabilities(gamma, as_profile(angles, game), game.referee) == pytest.approx(truth)
        circuit = bound_ewl(gamma, angles, game.referee).remove_final_measurements(inplace=False)
        assert Statevector(circuit).probabilities(range(players)[::-1]) == pytest.approx(truth)


@every_referee
def test_a_best_response_earns_what_it_says_and_nothing_beats_it(channel, entangler):
    rng = np.random.default_rng(2)
    game, angles = random_game(rng, 3).with_referee(channel, entangler), rng.uniform(-3, 3, (3, 3))

    def earned(switch):
        shares = dense_probabilities(1.1, [angles[0], switch, angles[2]], channel, entangler)
        return shares @ game.payoffs[:, 1]

    reply = best_responses(game, 1.1, as_profile(angles, game), "su2")[1]
    assert earned(reply.strategy) == pytest.approx(reply.payoff)
    assert reply.regret == pytest.approx(reply.payoff - earned(angles[1]), abs=1e-12)
    nearby = reply.strategy + rng.normal(size=(12, 3)) * np.repeat([0.02, 2], 6)[:, None]
    assert max(map(earned, nearby)) <= reply.payoff + 1e-12


@pytest.mark.parametrize("p", [0.02, 0.1])
def test_dephasing_moves_the_dilemmas_thresholds(p):
    """An odd number of Z's, with probability q, turns one player's C into Q."""
    q = 2 * p * (1 - p)
    game = DILEMMA.with_referee({"dephasing": p})
    found = {"".join(map(str, regime.profile)): regime.intervals for regime in named_regimes(game)}
    named = {"D": (np.pi, 0), "Q": (0, np.pi / 2)}

    def payoff(gamma, play):
        return (
            dense_probabilities(gamma, [named[each] for each in play], {"dephasing": p}) @ game.payoffs[:, 0]
        )

    low, high = found["DD"][0][1], found["QQ"][0][0]
    assert payoff(low, "DD") == pytest.approx(payoff(low, "QD"))
    assert payoff(high, "QQ") == pytest.approx(payoff(high, "DQ"))
    assert np.sin(high) ** 2 > 0.4 + q / 4
    [equilibrium] = find_equilibria(game, np.pi / 2).equilibria
    assert equilibrium.payoffs == pytest.approx([3 - 2 * q] * 2)


def test_xx_holds_the_classical_game_and_takes_matrices_literally():
    game = DILEMMA.with_referee(entangler="xx")
    for defect in ("D", "X", [[0, 1], [1, 0]]):
        profile = as_profile(["C", defect], game)
        assert str(profile[1]) == "D"
        assert outcome_probabilities(1.2, profile, game.referee).tolist() == [0, 1, 0, 0]
    assert str(as_profile(["C", [[0, 1], [-1, 0]]], game)[1]) == "Y"
    assert str(best_responses(game, np.pi / 2, as_profile(["Q", "Q"], game), "su2")[0].strategy) == "Y"


@pytest.mark.parametrize(
    ("channel", "message"),
    [({"dephase": 0.1}, "dephasing"), ({"damping": 1.5}, "damping"), (0.1, "each kind")],
)
def test_a_wrong_channel_is_refused(channel, message):
    with pytest.raises(InputError, match=message):
        DILEMMA.with_referee(channel)
