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


def cars(count):
    return Network(
        A=[[1, 0.1, 0], [0, 1, 0.1], [0, 0, 0.8]],
        B=[0, 0, 0.2],
        graph=np.eye(count, k=-1),
        pinning={0: 1},
    )


def carts(graph, agents, sample_time):
    base = example(graph, agents=agents)
    A, B = [[0, 1], [0, 0]], [0, 1]
    return Network(A=A, B=B, graph=base.weights, pinning=base.pinning, sample_time=sample_time)


def radius(network, gain):
    return np.abs(np.linalg.eigvals(error_loop(network, gain)[0])).max()


def lyapunov_cost(network, gain):
    """Eq. 5 by SciPy, where each input's R is paid by its agent and by each listener."""
    (loop, coupling), K = error_loop(network, gain), gain.toarray()
    payers = 1 + (network.weights > 0).sum(axis=0)
    R = linalg.block_diag(
        *(count * R[:m, :m] for count, R, m in zip(payers, network.R, network.input_sizes, strict=True))
    )
    covariance = linalg.solve_discrete_lyapunov(loop, coupling @ coupling.T)
    return np.vdot(linalg.block_diag(*network.Q) + K.T @ R @ K, covariance) / 2


def error_loop(network, gain):
    """From Eq. 4, with no help from the code under test."""
    B = linalg.block_diag(
        *(matrix[:, :size] for matrix, size in zip(network.B, network.input_sizes, strict=True))
    )
    weights = network.weights.toarray()
    coupling = np.kron(np.diag(weights.sum(1) + network.pinning) - weights, np.eye(network.states))
    loop = np.kron(np.eye(network.agents), network.A) - coupling @ B @ gain.toarray()
    return loop, coupling


def random_gain(network, seed, scale):
    views = local_views(network)
    return GainLayout(views).gain(np.random.default_rng(seed).normal(0, scale, views.influence.shape))
