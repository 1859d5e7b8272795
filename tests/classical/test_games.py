import itertools
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import pi
from scipy.linalg import expm
from scipy.stats import binom, unitary_group

from classical.errors import InputError
from classical.games import (
    Game,
    Strategy,
    as_angle,
    as_game,
    as_mixture,
    as_profile,
    best_responses,
    equilibrium_intervals,
    find_equilibria,
    named_regimes,
    outcome_probabilities,
)
from classical.games.coordination import COORDINATION_GAMES
from classical.games.decision import decision_state
from classical.games.ewl import final_state
from classical.statistics import counted_estimates

DEFECT = np.array([[0, 1], [-1, 0]])
DILEMMA = as_game("prisoners-dilemma")
seeds = st.integers(0, 2**32)
angles = st.floats(-pi, pi)


def unitary(theta, phi, psi=0.0):
    stay, flip = np.exp(1j * phi) * np.cos(theta / 2), np.exp(1j * psi) * np.sin(theta / 2)
    return np.array([[stay, flip], [-np.conj(flip), np.conj(stay)]])


def entangler(gamma, players):
    return expm(0.5j * gamma * (-1j if players % 2 else 1) * reduce(np.kron, [DEFECT] * players))


def dense_state(gamma, matrices):
    gate = entangler(gamma, len(matrices))
    return (gate.conj().T @ reduce(np.kron, matrices) @ gate)[:, 0]


def profile(*play):
    return [as_mixture(strategy) for strategy in play]


def payoffs(game, gamma, *play):
    return outcome_probabilities(gamma, profile(*play)) @ game.payoffs


def regret(game, gamma, play, strategies="ewl"):
    return max(reply.regret for reply in best_responses(game, gamma, profile(*play), strategies))


def names(search):
    return sorted("".join(part.name or "?" for part in entry.strategies) for entry in search.equilibria)


def random_game(rng, players):
    return Game.from_array(rng.normal(size=(2,) * players + (players,)))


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


@given(st.floats(0, pi / 2))
def test_payoffs_in_closed_form(gamma):
    assert payoffs(DILEMMA, gamma, "Q", "D")[0] == pytest.approx(5 * np.sin(gamma) ** 2, abs=1e-12)
    assert payoffs(DILEMMA, gamma, "D", "X") == pytest.approx(1 + 2 * np.sin(gamma) ** 2)
    assert payoffs(as_game("minority"), gamma, *["pi/2,3pi/8"] * 4) == pytest.approx((1 + np.sin(gamma)) / 8)


@pytest.mark.parametrize(
    ("strategies", "expected"),
    [
        ("ewl", {"DD": (0, 1 / 5), "DQ": (1 / 5, 2 / 5), "QD": (1 / 5, 2 / 5), "QQ": (2 / 5, 1)}),
        ("su2", {"DX": (0, 1 / 3)}),
    ],
)
def test_the_thresholds_of_the_prisoners_dilemma(strategies, expected):
    found = {"".join(map(str, play)): intervals for play, intervals in named_regimes(DILEMMA, strategies)}
    assert list(found) == list(expected)
    for name, squares in expected.items():
        assert found[name] == [pytest.approx(np.arcsin(np.sqrt(squares)).tolist(), abs=1e-11, rel=0)]


def test_intervals_may_be_empty_or_a_single_point():
    assert equilibrium_intervals(DILEMMA, profile("C", "C")) == []
    assert equilibrium_intervals(DILEMMA, profile("D", "D"), "su2") == [(0, 0)]


@pytest.mark.parametrize(
    ("gamma", "strategies", "expected"),
    [
        (0, "ewl", ["DD"]),
        (0, "su2", ["DD"]),
        (0.3, "ewl", ["DD"]),
        (0.55, "ewl", ["DQ", "QD"]),
        (0.9, "ewl", ["QQ"]),
        (1.5708, "ewl", ["QQ"]),
        (0.55, "su2", ["DX"]),
        (0.7, "su2", []),
        (pi / 2, "su2", []),
    ],
)
def test_the_search_lists_each_equilibrium_once(gamma, strategies, expected):
    search = find_equilibria(DILEMMA, gamma, strategies)
    assert names(search) == expected
    assert all(entry.regret == 0 for entry in search.equilibria)
    assert search.closest is None if expected else search.closest.regret > 0.1


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_search_does_not_depend_on_units(scale):
    assert names(find_equilibria(Game.from_array(DILEMMA.payoffs * [scale, 1] + [0, 1e6]), 0.55)) == [
        "DQ",
        "QD",
    ]


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("chicken", [(1, 4), (2, 2), (4, 1)]),
        ("stag-hunt", [(2, 2), (8 / 3, 8 / 3), (4, 4)]),
        ("battle-of-the-sexes", [(1.2, 1.2), (2, 3), (3, 2)]),
        ({"CC": [1, -1], "CD": [-1, 1], "DC": [-1, 1], "DD": [1, -1]}, [(0, 0)]),
    ],
)
def test_without_entanglement_the_search_finds_every_classical_equilibrium(game, expected):
    found = sorted(tuple(entry.payoffs) for entry in find_equilibria(as_game(game), 0).equilibria)
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-9)


