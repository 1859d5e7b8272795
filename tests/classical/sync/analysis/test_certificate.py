"""The certificate, against dense eigenvalues."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sync_networks import random_gain

from classical.sync import Network, example
from classical.sync.analysis import certificate
from classical.sync.model import Model


def dense_radius(model, gain):
    return np.abs(np.linalg.eigvals(model.dense.closed_loop(gain.toarray()))).max()


@given(seed=st.integers(0, 10**6), name=st.sampled_from(["six", "mixed", "tangle", "star", "grid"]))
def test_the_radius_by_parts_is_the_dense_radius(seed, name):
    model = Model(example(name))
    gain = random_gain(model.network, seed, 0.3)
    assert certificate.spectral_radius(model, gain) == pytest.approx(dense_radius(model, gain), rel=1e-6)


def test_rollouts_alone_agree_with_dense_eigenvalues(monkeypatch):
    monkeypatch.setattr(certificate, "spectral_radius", lambda *_: None)
    model, verdicts = Model(example("tangle")), []
    for seed in range(30):
        gain = random_gain(model.network, seed, 0.1)
        radius = dense_radius(model, gain)
        if abs(radius - 1) > 0.005:
            verdicts.append(certificate.certify(model, gain, np.random.default_rng(seed)).stable)
            assert verdicts[-1] == (radius < 1)
    assert 3 < sum(verdicts) < len(verdicts) - 3


def test_one_unstable_agent_among_thousands_is_caught():
    base = example("random", agents=2000)
    model = Model(Network(A=0.5, B=1, graph=base.weights, pinning=base.pinning))
    rogue = sparse.csr_array(([-0.55 / base.laplacian[7, 7]], ([7], [7])), shape=(2000, 2000))
    generator = np.random.default_rng(0)
    assert certificate.certify(model, 0.8 * rogue, generator).stable
    assert not certificate.certify(model, rogue, generator).stable


@pytest.mark.parametrize(("agents", "certified"), [(30, True), (400, False)])
def test_a_stable_chain_reports_its_amplification_until_it_explodes(agents, certified):
    # Each offset becomes −0.5 times itself plus 1.5 times its predecessor's: alternate signs double a step.
    chain = example("chain", agents=agents)
    model = Model(Network(A=1, B=1, graph=chain.weights, pinning=chain.pinning))
    found = certificate.certify(model, 1.5 * sparse.eye_array(agents, format="csr"), np.random.default_rng(0))
    assert found.spectral_radius == pytest.approx(0.5)
    assert found.stable == certified
    assert found.peak_amplification > 1e10
