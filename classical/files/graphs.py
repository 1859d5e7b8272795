"""A graph from any file: NetworkX's formats, an adjacency matrix or an edge list."""

import io
import re
from collections.abc import Callable
from typing import Any

import networkx
from scipy import sparse

from ..arguments import flag
from ..checks import one_of
from ..errors import InputError
from ..storage import PathLike
from ..wording import counted
from .edge_lists import read_edge_list
from .edges import Edge, agent_name, assemble, weights_among
from .formats import TSPLIB, Array, read_file, reading
from .text import refuse_oversize

MAX_NODES = 1_000_000


def read_graph(path: PathLike, *, undirected: bool = False, rows: str | None = None) -> Any:
    """A NetworkX graph in which the target of an edge listens to its source, with the edge's `weight`.

    Names that are whole numbers become integers. `undirected` makes every edge two-way. `rows` says whether
    the rows of an asymmetric matrix are "listeners" or "sources". `graph.graph["read"]` tells what was read.
    """
    undirected = flag("undirected", undirected)
    file = read_file(path)
    if isinstance(file, Array):
        graph, origin = _from_matrix(file, path, undirected, rows), file.origin
    elif rows is not None:
        raise InputError(f"rows is for a matrix, and {path} lists edges. Leave it out.")
    elif name := next((n for n, (sign, _) in FORMATS.items() if re.search(sign, file.text[:5000])), None):
        with reading(path, name):
            graph, origin = _weighted(FORMATS[name][1](file.text.lstrip(), path), path, undirected), name
    elif TSPLIB.match(file.text[:2000]):
        raise InputError(f"{path} is TSPLIB, whose graphs are not read. Export its edges as CSV.")
    else:
        graph, origin = read_edge_list(file, path, undirected)
    links = graph.to_directed(as_view=True)
    edges = [(source, target) for source, target in links.edges() if source != target]
    mirrored = sum(links.has_edge(target, source) for source, target in edges)
    ways = "two-way" if mirrored == len(edges) else f"{len(edges) - mirrored:,} one-way"
    graph.graph["read"] = f"{path}: {graph_size(len(graph), len(edges))}, {ways}, from {origin}"
    return graph


def graph_size(agents: int, edges: int) -> str:
    """Such as "2 agents, 1 edge"."""
    return f"{counted(agents, 'agent')}, {counted(edges, 'edge')}"


def _from_matrix(file: Array, path: PathLike, undirected: bool, rows: str | None) -> Any:
    shape = file.values.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"{path} has the shape {shape}. Save a square matrix, or an edge list as CSV.")
    refuse_oversize(path, shape[0], MAX_NODES, "agents")
    matrix = sparse.csr_array(file.values.astype(float))
    if rows is not None:
        if one_of("rows", rows, ("listeners", "sources")) == "listeners":
            matrix = matrix.T
    elif not undirected and (matrix != matrix.T).nnz:
        raise InputError(
            f'{path} is not symmetric, and does not say which way its edges go. Set rows = "listeners" if '
            'entry (i, j) means that i listens to j, or rows = "sources" if it is an edge from i to j.'
        )
    sources, targets, weights = sparse.find(matrix)
    entries = zip(
        (sources + file.first).tolist(), (targets + file.first).tolist(), weights.tolist(), strict=True
    )
    edges = (Edge(i, j, weight, f"{path}, entry ({i}, {j})", undirected) for i, j, weight in entries)
    return assemble(edges, range(file.first, file.first + shape[0]))


def _weighted(parsed: Any, path: PathLike, undirected: bool) -> Any:
    """The library's graph, with our names for its nodes and a `weight` on each edge."""
    graph = networkx.relabel_nodes(parsed, agent_name)
    if len(graph) < len(parsed):
        raise InputError(f"{path} has nodes such as 1 and 01, which would be one agent. Rename one.")
    edges, default = list(graph.edges(data=True)), graph.graph.get("edge_default", {})
    for edge, weight in zip(edges, weights_among([default | edge[2] for edge in edges], path), strict=True):
        edge[2]["weight"] = weight
    if undirected and graph.is_directed():
        two_way = (Edge(source, target, own["weight"], str(path), True) for source, target, own in edges)
        return assemble(two_way, graph).to_undirected()
    if len(edges) == len(set(graph.edges())):
        return networkx.DiGraph(graph) if graph.is_directed() else networkx.Graph(graph)
    return graph


def _graphml(text: str, path: PathLike) -> Any:
    if len(re.findall(r"<(\w+:)?graph[\s>]", text)) > 1:
        raise InputError(f"{path} has nested graphs, or several. Ungroup the nodes, and export one graph.")
    if re.search(r"<edge\s[^>]*\bweight=", text):
        raise InputError(
            f"{path} has weights in its <edge> tags. GraphML needs them as <data>, with a <key>."
        )
    # NetworkX gives edges the default of a key only if that key is for edges alone.
    return networkx.parse_graphml(text.replace('for="all"', 'for="edge"'))


def _gml(text: str, path: PathLike) -> Any:
    graph = networkx.parse_gml(text, label=None)
    names = {node: own.get("label", own.get("name", node)) for node, own in graph.nodes(data=True)}
    return networkx.relabel_nodes(graph, names) if len(set(names.values())) == len(names) else graph


def _pajek(text: str, path: PathLike) -> Any:
    """NetworkX needs every vertex listed, and would confuse *Arcs with *Edges. It gets one at a time."""
    text = re.sub(r"(?im)^\s*(%|\*network).*", "", text)
    sections = [part.strip().split("\n") for part in re.split(r"(?m)^\s*(?=\*)", text) if part.strip()]
    (top, *listed), *links = ([line for line in part if line.strip()] for part in sections)
    size = re.fullmatch(r"(?i)\*vertices\s+(\d+)\s*", top)
    is_plain = all(re.match(r"(?i)\*(arcs|edges)\b", part[0]) for part in links)
    if not (size and is_plain) or any(
        re.match(r"\s*\S+\s+\S+\s+\d*,", row) for part in links for row in part
    ):
        raise InputError(f"{path}: of Pajek, only *Vertices, *Arcs and *Edges with decimal points are read.")
    refuse_oversize(path, int(size[1]), MAX_NODES, "agents")
    named = {int(line.split()[0]): line for line in listed if len(line.split()) > 1}
    vertices = [top, *(named.get(number, f"{number} {number}") for number in range(1, int(size[1]) + 1))]
    filled = [part for part in links if len(part) > 1] or [[]]
    parts = [networkx.parse_pajek(vertices + part) for part in filled]
    if any(len(part) != int(size[1]) for part in parts):
        raise InputError(f"{path} must have {size[1]} vertices with different names, and link only those.")
    for part in parts[1:]:
        parts[0] = parts[0].to_directed()
        parts[0].add_edges_from(part.to_directed().edges(data=True))
    return parts[0]


FORMATS: dict[str, tuple[str, Callable[[str, PathLike], Any]]] = {
    "GraphML": (r"<(\w+:)?graphml\b", _graphml),
    "GEXF": (r"<gexf\b", lambda text, _: networkx.read_gexf(io.StringIO(text))),
    "GML": (r"(?m)^\s*graph\s*\[", _gml),
    "Pajek": (r"(?im)^\s*\*vertices\b", _pajek),
}
"""Each format's banner and parser."""
