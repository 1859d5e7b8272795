"""`qagents.game`, through transpiling and shots, against the protocol written out in dense matrices."""

import itertools
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import unitary_group

import qagents
from classical.games import Game

NAMED = {"C": [[1, 0], [0, 1]], "D": [[0, 1], [-1, 0]], "Q": [[1j, 0], [0, -1j]], "X": [[0, 1j], [1j, 0]]}
ROW, COLUMN = [[6, 1], [8, 2]], [[5, 7], [0, 3]]


def draw_strategy(rng, form):
    """A strategy in one of the manual's forms, and its (weight, matrix) pairs."""
    if form == 0:
        name = str(rng.choice(list(NAMED)))
        return name, [(1, NAMED[name])]
    if form == 1:
        matrix = unitary_group.rvs(2, random_state=rng)
        return matrix, [(1, matrix)]
    if form == 2:
        first, second = map(str, rng.choice(list(NAMED), 2, replace=False))
        weight = rng.uniform(0.1, 0.9)
        return {first: weight, second: 1 - weight}, [(weight, NAMED[first]), (1 - weight, NAMED[second])]
    angles = rng.uniform(-np.pi, np.pi, form - 1)
    theta, phi, psi = [*angles, 0][:3]
    stay, flip = np.exp(1j * phi) * np.cos(theta / 2), np.exp(1j * psi) * np.sin(theta / 2)
    return tuple(angles), [(1, [[stay, flip], [-flip.conjugate(), stay.conjugate()]])]


def dense_probabilities(gamma, mixtures):
    players = len(mixtures)
    generator = (-1j if players % 2 else 1) * reduce(np.kron, [np.array(NAMED["D"])] * players)
    entangler, total = expm(0.5j * gamma * generator), 0
    for profile in itertools.product(*mixtures):
        weights, matrices = zip(*profile, strict=True)
        state = entangler.conj().T @ reduce(np.kron, matrices) @ entangler[:, 0]
        total = total + np.prod(weights) * abs(state) ** 2
    return total


def play_at_random(seed, players, **options):
    rng = np.random.default_rng([seed, players])
    gamma = [0, np.pi / 2, *rng.uniform(0.3, 1.4, 2)][seed % 4]
    # One named strategy is enough to hide the sign of γ, so some profiles have none.
    forms = rng.choice([1, 3, 4] if seed % 2 else 5, players)
    play, mixtures = zip(*(draw_strategy(rng, form) for form in forms), strict=True)
    table = rng.normal(size=(2**players, players))
    result = qagents.game(table, gamma=gamma, play=play, seed=seed, **options)
    expected = dense_probabilities(gamma, mixtures)
    assert list(result.exact.values()) == pytest.approx(expected, abs=1e-10)
    assert result.payoffs == pytest.approx(expected @ table)
    counts = np.array(list(result.counts.values()))
    assert [mean for mean, _ in result.sampled] == pytest.approx(counts @ table / options["shots"])
    return counts, gamma, mixtures


def pooled(counts, expected):
    """With the rare outcomes as one, as a chi-squared test needs."""
    is_rare = expected * counts.sum() < 5
    return [np.append(values[~is_rare], values[is_rare].sum()) for values in (counts, expected)]


@pytest.mark.parametrize("players", range(2, 8))
def test_shots_on_aer_follow_the_dense_protocol(players, fits):
    planted = []
    for seed in range(8):
        counts, gamma, mixtures = play_at_random(seed, players, shots=20_000)
        assert fits(*pooled(counts, dense_probabilities(gamma, mixtures)))
        wrong = dense_probabilities(-gamma, mixtures), dense_probabilities(gamma, mixtures[::-1])
        planted.append([fits(*pooled(counts, each)) for each in wrong])
    assert not np.all(planted, axis=0).any()


@pytest.mark.parametrize(
    ("backend", "players"), [("fake_kingston", 2), ("fake_kingston", 4), ("fake_manila", 3)]
)
def test_shots_on_a_device_model_stay_near_the_dense_protocol(backend, players):
    # In total variation. Manila reads up to one bit in ten wrongly.
    noise, planted = 0.25 if backend == "fake_manila" else 0.1, []
    for seed in range(1, 5):
        counts, gamma, mixtures = play_at_random(seed, players, shots=3000, backend=backend)
        assert abs(counts / 3000 - dense_probabilities(gamma, mixtures)).sum() / 2 < noise
        planted.append(abs(counts / 3000 - dense_probabilities(gamma, mixtures[::-1])).sum() / 2)
    assert max(planted) > noise


@pytest.mark.parametrize(
    "game",
    [
        (ROW, COLUMN),
        (np.array(ROW), np.array(COLUMN)),
        (ROW, np.array(COLUMN)),
        [np.array(ROW), np.array(COLUMN)],
        [[[6, 5], [1, 7]], [[8, 0], [2, 3]]],
        [[(6, 5), (1, 7)], [(8, 0), (2, 3)]],
        np.dstack([ROW, COLUMN]),
        {("C", "C"): (6, 5), ("C", "D"): (1, 7), ("D", "C"): (8, 0), ("D", "D"): (2, 3)},
    ],
)
def test_a_pair_of_matrices_and_a_table_of_outcomes_are_one_game(game):
    result = qagents.game(game, gamma=0, play=["C", "D"], backend="exact")
    assert result.game.payoffs.tolist() == [[6, 5], [1, 7], [8, 0], [2, 3]]
    assert result.payoffs.tolist() == [1, 7]


def test_numbers_that_could_be_two_games_are_never_read_in_silence():
    tuples = (((6, 1), (8, 2)), ((5, 7), (0, 3)))
    with pytest.raises(qagents.InputError, match=r"from_matrices\(\*payoffs\).*numpy.array\(payoffs\)"):
        qagents.game(tuples, gamma=0, play=["C", "D"])
    options = {"gamma": 0, "play": ["C", "D"], "backend": "exact"}
    assert qagents.game(Game.from_matrices(*tuples), **options).payoffs.tolist() == [1, 7]
    assert "CD = [8, 2]" in str(qagents.game(np.array(tuples), **options))
    with pytest.raises(qagents.InputError, match="must be 2×2"):
        qagents.game((np.eye(3), np.eye(3)), **options)
    with pytest.raises(qagents.InputError, match="from_matrices"):
        Game(np.array(ROW), np.array(COLUMN))


@pytest.mark.parametrize(
    "mode", ["--gamma 1 --play Q --play D", "--gamma 1 --equilibria", "--gamma 1 --landscape", "--sweep"]
)
def test_every_mode_says_how_it_read_the_file(cli, mode):
    Path("duel.toml").write_text("[payoffs]\nCC = [4, 1]\nCD = [0, 7]\nDC = [6, -2]\nDD = [1, 2]\n")
    printed = cli(f"game duel.toml {mode} --backend exact --json").json
    assert printed["read"] == ["duel.toml: 2 players, 2 moves each"]
