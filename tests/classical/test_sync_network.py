"""The model of Eq. 1–6, the forms in which it is given, and its files."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from classical.errors import InputError
from classical.sync import LinearSimulator, Network, example, read_graph, read_network

A = [[1.0, 1.0], [-0.9, 0.0]]
CHAIN = np.array([[0, 0, 0], [0.5, 0, 0], [0, 2, 0]])
PLANT = "A = [[1, 1], [-0.9, 0]]\nB = [0.2, 0.1]\n"


def network(**changes):
    return Network(**{"A": A, "B": [0.2, 0.1], "graph": CHAIN, "pinning": [1, 0, 0], **changes})


def write(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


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


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\n0,1,0.5\n1,2,2\n",
        "\ufeffMy graph\r\n\r\nWeight;To;From\r\n2;2;1\r\n0,5;1;0\r\n",
        "agent\tneighbour\tweight\n1\t0\t0.5\n2\t1\t2\n",
        ",source,target,weight\n0,0.0,1.0,0.5\n1,1.0,2.0,2.0\n",
        "0.000000e+00 1.000000e+00 5.000000e-01\n1.000000e+00 2.000000e+00 2.000000e+00\n",
        "1,2,0.5\n2,3,2\n",
        "0 1 {'weight': 0.5}\n1 2 {'colour': 'red', 'weight': np.float64(2.0)}\n",
        "to_node,from_node,weight\n1,0,0.5\n2,1,2\n",
        "Source ID,Target ID,Weight\n0,1,0.5\n1,2,2\n",
    ],
)
def test_edge_lists_as_people_save_them(tmp_path, text):
    built = network(graph=read_graph(write(tmp_path, "edges.csv", text)))
    np.testing.assert_array_equal(built.weights.toarray(), CHAIN)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("0 1\n1 0\n", [(0, 1), (1, 0)]),
        ("a,b\nc,d\nb,c\n", [("a", "b"), ("b", "c"), ("c", "d")]),
        ("source,target\na,b\nc,d\n", [("a", "b"), ("c", "d")]),
        ("a b {}\nb c {}\n", [("a", "b"), ("b", "c")]),
        ("source,target\n1.5e+00,2.0e+00\n", [("1.5e+00", 2)]),
    ],
)
def test_no_edge_is_lost_or_changed(tmp_path, text, edges):
    graph = read_graph(write(tmp_path, "edges.csv", text))
    assert sorted(graph.edges(data="weight")) == [(*edge, 1) for edge in edges]


@given(
    seed=st.integers(0, 10**6),
    save=st.sampled_from([nx.write_graphml, nx.write_weighted_edgelist, nx.write_edgelist]),
)
def test_a_graph_survives_being_saved(tmp_path_factory, seed, save):
    generator = np.random.default_rng(seed)
    graph = nx.DiGraph()
    for agent in generator.permutation(12).tolist():
        graph.add_edge(agent, (agent + 1) % 12, weight=generator.random())
    path = tmp_path_factory.mktemp("graph") / ("graph.graphml" if save is nx.write_graphml else "graph.txt")
    save(graph, path)
    built = network(graph=read_graph(path), pinning={0: 1})
    np.testing.assert_array_equal(built.weights.toarray(), nx.to_numpy_array(graph, range(12)).T)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.csv", "i,j,weight\n0,1,1\n", "source and target"),
        ("e.csv", "source,target,gain\n0,1,0.5\n", "gain may hold weights"),
        ("e.csv", "source,target,weight\n0,1,1\n0,1,2\n", "line 3 repeats"),
        ("e.csv", "source,target,weight\n0,1,-1\n", "line 2: the weight is -1"),
        ("e.csv", "0,0,0\n1,0,0\n0,1,0\n", "may be no edge list"),
        ("e.csv", "source,target\na,b\na,B\n", "line 3: 'B' may be 'b'"),
        ("e.csv", "parent,child\na,b\nb,c\n", "line 1: parent, child may be a heading"),
        ("e.txt", "Edge list\na b\nb c\n", "line 1: Edge, list may be a heading"),
        ("e.csv", "0,1,2\n3,1,0.5\n1,2,0.7\n", "pandas"),
        ("e.csv", "source,target,gain\n0,1,\n1,2,0.5\n", "gain may hold weights"),
        ("g.graphml", "<graphml", "not valid GraphML"),
    ],
)
def test_doubtful_graph_files_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(tmp_path, name, text))


@pytest.mark.parametrize(
    "rest",
    [
        "graph = [[0, 0, 0], [0.5, 0, 0], [0, 2, 0]]\npinning = [1, 0, 0]",
        "edges = [[1, 2, 2], [0, 1, 0.5]]\npinning = { 0 = 1 }",
        'graph = "edges.csv"\nnames = ["a", "b", "c"]\npinning = [1, 0, 0]',
    ],
)
def test_toml_files_give_the_same_network(tmp_path, rest):
    write(tmp_path, "edges.csv", "source,target,weight\nb,c,2\na,b,0.5\n")
    built = read_network(write(tmp_path, "network.toml", PLANT + rest))
    np.testing.assert_array_equal(built.weights.toarray(), CHAIN)
    assert built.pinning.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('edges = [["b", "c"], ["a", "b"]]\npinning = [1, 0, 0]', "no order"),
        ("pinning = [1]", "either graph"),
        ("graph = [[0]]\npining = [1]", "Did you mean pinning"),
        ('graph = [[0]]\npinning = [1]\nQ = "ten"', "network.toml: Q must hold real numbers"),
    ],
)
def test_bad_toml_files_are_named(tmp_path, rest, message):
    with pytest.raises(InputError, match=message):
        read_network(write(tmp_path, "network.toml", PLANT + rest))


def test_a_built_in_network_past_the_limit_is_refused():
    with pytest.raises(InputError, match="1,000,000"):
        example("random", agents=10**10)


def test_an_oversize_network_is_refused_before_its_matrices_are_read():
    with pytest.raises(InputError, match="the limit is 20,000,000"):
        Network(A=np.eye(32), B="never read", graph=sparse.eye_array(20_000, k=-1), pinning={0: 1})


def test_one_input_vector_serves_as_many_named_agents_as_there_are_states(tmp_path):
    built = read_network(write(tmp_path, "network.toml", PLANT + 'edges = [["a", "b"]]\npinning = { a = 1 }'))
    assert built.B[:, :, 0].tolist() == [[0.2, 0.1], [0.2, 0.1]]
