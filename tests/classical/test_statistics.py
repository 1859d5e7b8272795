import numpy as np
import pytest
from scipy.stats import binom

from classical.statistics import Estimate, counted_estimates, estimate, hellinger_fidelity


def test_statistics_against_tables():
    assert estimate([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776445 * 0.5**0.5))
    assert hellinger_fidelity([0.5, 0.5], [50, 0], invalid=50) == pytest.approx(0.25)


@pytest.mark.parametrize("chance", [0.0005, 0.003, 0.02, 0.5])
def test_intervals_cover_even_rare_outcomes(chance):
    wins = np.arange(1001)
    means, margins = counted_estimates(np.stack([wins, 1000 - wins], axis=1), [1e9 + 1, 1e9])
    coverage = binom.pmf(wins, 1000, chance)[np.abs(means - 1e9 - chance) <= margins].sum()
    assert 0.935 < coverage < (0.96 if chance == 0.5 else 1)


def test_a_margin_has_two_digits_and_no_needless_exponent():
    assert str(Estimate(666, 279.5)) == "666 ± 280"
    assert str(Estimate(0.5, 0.01234)) == "0.5 ± 0.012"
    assert str(Estimate(3e8, 1.26e7)) == "3e+08 ± 1.3e+07"
