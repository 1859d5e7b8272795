"""Costs, references and the certificate, against SciPy and dense eigenvalues."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

from classical.sync import LinearSimulator, Network, example
from classical.sync.analysis import certificate
from classical.sync.analysis.costs import FOREVER, agent_costs, exact_cost, sampled_cost
from classical.sync.analysis.references import references, riccati
from classical.sync.learners.views import GainLayout
from classical.sync.model import Model
from classical.sync.neighbourhoods import local_views
from classical.sync.plant import identify


def random_gain(network, seed, scale):
    views = local_views(network)
    return GainLayout(views).gain(np.random.default_rng(seed).normal(0, scale, views.influence.shape))


def dense_radius(model, gain):
    return np.abs(np.linalg.eigvals(model.dense.closed_loop(gain.toarray()))).max()


def test_the_six_agents_references():
    nothing, team, nash = references(Model(example("six")))
    assert [nothing.cost, team.cost, nash.cost] == pytest.approx([2002.20230, 375.13846, 393.29994], abs=1e-5)
    radii = [nothing.spectral_radius, team.spectral_radius, nash.spectral_radius]
    assert radii == pytest.approx([0.948683, 0.937915, 0.844556], abs=1e-6)
    assert [nothing.savings.max(), team.savings.max()] == pytest.approx([0.8328, 0.0293], abs=1e-4)
    assert nash.savings.max() < 1e-9


def test_costs_and_nash_hold_for_matrix_weights_and_unequal_inputs():
    B = [np.array([[0.3, 0], [0.1, 0.2]]), np.array([[0.2], [0.1]])]
    Q, R = [np.array([[2, 1], [1, 3]]), 4 * np.eye(2)], [np.array([[2, 0.5], [0.5, 1]]), np.array([[3]])]
    paid = {(0, 1): np.array([[0.25]]), (1, 0): np.diag([0.5, 0])}
    network = Network(
        A=[[1, 1], [-0.9, 0]], B=B, graph=[[0, 0.5], [2, 0]], pinning=[1, 0], Q=Q, R=R, R_neighbours=paid
    )
    _, team, nash = references(Model(network))

    simulator, totals = LinearSimulator(network), np.zeros(2)
    errors = simulator.reset(np.eye(4))
    for _ in range(600):
        inputs = nash.gain @ errors
        u = [inputs[:2], inputs[2:]]
        for i, j in paid:
            terms = ((errors[2 * i : 2 * i + 2], Q[i]), (u[i], R[i]), (u[j], paid[i, j]))
            totals[i] += sum(np.vdot(vector, weight @ vector) for vector, weight in terms) / 2
        errors = simulator.step(inputs)
    assert nash.agent_costs == pytest.approx(totals)
    assert nash.savings.max() < 1e-9
    assert team.cost < nash.cost


@given(seed=st.integers(0, 10**6))
def test_doubling_agrees_with_scipy(seed):
    generator = np.random.default_rng(seed)
    problem = (generator.normal(0, 0.6, (4, 4)), generator.normal(size=(4, 2)), np.eye(4), np.diag([1.0, 2]))
    np.testing.assert_allclose(riccati(*problem), linalg.solve_discrete_are(*problem), rtol=1e-6, atol=1e-8)


def test_no_reference_is_invented_where_no_input_acts():
    nothing, team, nash = references(Model(Network(A=1.1, B=0, graph=[[0]], pinning=[1])))
    assert (nothing.cost, team, nash) == (np.inf, None, None)


def test_both_gradients_agree_with_finite_differences():
    model = Model(example("mixed", agents=5))
    gain = random_gain(model.network, 0, 0.02)
    direction = random_gain(model.network, 1, 1e-6)
    cost, gradient = exact_cost(model, gain, FOREVER)
    higher, lower = (agent_costs(model, (gain + sign * direction).toarray()).sum() for sign in (1, -1))
    assert cost == pytest.approx((higher + lower) / 2)
    assert gradient @ direction.data == pytest.approx((higher - lower) / 2, rel=1e-5)

    exact, sampled = exact_cost(model, gain, 16), sampled_cost(model, gain, 16, np.sqrt(10) * np.eye(10))
    assert sampled[0] == pytest.approx(exact[0])
    np.testing.assert_allclose(sampled[1], exact[1], rtol=1e-8)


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


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 1e-12), (0.5, 0.02)])
def test_identification_is_not_biased_by_sensor_noise(noise, tolerance):
    network = example("six")
    model = identify(network, LinearSimulator(network, noise=noise, seed=1), np.random.default_rng(0))
    np.testing.assert_allclose(model.dynamics, network.A, atol=tolerance)
