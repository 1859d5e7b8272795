"""The values of γ at which a profile is an equilibrium."""

import numpy as np
import pytest
from dense_games import (
    DILEMMA,
    profile,
)

from classical.games import (
    equilibrium_intervals,
    named_regimes,
)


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
