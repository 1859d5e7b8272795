"""The bottleneck assignment, against every matching."""

import itertools

import numpy as np
import pytest
from choice_table import seeds
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from classical.assignment.bottleneck import bottleneck


@given(seeds, st.integers(1, 5), st.integers(0, 2), st.booleans())
def test_no_matching_has_a_shorter_longest_way(seed, count, spare, has_ties):
    points = np.random.default_rng(seed).uniform(0, 3, (2 * count + spare, 2)).round(0 if has_ties else 9)
    fewer, more = points[:count], points[count:]
    orders = np.array(list(itertools.permutations(range(len(more)), count)))
    least = cdist(fewer, more)[np.arange(count), orders].max(axis=1).min()
    assert (bottleneck(fewer, more), bottleneck(more, fewer)) == pytest.approx((least, least))
