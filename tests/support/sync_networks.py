"""The paper's six agents, and gains and spectral radii for the tests of `classical.sync`."""

import numpy as np
from scipy import linalg

from classical.sync import Network, example
from classical.sync.learners.views import GainLayout
from classical.sync.neighbourhoods import local_views

SIX = example("six")


def six_with(**changes):
    return Network(
        **{"A": SIX.A, "B": SIX.B, "graph": SIX.weights, "pinning": SIX.pinning, "Q": 10, **changes}
    )


def radius(network, gain):
    """From Eq. 4, with no help from the code under test."""
    B = linalg.block_diag(
        *(matrix[:, :size] for matrix, size in zip(network.B, network.input_sizes, strict=True))
    )
    weights = network.weights.toarray()
    coupling = np.kron(np.diag(weights.sum(1) + network.pinning) - weights, np.eye(network.states))
    loop = np.kron(np.eye(network.agents), network.A) - coupling @ B @ gain.toarray()
    return np.abs(np.linalg.eigvals(loop)).max()


def random_gain(network, seed, scale):
    views = local_views(network)
    return GainLayout(views).gain(np.random.default_rng(seed).normal(0, scale, views.influence.shape))