def test_the_search_finds_the_minority_games_quantum_equilibrium():
    found = find_equilibria(as_game("minority"), pi / 2).equilibria
    assert any(np.allclose(entry.payoffs, 1 / 4) and entry.continuum for entry in found)


@pytest.mark.parametrize("seed", range(6))
def test_equilibria_of_random_games_hold_when_played(seed):
    rng = np.random.default_rng(seed)
    game, gamma, strategies = random_game(rng, 2 + seed % 2), rng.uniform(0, 0.5), ("ewl", "su2")[seed // 4]
    search = find_equilibria(game, gamma, strategies)
    for entry in search.equilibria or [search.closest]:
        play = [strategy.text for strategy in entry.strategies]
        assert regret(game, gamma, play, strategies) == pytest.approx(entry.regret, abs=1e-9)
        assert payoffs(game, gamma, *play) == pytest.approx(entry.payoffs)
        assert (entry.regret < 1e-9) == bool(search.equilibria)


def test_the_search_handles_ten_players_and_refuses_more():
    assert "Q" * 10 in names(find_equilibria(as_game("prisoners-dilemma", 10), pi / 2, starts=5))
    with pytest.raises(InputError, match="limited to 10 players"):
        find_equilibria(as_game("minority", 11), 0)


@given(angles, angles)
def test_the_decision_state_has_the_signs_of_the_matrix_exponential(gamma, theta):
    expected = entangler(gamma, 2) @ np.kron(DEFECT, unitary(theta, 0))[:, 0]
    assert decision_state(gamma, theta) == pytest.approx(expected)


def test_full_belief_gives_c_half_of_the_time():
    assert np.abs(decision_state(pi / 2, pi)) ** 2 == pytest.approx([0.5, 0, 0, 0.5])


@pytest.mark.parametrize(
    ("name", "classical", "quantum"),
    [("different-targets", Fraction(3, 4), np.cos(pi / 8) ** 2), ("rendezvous", Fraction(5, 9), 7 / 12)],
)
def test_values_without_communication(name, classical, quantum):
    game = COORDINATION_GAMES[name]
    assert game.best_classical().value == classical
    assert (game.probabilities() * game.winning).sum(axis=1).mean() == pytest.approx(quantum)


@pytest.mark.parametrize("chance", [0.0005, 0.003, 0.02, 0.5])
def test_intervals_cover_even_rare_outcomes(chance):
    wins = np.arange(1001)
    means, margins = counted_estimates(np.stack([wins, 1000 - wins], axis=1), [1e9 + 1, 1e9])
    coverage = binom.pmf(wins, 1000, chance)[np.abs(means - 1e9 - chance) <= margins].sum()
    assert 0.935 < coverage < (0.96 if chance == 0.5 else 1)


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


def test_every_form_of_a_table_gives_the_same_game(tmp_path):
    table = [[1, 2], [3, 4], [5, 6], [7, 8]]
    path = tmp_path / "mine.toml"
    path.write_bytes(
        b'\xef\xbb\xbf[payoffs]\r\ndd = [7, 8]\r\n"C,D" = [3, 4.0]\r\nDC = [5, 6]\r\nCC = [1, 2]\r\n'
    )
    for form in (
        table,
        np.reshape(table, (2, 2, 2)),
        path,
        Game.from_matrices([[1, 3], [5, 7]], [[2, 4], [6, 8]]),
    ):
        assert as_game(form).payoffs.tolist() == table


def test_built_in_games_grow_to_more_players():
    assert as_game("prisoners-dilemma", 3).payoffs[0b001].tolist() == [3, 3, 10]
    assert as_game("minority", 5).payoffs[0b00011].tolist() == [0, 0, 0, 1, 1]
    assert not as_game("minority").payoffs[0b0011].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[payoffs]\nCC=[1,1]\nCD=[1,1]\nDD=[1,1]", "missing the outcome DC"),
        ("[payoffs]\nCC=[1,1,1]", "needs 2 payoffs"),
        ("[payoffs]\nCC=[1,1]\nCCD=[1,1,1]", "CCD has 3 players"),
        ("[payoffs]\nCC=[1,1]\ncc=[1,1]", "twice"),
        ("[payoffs]\nCQC=[1,1,1]", "'CQC'"),
        ("[payoffs]\nCC=[1,true]", r"payoffs.CC\[1\] = True"),
        ("[payoffs]\nCC=[1,nan]", r"payoffs.CC\[1\] = nan"),
        ("[payoffs]", "empty"),
        ("[payofs]", "Did you mean payoffs"),
        ("players=3\n[payoffs]\nCC=[1,1]\nCD=[1,1]\nDC=[1,1]\nDD=[1,1]", "says players = 3"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"mine\.toml.*{message}"):
        as_game(tmp_path / "mine.toml")


@pytest.mark.parametrize("table", [np.ones((2, 2)), np.ones((2, 2, 3)), np.ones((3, 2)), [5]])
def test_bad_arrays_are_refused(table):
    with pytest.raises(InputError, match="shape"):
        as_game(table)
