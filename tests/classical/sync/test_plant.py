"""The simulator, and the identification of A from it."""

import numpy as np
import pytest
from sync_networks import SIX

from classical.sync import LinearSimulator, example
from classical.sync.plant import identify


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 1e-12), (0.5, 0.02)])
def test_identification_is_not_biased_by_sensor_noise(noise, tolerance):
    network = example("six")
    model = identify(network, LinearSimulator(network, noise=noise, seed=1), np.random.default_rng(0))
    np.testing.assert_allclose(model.dynamics, network.A, atol=tolerance)


def test_the_errors_follow_equation_4():
    generator, simulator = np.random.default_rng(0), LinearSimulator(SIX)
    errors, u = simulator.reset(generator.normal(size=(12, 1))).reshape(6, 2), generator.normal(size=(6, 1))
    a, pushes = SIX.weights.toarray(), SIX.B[:, :, 0] * u
    expected = errors @ SIX.A.T - (SIX.pinning + a.sum(1))[:, None] * pushes + a @ pushes
    np.testing.assert_allclose(simulator.step(u).reshape(6, 2), expected)
