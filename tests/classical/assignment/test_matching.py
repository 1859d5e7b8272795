"""The best matching, against SciPy's."""

import numpy as np
import pytest
from choice_table import seeds
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from classical.assignment.matching import best_matching


@given(seeds, st.integers(1, 12), st.integers(0, 4), st.booleans())
def test_the_matching_is_scipys_and_its_prices_prove_it(seed, agents, spare, tied):
    rng = np.random.default_rng(seed)
    points, targets = (
        rng.normal(size=(count, 2)).round(0 if tied else 9) for count in (agents, agents + spare)
    )
    distances = cdist(points, targets, "sqeuclidean")
    for nearest in (None, distances.argmin(axis=1)):
        choice, prices = best_matching(points, targets, nearest)
        assert len(set(choice)) == agents
        paid = distances[range(agents), choice]
        assert paid.sum() == pytest.approx(distances[linear_sum_assignment(distances)].sum())
        assert (distances + prices).min(axis=1) == pytest.approx(paid + prices[choice])
        assert not np.delete(prices, choice).any()
