"""Refinement at any size, sampling rate and units, against SciPy's Lyapunov solver."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sync_networks import SIX, cars, carts, lyapunov_cost, radius, random_gain

from classical.sync import Network, example, learn
from classical.sync.analysis import costs, refinement, rollouts, textbook
from classical.sync.analysis.candidates import assess
from classical.sync.analysis.certificate import certify
from classical.sync.model import Model

GRAPHS = st.sampled_from(["tangle", "chain", "star"])
EXPONENTS = st.floats(-3, 3)


def cost_of_auto(network):
    policy = learn(network, iterations=10, seed=0)
    assert policy.certified
    cost = lyapunov_cost(network, policy.gain)
    assert policy.performance["policy"].cost == pytest.approx(cost, rel=1e-4)
    return cost


@functools.cache
def cost_of_carts(graph, sample_time):
    return cost_of_auto(carts(graph, 5, sample_time))


@settings(max_examples=6)
@given(graph=GRAPHS, exponent=st.floats(-5, -2))
def test_the_cost_per_second_does_not_depend_on_the_sampling_rate(graph, exponent):
    per_second = 10**exponent * cost_of_carts(graph, 10**exponent)
    assert per_second == pytest.approx(0.005 * cost_of_carts(graph, 0.005), rel=0.015)


@settings(max_examples=8)
@given(graph=GRAPHS, exponents=st.tuples(EXPONENTS, EXPONENTS, EXPONENTS, EXPONENTS))
def test_the_cost_does_not_depend_on_units(graph, exponents):
    length, force, money, second = 10.0 ** np.array(exponents)
    base = example(graph, agents=5)
    network = Network(
        A=np.array([[0, 1], [0, 0]]) / second,
        B=np.array([0, 1]) * length / force / second,
        graph=base.weights,
        pinning=base.pinning,
        Q=money / length**2,
        R=money / force**2,
        sample_time=0.005 * second,
    )
    # Offsets start at 1 in the new unit of length.
    assert cost_of_auto(network) * length**2 / money == pytest.approx(cost_of_carts(graph, 0.005), rel=1e-3)


def test_a_platoon_is_refined_to_the_best_known_cost():
    assert cost_of_auto(cars(34)) < 2_945


@pytest.mark.parametrize("network", [cars(12), carts("random", 30, 0.001)], ids=["platoon", "1 kHz"])
def test_the_method_for_large_networks_is_close_to_the_exact_one(network, monkeypatch):
    exact = cost_of_auto(network)
    for module in (refinement, rollouts, textbook):
        monkeypatch.setattr(module, "MAX_DENSE_STATES", 0)
    monkeypatch.setattr(refinement, "MAX_EXACT_STATES", 0)
    monkeypatch.setattr(refinement, "random_starts", functools.partial(costs.random_starts, numbers=1_000))
    monkeypatch.setattr(textbook, "random_starts", refinement.random_starts)
    policy = learn(network, iterations=10, seed=0)
    assert (policy.certified, policy.stage) == (True, "refined")
    assert lyapunov_cost(network, policy.gain) < min(
        1.07 * exact, lyapunov_cost(network, policy.textbook_gain)
    )


def test_a_long_chain_is_refined_until_it_no_longer_amplifies():
    policy = learn(example("chain", agents=400, leader="rotating"), seed=0)
    assert policy.learned_certificate.peak_amplification > 1e4
    assert (policy.certified, policy.stage) == (True, "refined")
    assert policy.peak_amplification < 1e3


def test_convergence_does_not_imply_stability():
    network = example("ring", agents=24, leader="rotating")
    policy = learn(network, seed=0)
    assert policy.converged
    assert radius(network, policy.learned_gain) > 1
    assert not policy.learned_certificate.stable
    assert policy.certified
    assert radius(network, policy.gain) < 1


@pytest.mark.parametrize("seed", range(3))
def test_an_unstable_gain_is_refined_to_the_best_known_cost(seed):
    model, gain = Model(SIX), random_gain(SIX, seed, 3.0)
    assert radius(SIX, gain) > 1
    generator = np.random.default_rng(0)
    refined = refinement.refine(model, assess(model, gain, certify(model, gain, generator), 0), generator)
    assert lyapunov_cost(SIX, refined) == pytest.approx(378.29542, abs=1e-3)
