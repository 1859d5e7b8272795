"""Costs against SciPy's Lyapunov solver, and gradients against finite differences."""

import numpy as np
import pytest
from sync_networks import carts, lyapunov_cost, random_gain

from classical.sync import example
from classical.sync.analysis import costs, rollouts
from classical.sync.analysis.costs import INFINITE_HORIZON, SampledCost, agent_costs, exact_cost
from classical.sync.analysis.textbook import textbook_gain
from classical.sync.model import Model


def test_both_gradients_agree_with_finite_differences():
    model = Model(example("mixed", agents=5))
    gain = random_gain(model.network, 0, 0.02)
    direction = random_gain(model.network, 1, 1e-6)
    cost, gradient, _ = exact_cost(model, gain, INFINITE_HORIZON)
    higher, lower = (agent_costs(model, (gain + sign * direction).toarray()).sum() for sign in (1, -1))
    assert cost == pytest.approx((higher + lower) / 2)
    assert gradient @ direction.data == pytest.approx((higher - lower) / 2, rel=1e-5)

    exact = exact_cost(model, gain, 16)
    sampled = SampledCost(model, gain, np.sqrt(10) * np.eye(10), 16).slope(gain)
    assert sampled.value == pytest.approx(exact.value)
    np.testing.assert_allclose(sampled.gradient, exact.gradient, rtol=1e-4)
    np.testing.assert_allclose(sampled.error_power, exact.error_power, rtol=1e-4)


@pytest.mark.parametrize("graph", ["random", "scale-free"])
@pytest.mark.parametrize("sample_time", [0.1, 0.001])
def test_exact_and_estimated_costs_agree_with_lyapunov(graph, sample_time, monkeypatch):
    model = Model(carts(graph, 40, sample_time))
    gain = textbook_gain(model, np.random.default_rng(0))
    truth = lyapunov_cost(model.network, gain)
    assert costs.team_cost(model, gain, 0) == pytest.approx(truth, rel=1e-6)
    monkeypatch.setattr(costs, "MAX_EXACT_STATES", 0)
    monkeypatch.setattr(costs, "REPORTED_SAMPLE", 10_000)
    monkeypatch.setattr(rollouts, "MAX_DENSE_STATES", 0)
    assert costs.team_cost(model, gain, 0) == pytest.approx(truth, rel=0.02)


def test_doing_nothing_has_a_closed_form():
    network = example("mixed")
    assert costs.idle_cost(Model(network)) == pytest.approx(
        lyapunov_cost(network, random_gain(network, 0, 0))
    )
    assert costs.idle_cost(Model(example("mixed", leader="rotating"))) == np.inf
