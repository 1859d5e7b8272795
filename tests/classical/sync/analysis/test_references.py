"""Reference policies, against known values, simulation and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from classical.sync import LinearSimulator, Network, example
from classical.sync.analysis.references import references, riccati
from classical.sync.model import Model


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
