"""Vertex enumeration, against published games and a linear program for each pair of supports."""

import itertools

import numpy as np
import pytest
from dense_games import DILEMMA
from scipy.optimize import linprog

from classical.errors import InputError
from classical.games import as_game, as_strategies, mixed_equilibria
from classical.games.equilibria.mixed import extreme_equilibria


def extremes(a, b):
    scale = max(np.max(a), np.max(b), 1)
    x, y, holds = extreme_equilibria(np.divide(a, scale), np.divide(b, scale))
    return [(x[row], y[column]) for row, column in np.argwhere(holds)]


def test_the_degenerate_game_of_von_stengel():
    found = extremes([[3, 3], [2, 5], [0, 6]], [[3, 3], [2, 6], [3, 1]])
    expected = [[0, 1 / 3, 2 / 3, 1 / 3, 2 / 3], [1, 0, 0, 2 / 3, 1 / 3], [1, 0, 0, 1, 0]]
    assert np.allclose(sorted(np.concatenate(pair).round(9).tolist() for pair in found), expected)


def test_a_coordination_game_has_an_equilibrium_for_each_subset():
    assert len(extremes(np.eye(6), np.eye(6))) == 2**6 - 1


def furthest_mixture(payoffs, own, best, direction):
    """Among mixtures of `own` to which all of `best` are best responses. None if there are none."""
    gaps = np.concatenate([payoffs - payoffs[reply] for reply in best])
    bounds = [(0, int(index in own)) for index in range(3)]
    return linprog(-direction, gaps, np.zeros(len(gaps)), np.ones((1, 3)), [1], bounds).x


@pytest.mark.parametrize("seed", range(6))
def test_no_extreme_equilibrium_of_a_degenerate_game_is_missed(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 3, (2, 3, 3))
    found = extremes(a, b)
    for x, y in found:
        assert (x @ a @ y, x @ b @ y) == pytest.approx(((a @ y).max(), (x @ b).max()))
    supports = [each for size in (1, 2, 3) for each in itertools.combinations(range(3), size)]
    for rows, columns in itertools.product(supports, repeat=2):
        x = furthest_mixture(b.T, rows, columns, rng.normal(size=3))
        if x is not None and (y := furthest_mixture(a, columns, rows, rng.normal(size=3))) is not None:
            assert any(np.allclose(pair, (x, y)) for pair in found)


def test_equivalent_strategies_are_listed_once():
    found = mixed_equilibria(as_game("battle-of-the-sexes"), 0, as_strategies("C,D,Q"))
    assert np.allclose(
        sorted(each.payoffs.tolist() for each in found.equilibria), [[1.2, 1.2], [2, 3], [3, 2]]
    )
    assert [list(map(str, group)) for group in found.equivalent] == [["C", "Q"]]


def test_a_threshold_has_convex_sets_of_equilibria():
    found = mixed_equilibria(DILEMMA, np.arcsin(0.2**0.5), as_strategies("C,D,Q"))
    names = ["".join(map(str, each.strategies)) for each in found.equilibria]
    assert sorted(sorted(names[k] for k in each) for each in found.convex_sets) == [
        ["DD", "DQ"],
        ["DD", "QD"],
    ]
    assert all(each.continuum for each in found.equilibria)


@pytest.mark.parametrize(
    "written", ["C, U(pi/2,0.3) d", ["C", "pi/2,0.3", "D"], ["C", (np.pi / 2, 0.3), "D"]]
)
def test_a_set_of_strategies_as_people_write_it(written):
    assert list(map(str, as_strategies(written))) == ["C", "U(π/2, 0.3)", "D"]


def test_limits():
    with pytest.raises(InputError, match="two players"):
        mixed_equilibria(as_game("minority"), 1, as_strategies("C,D"))
    with pytest.raises(InputError, match="1 to 8"):
        mixed_equilibria(DILEMMA, 1, as_strategies(["C"] * 9))
