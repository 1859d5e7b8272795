"""NetworkX's formats and adjacency matrices."""

import pytest

from classical.errors import InputError
from classical.files import read_graph

GRAPHML = '<graphml>{}<graph edgedefault="directed">{}</graph></graphml>'
KEY = '<key id="d" for="edge" attr.name="{}" attr.type="double"/>'
EDGE = '<edge source="a" target="b"><data key="d">3</data></edge>'


@pytest.mark.parametrize(
    ("text", "arcs"),
    [
        (GRAPHML.format(KEY.format("Value"), EDGE), {("a", "b", 3)}),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 2 ] ]", {(0, 1, 2), (1, 0, 2)}),
        ("*Vertices 3\n*Arcs\n*Edges\n1 2 4\n", {(1, 2, 4), (2, 1, 4)}),
        (
            '% note\n*Vertices 3\n1 "a b"\n*Edges\n1 2\n*Arcs\n2 3 5\n',
            {("a b", 2, 1), (2, "a b", 1), (2, 3, 5)},
        ),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", {(1, 2, 1), (2, 1, 1)}),
    ],
)
def test_edges_keep_their_direction_and_weight(saved, text, arcs):
    assert set(read_graph(saved(text)).to_directed().edges(data="weight")) == arcs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRAPHML.format(KEY.format("length"), EDGE), "length may hold weights"),
        (GRAPHML.format("", '<node id="a"><graph><node id="b"/></graph></node>'), "nested"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not valid GML"),
        ("*Vertices 3\n*Arcslist\n1 2 3\n", r"only \*Vertices, \*Arcs and \*Edges"),
        ('*Vertices 2\n1 "a"\n2 "a"\n*Arcs\n1 2\n', "different names"),
        ("digraph G {\n a -> b\n}", "DOT"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(text))
