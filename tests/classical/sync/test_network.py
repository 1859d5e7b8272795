"""The model of Eq. 1–6, and the forms in which it is given."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, sparse

from classical.errors import InputError
from classical.sync import LinearSimulator, Network, example

A = [[1.0, 1.0], [-0.9, 0.0]]
CHAIN = np.array([[0, 0, 0], [0.5, 0, 0], [0, 2, 0]])


def network(**changes):
    return Network(**{"A": A, "B": [0.2, 0.1], "graph": CHAIN, "pinning": [1, 0, 0], **changes})


@given(seed=st.integers(0, 10**6), agents=st.integers(1, 5), states=st.integers(1, 4))
def test_the_simulator_follows_equations_1_to_3(seed, agents, states):
    generator = np.random.default_rng(seed)
    dynamics = generator.normal(size=(states, states))
    B = [generator.normal(size=(states, generator.integers(1, 4))) for _ in range(agents)]
    weights = generator.random((agents, agents)) * (generator.random((agents, agents)) < 0.5)
    pinning = generator.random(agents) + 0.1
    leader, x = generator.normal(size=states), generator.normal(size=(agents, states))
    u = [generator.normal(size=matrix.shape[1]) for matrix in B]
    simulator = LinearSimulator(Network(A=dynamics, B=B, graph=weights, pinning=pinning))

    simulator.reset((x - leader).reshape(-1, 1))
    measured = simulator.step(np.concatenate(u)[:, None])

    leader, x = dynamics @ leader, np.array([dynamics @ x[i] + B[i] @ u[i] for i in range(agents)])
    expected = [weights[i] @ (x - x[i]) + pinning[i] * (leader - x[i]) for i in range(agents)]
    np.testing.assert_allclose(measured.ravel(), np.ravel(expected), atol=1e-10)


@pytest.mark.parametrize(
    "graph",
    [
        CHAIN.tolist(),
        CHAIN + np.eye(3),
        sparse.csc_matrix(CHAIN),
        sparse.coo_array(CHAIN),
        nx.DiGraph([(1, 2, {"weight": 2}), (0, 1, {"weight": 0.5})]),
        nx.MultiDiGraph([(1, 2), (1, 2), (0, 1, {"weight": 0.5})]),
    ],
)
def test_every_form_of_a_graph_has_the_same_direction(graph):
    np.testing.assert_array_equal(network(graph=graph).weights.toarray(), CHAIN)


def test_an_undirected_graph_listens_both_ways():
    built = network(graph=nx.path_graph("abc"), pinning={"c": 2})
    assert built.weights.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert built.pinning.tolist() == [0, 0, 2]


def test_an_input_costs_its_listeners_what_it_costs_its_owner_unless_set():
    B = [np.eye(2), np.ones((2, 1)), np.ones((2, 1))]
    R = [[[2, 1], [1, 3]], 5, 7]
    assert network(B=B, R=R).R_neighbours.tolist() == [[[2, 1], [1, 3]], [[5, 0], [0, 0]]]
    assert network(B=B, R=R, R_neighbours=0.5).R_neighbours[:, 0, 0].tolist() == [0.5, 0.5]
    assert network(B=B, R=R, R_neighbours={(2, 1): 9}).R_neighbours[:, 0, 0].tolist() == [2, 9]


@pytest.mark.parametrize("B", [[np.array([1, 2]), np.array([3, 4])], {0: [1, 2], 1: [3, 4]}])
def test_as_many_agents_as_states_can_each_have_a_vector(B):
    assert network(B=B, graph=[[0, 0], [1, 0]], pinning=[1, 0]).B[:, :, 0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graph": CHAIN.T}, "cannot reach agents 1, 2.*direction"),
        ({"graph": nx.DiGraph([("a", "b"), ("c", "b")])}, "cannot reach agent 'c'"),
        ({"graph": -CHAIN}, "Agent 1 listens to agent 0 with weight -0.5"),
        ({"graph": sparse.csr_array(CHAIN * np.nan)}, "weight nan"),
        ({"graph": CHAIN[:2]}, r"square.*\(2, 3\)"),
        ({"graph": sparse.coo_array((10**9, 10**9))}, "limit is 1,000,000"),
        ({"pinning": [0, 0, 0]}, "No agent hears the leader"),
        ({"pinning": [1, -1, 0]}, "agent 1 is -1"),
        ({"pinning": [0]}, "each of the 3 agents"),
        ({"pinning": {7: 1}}, "pinning names 7"),
        ({"A": [[1, 2]]}, "A must be a square"),
        ({"B": [[1, 2], [1, 2], [1, 2, 3]]}, r"B of agent 2 must have 2 rows.*\(3,\)"),
        ({"B": [np.ones((2, 1))] * 2}, "B has 2 entries"),
        ({"B": [[1, 2], [3, 4]], "graph": [[0, 0], [1, 0]], "pinning": [1, 0]}, "could be one matrix"),
        ({"Q": np.eye(3)}, "Q must be a number or a 2×2"),
        ({"Q": [[1, 2], [0, 1]]}, "symmetric"),
        ({"Q": [[1, 2], [2, 1]]}, "eigenvalue -1"),
        ({"R": [1, 0, 1]}, "R of agent 1 must be positive definite"),
        ({"R_neighbours": {(0, 1): 1}}, r"names \(0, 1\)"),
        ({"names": ["a", "a", "b"]}, "name of its own"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        network(**changes)


def test_a_built_in_network_past_the_limit_is_refused():
    with pytest.raises(InputError, match="1,000,000"):
        example("random", agents=10**10)


def test_an_oversize_network_is_refused_before_its_matrices_are_read():
    with pytest.raises(InputError, match="the limit is 20,000,000"):
        Network(A=np.eye(32), B="never read", graph=sparse.eye_array(20_000, k=-1), pinning={0: 1})


def test_a_continuous_model_is_sampled_as_scipy_does():
    A, B = np.array([[0, 1], [-4, -0.3]]), [np.array([[0.0], [1]]), np.array([[1, 0], [0.5, 2]])]
    network = Network(A=A, B=B, graph=[[0, 0], [1, 0]], pinning=[1, 0], sample_time=0.2)
    for padded, matrix in zip(network.B, B, strict=True):
        sampled = signal.cont2discrete((A, matrix, np.eye(2), 0 * matrix), 0.2)
        np.testing.assert_allclose(network.A, sampled[0])
        np.testing.assert_allclose(padded[:, : matrix.shape[1]], sampled[1])


@pytest.mark.parametrize(
    ("A", "sample_time", "message"),
    [(1, 0, "above 0"), (1, "0.1", "finite number"), (None, 0.1, "needs A"), (1, 1e6, "overflows")],
)
def test_a_bad_sample_time_is_named(A, sample_time, message):
    with pytest.raises(InputError, match=message):
        Network(A=A, B=[[[1.0]]], graph=[[0]], pinning=[1], sample_time=sample_time)
