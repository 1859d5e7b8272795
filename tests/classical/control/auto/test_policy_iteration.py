"""Targets from sampled paths, against the closed form."""

import dataclasses

import numpy as np
import pytest
import torch

from classical.control import examples
from classical.control.auto.critic import NeuralCritic
from classical.control.auto.policy_iteration import sampled_targets
from classical.control.core.features import StateFeatures, TimeFeatures
from classical.control.core.system import System


@torch.no_grad()
def test_targets_under_the_optimal_critic_are_its_own_values_and_costates_with_little_noise():
    # With Qf at its settled value, J = px² + pσ²(tf − t), which a critic without a hidden layer can hold.
    p, sigma = np.sqrt(2.5), 0.8
    problem = dataclasses.replace(examples.scalar(), terminal_cost=lambda x: p * x[:, 0] ** 2, sigma=sigma)
    system, time = System(problem), TimeFeatures(5.0, 1e9)
    states = StateFeatures.create(np.array([[-4.0, 4]]), np.zeros(1))
    weights = [np.zeros((3, 1)), np.array([[0], [32 * p], [0]])]
    critic = NeuralCritic(states, time, weights, 1.0, np.full(2, 2.5 * p * sigma**2))
    critic = critic.with_weights(list(map(torch.tensor, weights)))
    times = torch.linspace(0, 5, 101, dtype=torch.float64)[:, None].expand(-1, 50)
    x, t, values, costates = sampled_targets(
        system, critic, system.tensor(np.ones((50, 1))), times, np.random.default_rng(0)
    )
    assert (costates - 2 * p * x).square().mean().sqrt() < 0.02 * costates.std()
    assert values.numpy() == pytest.approx((p * x[:, 0] ** 2 + p * sigma**2 * (5 - t)).numpy(), abs=0.06)
