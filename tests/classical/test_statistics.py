import pytest

from classical.statistics import estimate, hellinger_fidelity


def test_statistics_against_tables():
    assert estimate([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776445 * 0.5**0.5))
    assert hellinger_fidelity([0.5, 0.5], [50, 0], invalid=50) == pytest.approx(0.25)
