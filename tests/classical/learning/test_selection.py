import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.learning.selection import PROBABILITIES, Marking, probability_level


@given(st.floats(0, 1))
def test_rounding_to_levels_keeps_the_mean(probability):
    uniforms = (np.arange(2000) + 0.5) / 2000
    levels = [probability_level(Marking(0.0, 0, 1, 4), probability, uniform) for uniform in uniforms]
    assert PROBABILITIES[levels].mean() == pytest.approx(probability, abs=1e-4)
    assert max(levels) - min(levels) <= 1
