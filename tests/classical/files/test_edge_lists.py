"""Tables with one edge in each row."""

import pytest

from classical.errors import InputError
from classical.files import read_graph

BOTH_WAYS = {("a", "b", 1), ("b", "a", 1)}


@pytest.mark.parametrize(
    ("text", "arcs"),
    [
        ("% sym unweighted\n% 1 2 2\n2 1\n", {(1, 2, 1), (2, 1, 1)}),
        ("0,1,4\n1,2,5\n2,0,6\n", {(0, 1, 4), (1, 2, 5), (2, 0, 6)}),
        ("% asym positive\n2 1 3\n", {(2, 1, 3)}),
        ("# Undirected graph\n0\t1\n1\t0\n", {(0, 1, 1), (1, 0, 1)}),
        ("source,target,symmetric\na,b,no\n", {("a", "b", 1)}),
        ("Source,Target,Type,Id\na,b,Undirected,0\n", {("a", "b", 1), ("b", "a", 1)}),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', {("a", "b", 1), ("b", "c", 1)}),
        ('"","V1","V2"\n"1",1e+05,2\n', {(100_000, 2, 1)}),
        ("a b {'value': 2}\n", {("a", "b", 2)}),
        ("target,source\n1 2\n2 3\n", {(2, 1, 1), (3, 2, 1)}),
        ("source,target\n0\t1\n1\t2\n", {(0, 1, 1), (1, 2, 1)}),
        ("source,target\n01,02\n", {(1, 2, 1)}),
        ("source,target,type\na,b,two-way\nb,c,one-way\n", BOTH_WAYS | {("b", "c", 1)}),
        ("source,target,direction\na,b,both\n", BOTH_WAYS),
        ("source,target,mutual\na,b,TRUE\nb,c,FALSE\n", BOTH_WAYS | {("b", "c", 1)}),
        ("source,target,directed\na,b,0\n", BOTH_WAYS),
        ("source,target,type\na,b,friend\n", {("a", "b", 1)}),
        ("Source,Target,Type,Id,Label\na,b,Undirected,0,\n", BOTH_WAYS),
        ("# directed=False\na b\n", BOTH_WAYS),
        ("EndNodes_1,EndNodes_2,Weight\n1,2,0.5\n", {(1, 2, 0.5)}),
        ("node_2,node_1\n1,2\n", {(2, 1, 1)}),
        ("id_1,id_2\n1,2\n", {(1, 2, 1)}),
    ],
)
def test_edges_keep_their_direction_and_weight(saved, text, arcs):
    assert set(read_graph(saved(text)).to_directed().edges(data="weight")) == arcs


@pytest.mark.parametrize(
    "heading",
    ["", "Source,Target\n", "Links\n", "Links, by hand\nsource,target\n", "0,1\n", "# source target\n"],
)
def test_edges_between_names_keep_their_first_row(saved, heading):
    graph = read_graph(saved(heading + "source,New York\nNew York,b\nc,d\n"))
    assert list(graph.edges) == [("source", "New York"), ("New York", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1 0\n0 1 1\n1 0 1\n", "adjacency matrix"),
        ("0\t1\n1\t2\n2\t0\n", "pandas"),
        ("0,4,5\n1,5,6\n2,6,4\n", "may be an index"),
        ("4 3\n1 2\n2 3\n3 4\n", "line 1 .* the numbers of agents and edges"),
        ("% bip unweighted\n1 1\n1 2\n", "bipartite"),
        ("# not undirected\n1 2\n2 3\n", "may not hold"),
        ("1 2\n# undirected from here\n2 3\n", "may not hold"),
        ("a b {'cost': 2}\nb c {'cost': 3}\n", "cost may hold weights"),
        ("child,parent\n1 2\n2 3\n", "Name two of them"),
        ("# target source\n1 2 0.5\n", "header names 2"),
        ("007,7\n7,8\n", "'7' may be '007'"),
        ("source,target\n01,1\n", "leading zeros"),
        ("1: 2 3\n2: 3 1\n", "adjacency list"),
        ("source,target\na,b;c\n", "not one agent's name"),
        ("source,target\na,b\nb,NA\n", "line 3, column 2"),
        ("a,b\nb,c\nTotal,2\n", "line 3 is a summary"),
        ("source,target,direction\na,b,back\n", "gives no direction"),
        ("1 2 1082040961\n3 4 1082155839\n", "may be a time"),
        (";a;b;c\na;0;1;0\nb;0;0;1\nc;1;0;0\n", "adjacency matrix"),
        (",0,1,2\n0,0,0.5,0\n1,0,0,2\n2,3,0,0\n", "adjacency matrix"),
        ("0 1 2\n1 0 3\n2 3 0\n", "adjacency matrix"),
        ("a -> b\nb -> c\n", "arrow"),
        ("a b # first\nb c\n", "ends in a comment"),
        ("(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}\n", "brackets"),
        ("source,target\n#ai,#ml\n", "is a comment"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(text))


def test_what_was_read_names_the_column_of_directions(saved):
    read = read_graph(saved("Source,Target,Type,Id\na,b,Directed,0\n")).graph["read"]
    assert read.endswith("2 agents, 1 edge, 1 one-way, from the columns Source, Target, Type; ignored: Id")
