"""Approach 2, against a numerical solution of Eq. 187 and the choice rule."""

import numpy as np
import pytest
from choice_table import ACCEPTANCE, BY_HAND, coin_pool, tally
from scipy.integrate import solve_ivp
from scipy.spatial.distance import cdist

from classical.assignment.dissertation import approach2, coins
from classical.assignment.distances import as_columns


@pytest.mark.parametrize("dt", [0.01, 0.2])
def test_the_replicator_step_solves_eq_187_where_an_euler_step_goes_negative(dt):
    starts, targets = np.random.default_rng(0).normal(size=(2, 3, 2))
    intentions = np.exp(-cdist(starts, targets, "sqeuclidean") / 2)
    drawn = (intentions / intentions.sum(axis=1, keepdims=True))[range(3), [2, 0, 1], None]
    utilities = np.where(np.eye(3)[[2, 0, 1]], 10 + 10 * drawn, -10 * drawn)

    def rate(time, flat):
        shares = flat.reshape(3, 3)
        return (shares * (utilities - (shares * utilities).sum(axis=0))).ravel()

    acceptance, first = ACCEPTANCE[None].copy(), ACCEPTANCE.ravel()
    approach2.replicator_step(starts[None], as_columns(targets), 2.0, np.array([[2, 0, 1]]), dt, acceptance)
    assert acceptance.ravel() == pytest.approx(
        solve_ivp(rate, (0, dt), first, rtol=1e-10, atol=1e-12).y[:, -1]
    )
    assert ((first + dt * rate(0, first)).min() < 0) == (dt > 1 / 30)


def test_approach2_draws_by_the_choice_rule_and_steers_by_the_conditional_vector(fits):
    acceptance, pool = np.tile(ACCEPTANCE, (20_000, 1, 1)), coin_pool()
    choices, conditional = np.empty((20_000, 3), np.int64), np.empty_like(acceptance)
    keys = coins.prepare_tosses(acceptance, 1, pool, np.random.default_rng(1))
    approach2.draw_assignment(acceptance, keys, pool.draws, choices, conditional)
    assert fits(tally(choices), BY_HAND)
    assert pool.used == 2 * 20_000 + (choices[:, 0] > 0).sum()
    run = np.flatnonzero((choices == [2, 0, 1]).all(axis=1))[0]
    assert conditional[run] == pytest.approx(np.array([[0.5, 0.1, 0.4], [0.3, 0.7, 0], [0, 1, 0]]))
