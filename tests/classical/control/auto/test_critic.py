"""The networks on NumPy, on torch and compiled, against autograd, and their optimiser."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from classical.control.auto.critic import NeuralCritic, NeuralGain
from classical.control.auto.soap import Soap
from classical.control.core.features import StateFeatures, TimeFeatures


def random_network(kind, seed, *rest):
    rng = np.random.default_rng(seed)
    states = StateFeatures.create(np.array([[-1.0, 3], [0, 0.5], [-4, 4]]), np.array([0, 2 * np.pi, 360]))
    last = (15, 5) if kind is NeuralCritic else (20, 2)
    weights = [rng.normal(size=shape) for shape in ((11, 6), (11, 3), last)]
    return kind(states, TimeFeatures(5.0, 0.1), weights, *rest), rng.normal(size=(7, 3)), rng.uniform(0, 5, 7)


@given(st.integers(0, 10**6))
def test_the_gradient_is_that_of_the_value_on_both_libraries_and_compiled(seed):
    critic, x, t = random_network(NeuralCritic, seed, 2.5, np.arange(4.0))
    on_torch, states = (
        critic.with_weights(list(map(torch.tensor, critic.weights))),
        torch.tensor(x, requires_grad=True),
    )
    values = on_torch.value(states, torch.tensor(t))
    truth = torch.autograd.grad(values.sum(), states)[0].numpy()
    is_inside = abs(x[:, 0] - 1) < 6
    assert critic.value(x, t) == pytest.approx(values.detach().numpy())
    assert critic.gradient(x, t)[is_inside] == pytest.approx(truth[is_inside])
    assert np.array(list(map(critic.gradient, 9 * x, t))) == pytest.approx(critic.gradient(9 * x, t))


def test_a_gain_for_one_state_is_that_of_the_batch():
    gain, x, t = random_network(NeuralGain, 0, np.arange(18.0).reshape(3, 2, 3))
    assert np.array(list(map(gain, x, t))) == pytest.approx(gain(x, t))


def test_soap_solves_a_least_squares_problem_whose_scales_are_rotated_and_far_apart():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(200, 6)) * np.geomspace(1, 1e-3, 6) @ np.linalg.qr(rng.normal(size=(6, 6)))[0]
    inputs, truth, weights = (
        torch.tensor(design),
        torch.tensor(rng.normal(size=(6, 3))),
        torch.zeros(6, 3).double(),
    )
    optimiser = Soap(weights)
    for rate in np.linspace(0.1, 0, 600):
        optimiser.step(inputs.T @ inputs @ (weights - truth), rate)
    assert (weights - truth).abs().max() < 0.01
