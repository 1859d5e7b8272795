"""Networks from TOML files, and from the graphs that they name."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.errors import InputError
from classical.sync import Network, read_graph, read_network

A = [[1.0, 1.0], [-0.9, 0.0]]
CHAIN = np.array([[0, 0, 0], [0.5, 0, 0], [0, 2, 0]])
PLANT = "A = [[1, 1], [-0.9, 0]]\nB = [0.2, 0.1]\n"


def network(**changes):
    return Network(**{"A": A, "B": [0.2, 0.1], "graph": CHAIN, "pinning": [1, 0, 0], **changes})


def write(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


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
        ("e.csv", "0,0,0\n1,0,0\n0,1,0\n", "may be an adjacency matrix"),
        ("e.csv", "source,target\na,b\na,B\n", "line 3: 'B' may be 'b'"),
        ("e.csv", "parent,child\na,b\nb,c\n", "line 1 .parent, child. may be data, or a heading"),
        ("e.txt", "Edge list\na b\nb c\n", "line 1 .Edge, list. may be data, or a heading"),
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


def test_one_input_vector_serves_as_many_named_agents_as_there_are_states(tmp_path):
    built = read_network(write(tmp_path, "network.toml", PLANT + 'edges = [["a", "b"]]\npinning = { a = 1 }'))
    assert built.B[:, :, 0].tolist() == [[0.2, 0.1], [0.2, 0.1]]


def test_a_graph_below_a_table_is_told_where_it_goes(saved):
    with pytest.raises(InputError, match=r"above every \[table\]"):
        read_network(saved('A = 1\nB = 1\n[pinning]\na = 1\ngraph = "g.csv"\n', "network.toml"))
