"""The cost's gradients, against finite differences."""

import numpy as np
import pytest
from sync_networks import random_gain

from classical.sync import example
from classical.sync.analysis.costs import INFINITE_HORIZON, agent_costs, exact_cost, sampled_cost
from classical.sync.model import Model


def test_both_gradients_agree_with_finite_differences():
    model = Model(example("mixed", agents=5))
    gain = random_gain(model.network, 0, 0.02)
    direction = random_gain(model.network, 1, 1e-6)
    cost, gradient = exact_cost(model, gain, INFINITE_HORIZON)
    higher, lower = (agent_costs(model, (gain + sign * direction).toarray()).sum() for sign in (1, -1))
    assert cost == pytest.approx((higher + lower) / 2)
    assert gradient @ direction.data == pytest.approx((higher - lower) / 2, rel=1e-5)

    exact, sampled = exact_cost(model, gain, 16), sampled_cost(model, gain, 16, np.sqrt(10) * np.eye(10))
    assert sampled[0] == pytest.approx(exact[0])
    np.testing.assert_allclose(sampled[1], exact[1], rtol=1e-8)
