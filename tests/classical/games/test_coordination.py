"""Games without communication."""

from fractions import Fraction

import numpy as np
import pytest
from numpy import pi

from classical.games.coordination import COORDINATION_GAMES


@pytest.mark.parametrize(
    ("name", "classical", "quantum"),
    [("different-targets", Fraction(3, 4), np.cos(pi / 8) ** 2), ("rendezvous", Fraction(5, 9), 7 / 12)],
)
def test_values_without_communication(name, classical, quantum):
    game = COORDINATION_GAMES[name]
    assert game.best_classical().value == classical
    assert (game.probabilities() * game.winning).sum(axis=1).mean() == pytest.approx(quantum)
