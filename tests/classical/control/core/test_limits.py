"""The allowed control, against a bounded least-squares solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from classical.control.core.limits import Limits


@given(st.integers(0, 10**6))
def test_the_limited_control_minimises_the_hamiltonian(seed):
    rng = np.random.default_rng(seed)
    root, B, gradient = rng.normal(size=(3, 3)), rng.normal(size=(2, 3)), 3 * rng.normal(size=2)
    R, limits = root @ root.T + np.eye(3), np.array([[-1, 0.5], [0, np.inf], [-0.2, 0.2]])
    upper = np.linalg.cholesky(R).T
    truth = optimize.lsq_linear(upper, -np.linalg.solve(upper.T, B.T @ gradient), limits.T, method="bvls").x
    assert Limits.create(R, limits)(-np.linalg.solve(R, B.T @ gradient)) == pytest.approx(truth, abs=1e-5)
