import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.errors import RunError
from classical.pool import EMPTY, Pool, take


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 700)), max_size=12))
def test_a_pool_gives_each_outcome_once_and_in_order(demands):
    serials = [itertools.count() for _ in range(4)]
    pool = Pool(4, lambda wanted: {key: np.fromiter(serials[key], np.int16, n) for key, n in wanted.items()})
    taken = [[] for _ in range(4)]
    assert take(pool.draws, 0) == EMPTY
    for key, count in demands:
        pool.refill({key: count})
        taken[key] += [take(pool.draws, key) for _ in range(count)]
    assert all(outcomes == list(range(len(outcomes))) for outcomes in taken)
    assert pool.used == sum(count for _, count in demands)


def test_a_source_of_nothing_but_invalid_shots_fails_the_run():
    with pytest.raises(RunError, match="no valid outcome"):
        Pool(1, lambda wanted: {0: np.empty(0, np.int16)}).refill({0: 1})
