"""The quantum value from below and above, against closed forms and dense matrices."""

import functools

import numpy as np
import pytest

from classical.teams import bound, examples
from classical.teams.game import TeamGame
from classical.teams.solution import solve

TSIRELSON = np.cos(np.pi / 8) ** 2


@pytest.mark.parametrize(
    ("game", "classical", "quantum", "dimension", "verdict"),
    [
        (examples.chsh(), 3 / 4, TSIRELSON, 2, "optimal"),
        (examples.odd_cycle(7), 13 / 14, np.cos(np.pi / 28) ** 2, 2, "optimal"),
        (examples.magic_square(), 8 / 9, 1, 4, "optimal"),
        (examples.ghz(4), 3 / 4, 1, 2, "optimal"),
        (examples.chsh(3), 2 / 3, 1 / 3 + 2 * np.cos(np.pi / 18) / 3**1.5, 3, "improvable"),
        (examples.apart(), 8 / 9, 11 / 12, 2, "optimal"),
        (examples.fortnow_feige_lovasz(), 2 / 3, 2 / 3, 1, "impossible"),
        (TeamGame(None, np.full((2, 3, 3, 2), -7)), -7, -7, 1, "impossible"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_known_values(game, classical, quantum, dimension, verdict):
    solution = solve(game)
    assert (solution.classical.value, solution.quantum) == pytest.approx((classical, quantum), abs=1e-7)
    assert (solution.strategy.dimension, solution.verdict) == (dimension, verdict)
    assert solution.upper_bound is None if game.agents > 2 else solution.upper_bound >= quantum - 1e-15


def test_an_optimum_with_little_entanglement():
    """Acín, Massar and Pironio's tilted CHSH."""
    reward = 4 * (2 * examples.chsh().reward - 1)
    reward[0] += 2 * 1.8 * np.array([[1], [-1]])
    assert solve(TeamGame(None, reward)).quantum == pytest.approx(np.sqrt(8 + 2 * 1.8**2), abs=1e-7)


@pytest.mark.parametrize(
    ("scale", "offset", "penalty"), [(1e9, -3e9, 1), (1e-12, 0, 1), (1, 1e6, 1), (1, 0, 1e8)]
)
def test_units_and_huge_penalties_hide_no_advantage(scale, offset, penalty):
    reward = np.full((2, 2, 3, 3), -float(penalty))
    reward[..., :2, :2] = examples.chsh().reward
    solution = solve(TeamGame(None, offset + scale * reward))
    assert solution.verdict == "optimal"
    assert (solution.quantum - offset) / scale == pytest.approx(TSIRELSON, abs=1e-6)


def test_a_dimension_that_is_too_small_proves_nothing():
    assert solve(examples.chsh(), 1).verdict == "not found"


@pytest.mark.parametrize(
    ("shape", "dimension"), [((3, 2, 2, 3), 3), ((4, 4, 2, 2), 4), ((2, 3, 2, 2, 2, 3), 3)]
)
def test_the_strategy_is_projective_and_has_its_value(shape, dimension):
    rng, agents = np.random.default_rng(1), len(shape) // 2
    reward = rng.normal(size=shape)
    for agent in range(agents):
        reward -= reward.mean(axis=agents + agent, keepdims=True)
    game = TeamGame(None, reward)
    solution = solve(game, dimension, starts=12)
    state, projectors = solution.strategy.state.ravel(), solution.strategy.projectors(game)
    for own in projectors:
        assert np.allclose(own @ own, own)
        assert np.allclose(own.sum(axis=1), np.eye(dimension))
    bell = sum(
        reward[at] * functools.reduce(np.kron, (projectors[k][at[k], at[agents + k]] for k in range(agents)))
        for at in np.ndindex(shape)
    )
    assert (state.conj() @ bell @ state).real / game.prior.size == pytest.approx(solution.quantum)
    assert solution.quantum >= solution.classical.value
    if agents == 2:
        assert bound.upper_bound(game, "1") + 1e-6 >= bound.upper_bound(game) >= solution.quantum


@pytest.mark.parametrize("level", bound.LEVELS)
@pytest.mark.parametrize("iterations", [1, 5, 20, 60, 4000])
def test_the_bound_holds_however_early_the_solver_stops(level, iterations, monkeypatch):
    monkeypatch.setattr(bound, "MAX_ITERATIONS", iterations)
    assert bound.upper_bound(examples.chsh(), level) >= TSIRELSON
    assert bound.upper_bound(examples.rendezvous(), level) >= 7 / 12
