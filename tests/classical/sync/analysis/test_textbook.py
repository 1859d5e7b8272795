"""The textbook gain, against SciPy's Riccati and Lyapunov solvers."""

import numpy as np
import pytest
from scipy import linalg, sparse
from sync_networks import lyapunov_cost, radius

from classical.sync import example
from classical.sync.analysis.textbook import textbook_gain
from classical.sync.model import Model


@pytest.mark.parametrize(("graph", "leader"), [("mixed", "paper"), ("star", "rotating"), ("tree", "growing")])
def test_no_multiple_of_the_agents_regulators_is_cheaper(graph, leader):
    network, blocks = example(graph, agents=6, leader=leader), []
    for padded, inputs in zip(network.B, network.input_sizes, strict=True):
        A, B, R = network.A, padded[:, :inputs], np.eye(inputs)
        P = linalg.solve_discrete_are(A, B, 10 * np.eye(2), R)
        blocks.append(np.linalg.solve(R + B.T @ P @ B, B.T @ P @ A))
    divided = [block / degree for block, degree in zip(blocks, network.laplacian.diagonal(), strict=True)]
    gains = [c * sparse.block_diag(form) for form in (blocks, divided) for c in np.geomspace(0.02, 4, 80)]
    best = min(lyapunov_cost(network, gain) for gain in gains if radius(network, gain) < 1)
    found = textbook_gain(Model(network), np.random.default_rng(0))
    assert lyapunov_cost(network, found) == pytest.approx(best, rel=0.005)
