"""A policy's trajectories."""

import numpy as np
import pytest

from classical.sync import example, learn
from classical.sync.examples import PAPER_B


def test_a_trajectory_follows_the_plant_and_reaches_the_leader():
    network = example("six", leader="rotating")
    policy, start = learn(network, seed=0), np.arange(12.0).reshape(6, 2)
    run = policy.simulate(600, states=start, leader=[1, 0])
    inputs = policy.gain @ run.errors[0].ravel()
    np.testing.assert_allclose(run.states[1], start @ network.A.T + PAPER_B * inputs[:, None])
    paid = 10 * (run.errors[0] ** 2).sum() + (1 + (network.weights > 0).sum(axis=0)) @ inputs**2
    assert policy.simulate(1, states=start, leader=[1, 0]).cost == pytest.approx(paid / 2)
    assert np.linalg.norm(run.leader[-1]) == pytest.approx(1)
    assert np.abs(run.states[-1] - run.leader[-1]).max() < 1e-3
