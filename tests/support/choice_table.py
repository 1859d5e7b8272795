"""A matrix of acceptance probabilities, with its distribution worked by hand, and what draws from it."""

import numpy as np
from hypothesis import strategies as st

from classical.assignment.dissertation import coins
from classical.assignment.dissertation.choice import permutations
from classical.pool import Pool

ACCEPTANCE = np.array([[0.5, 0.2, 0.3], [0.3, 0.6, 0.1], [0.2, 0.2, 0.6]])
BY_HAND = [0.30, 0.20, 0.03, 0.07, 0.12, 0.28]
seeds = st.integers(0, 10**6)


def tally(assignments):
    return [(assignments == row).all(axis=1).sum() for row in permutations(assignments.shape[1])]


def coin_pool(seed=0):
    rng = np.random.default_rng(seed)
    return Pool(
        coins.LEVELS, lambda wanted: {key: coins.exact_coins(key, n, rng) for key, n in wanted.items()}
    )
