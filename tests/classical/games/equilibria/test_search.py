"""The search for pure equilibria."""

import numpy as np
import pytest
from dense_games import (
    DILEMMA,
    payoffs,
    random_game,
    regret,
)
from numpy import pi

from classical.errors import InputError
from classical.games import (
    Game,
    as_game,
    find_equilibria,
)


def names(search):
    return sorted("".join(part.name or "?" for part in entry.strategies) for entry in search.equilibria)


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
