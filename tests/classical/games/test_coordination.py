"""Games without communication."""

from fractions import Fraction

import numpy as np
import pytest
from numpy import pi

from classical.games.coordination import COORDINATION_GAMES
from classical.teams.plans import best_plan


@pytest.mark.parametrize(
    ("name", "classical", "quantum"),
    [("different-targets", Fraction(3, 4), np.cos(pi / 8) ** 2), ("rendezvous", Fraction(5, 9), 7 / 12)],
)
def test_values_without_communication(name, classical, quantum):
    game = COORDINATION_GAMES[name]
    assert best_plan(game.team).value == pytest.approx(classical, abs=1e-15)
    assert game.team.value(game.probabilities().reshape(game.team.reward.shape)) == pytest.approx(quantum)
