"""Rounding probabilities to the levels of the pool."""

import numpy as np
import pytest
from choice_table import coin_pool

from classical.assignment.dissertation import coins


@pytest.mark.parametrize("probability", [0.002, 0.3141, 0.998])
def test_rounding_to_levels_keeps_the_mean(probability):
    keys = coins.prepare_tosses(np.full(200_000, probability), 1, coin_pool(), np.random.default_rng(0))
    assert np.mean([coins.level_probability(key) for key in keys.tolist()]) == pytest.approx(
        probability, abs=1e-4
    )


def test_decided_choices_use_no_draw():
    pool = coin_pool()
    keys = coins.prepare_tosses(np.array([0, 0.0009, 0.9991, 1]), 10, pool, np.random.default_rng(0))
    assert keys.tolist() == [coins.NEVER, coins.NEVER, coins.ALWAYS, coins.ALWAYS]
    assert not pool.usage()
