"""Refinement of gains that are unstable or amplify errors."""

import numpy as np
import pytest
from sync_networks import SIX, radius, random_gain

from classical.sync import example, learn
from classical.sync.analysis.costs import agent_costs
from classical.sync.analysis.refinement import refine
from classical.sync.learning import DEFAULT_ITERATIONS
from classical.sync.model import Model


def test_a_long_chain_is_refined_until_it_no_longer_amplifies():
    policy = learn(example("chain", agents=400, leader="rotating"), seed=0)
    assert policy.learned_certificate.peak_amplification > 1e4
    assert (policy.certified, policy.stage) == (True, "refined")
    assert policy.peak_amplification < 1e3


def test_convergence_does_not_imply_stability():
    network = example("ring", agents=24, leader="rotating")
    policy = learn(network, seed=0)
    assert policy.iterations < DEFAULT_ITERATIONS
    assert radius(network, policy.learned_gain) > 1
    assert not policy.learned_certificate.stable
    assert policy.certified
    assert radius(network, policy.gain) < 1


@pytest.mark.parametrize("seed", range(3))
def test_an_unstable_gain_is_refined_to_the_best_known_cost(seed):
    model, gain = Model(SIX), random_gain(SIX, seed, 3.0)
    assert radius(SIX, gain) > 1
    refined = refine(model, gain, np.random.default_rng(0))
    assert agent_costs(model, refined.toarray()).sum() == pytest.approx(378.29542, abs=1e-3)
