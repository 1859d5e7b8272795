"""Networks from TOML files, and graphs from edge lists and GraphML."""

import functools
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import networkx
import pydantic

from ..errors import InputError
from ..files import TextTable, TomlModel, parse_table, read_text, read_toml
from ..files.cells import is_integer, is_number, name_key, readings
from ..storage import PathLike
from .network import Network

_END_FORMS = ("{}", "{}node", "{}id", "{}agent", "node{}")
_SOURCE_WORDS = ("source", "from", "src", "sender", "speaker", "neighbour", "neighbor")
_TARGET_WORDS = ("target", "to", "dst", "dest", "destination", "receiver", "listener", "agent")
SOURCE, TARGET = (
    tuple(form.format(word) for word in words for form in _END_FORMS)
    for words in (_SOURCE_WORDS, _TARGET_WORDS)
)
WEIGHT = ("weight", "weights", "w", "value", "strength")
# `networkx.write_edgelist` ends each line with the edge's attributes, as Python prints a dict.
_ATTRIBUTES = re.compile(r"\{(?:'[^{}\n]*)?\}[ \t]*$", re.M)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]*)", re.I)


class Edge(NamedTuple):
    source: str
    target: str
    weight: float
    place: str
    two_way: bool


class NetworkFile(TomlModel):
    """`Network` checks the matrices, for files and for Python alike."""

    A: Any
    B: Any
    pinning: Any
    Q: Any = 1.0
    R: Any = 1.0
    R_neighbours: Any = pydantic.Field(
        None, validation_alias=pydantic.AliasChoices("R_neighbours", "R_neighbors")
    )
    graph: str | list[list[float]] | None = None
    edges: str | list[tuple[str | int, str | int, float] | tuple[str | int, str | int]] | None = None
    undirected: bool = False
    names: list[str | int] | None = None


def read_network(path: PathLike) -> Network:
    """A network from a TOML file whose keys are the arguments of `Network`."""
    file = read_toml(path, NetworkFile)
    try:
        graph = _graph_of(file, Path(path).parent)
        matrices = {key: _by_name(getattr(file, key)) for key in ("B", "pinning", "Q", "R", "R_neighbours")}
        names = None if file.names is None else [_name(name) for name in file.names]
        if names is None and not isinstance(graph, list) and graph.graph.get("order_is_arbitrary"):
            _refuse_lists(matrices, graph, file.A)
        return Network(A=file.A, graph=graph, names=names, **matrices)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_graph(path: PathLike, *, undirected: bool = False) -> Any:
    """A NetworkX graph from GraphML, or from an edge list with the columns source, target and weight.

    The target listens to the source. Names that are whole numbers become integers.
    """
    if Path(path).suffix.lower() in (".graphml", ".xml"):
        return _read_graphml(path, undirected)
    text = _ATTRIBUTES.sub(_weight_among, read_text(path))
    table = parse_table(text, str(path), names=(*SOURCE, *TARGET, *WEIGHT))
    source, target, weight = _edge_columns(table, undirected)
    weights = [1.0] * len(table.rows) if weight is None else table.numbers([weight])[:, 0].tolist()
    kind = table.column("type")
    two_way = [
        undirected or (kind is not None and row.cells[kind].lower() == "undirected") for row in table.rows
    ]
    places = (f"{path}, line {row.line}" for row in table.rows)
    return _assemble(map(Edge, table.texts(source), table.texts(target), weights, places, two_way))


def _graph_of(file: NetworkFile, folder: Path) -> Any:
    if (file.graph is None) == (file.edges is None):
        raise InputError(
            "give either graph, as a matrix or a file's name, or edges, as [source, target, weight]."
        )
    given = file.edges if file.graph is None else file.graph
    if isinstance(given, str):
        return read_graph(folder / given, undirected=file.undirected)
    if isinstance(file.edges, list):
        return _assemble(
            Edge(
                str(edge[0]),
                str(edge[1]),
                edge[2] if len(edge) == 3 else 1.0,
                f"edges[{index}]",
                file.undirected,
            )
            for index, edge in enumerate(file.edges)
        )
    if file.undirected:
        raise InputError("undirected is for edge lists. Remove it, and make the matrix graph symmetric.")
    return given


def _weight_among(attributes: re.Match[str]) -> str:
    weight = _WEIGHT_ATTRIBUTE.search(attributes[0])
    return weight[1] if weight else "1"


def _edge_columns(table: TextTable, undirected: bool) -> tuple[int, int, int | None]:
    if table.header is None:
        _refuse_matrix(table)
        _refuse_unknown_header(table)
        return 0, 1, 2 if table.width == 3 else None
    source, target, weight = table.column(*SOURCE), table.column(*TARGET), table.column(*WEIGHT)
    if source is None or target is None:
        if not (undirected and table.width == 2 + (weight == 2)):
            raise InputError(
                f"{table.source} has the columns {', '.join(table.header)}. Name two of them source and "
                "target. The target listens to the source."
            )
        source, target = 0, 1
    for column, name in enumerate(table.header):
        is_other = column not in (source, target) and name_key(name) not in ("id", "index", "key", "label")
        if weight is None and is_other and any(map(is_number, table.cells(column))):
            raise InputError(
                f"{table.source}: the column {name} may hold weights. Name it weight, or delete it."
            )
    return source, target, weight


def _refuse_matrix(table: TextTable) -> None:
    top = [[_name(cell) for cell in row.cells] for row in table.rows[: table.width + 1]]
    is_hollow_square = len(top) == table.width and all(row[place] == 0 for place, row in enumerate(top))
    # Two agents that listen to each other are the same graph either way.
    if table.width not in (2, 3) or (is_hollow_square and top != [[0, 1], [1, 0]]):
        raise InputError(
            f"{table.source} has {table.width} columns and no header, so it may be no edge list. "
            "Put the header source,target,weight above an edge list. Write a matrix in the TOML file."
        )


def _refuse_unknown_header(table: TextTable) -> None:
    """Among names, a header such as parent,child looks like an edge, but one that joins no other."""
    first, *rest = table.rows
    has_fractions = table.width == 3 and not any(is_integer(row.cells[2]) for row in rest)
    if table.doubtful_header and has_fractions and len(rest) > 1:
        raise table.doubt("source,target,weight")
    could_be_header = rest and not any(map(is_number, first.cells))
    if could_be_header and all(set(first.cells).isdisjoint(row.cells) for row in rest):
        raise InputError(
            f"{table.source}, line {first.line}: {', '.join(first.cells)} may be a heading, or an edge that "
            "joins no other. If it is an edge, put the header source,target above it. If not, put that "
            "header in its place. The target listens to the source."
        )


def _assemble(edges: Iterable[Edge]) -> Any:
    seen: dict[tuple[Hashable, Hashable], Edge] = {}
    for edge in edges:
        if edge.weight < 0:
            raise InputError(f"{edge.place}: the weight is {edge.weight:g}. It must not be negative.")
        pair = (_name(edge.source), _name(edge.target))
        for ends in (pair, pair[::-1])[: 1 + edge.two_way]:
            earlier = seen.setdefault(ends, edge)
            if earlier is not edge and not (edge.two_way and earlier.weight == edge.weight):
                raise InputError(
                    f"{edge.place} repeats the edge from {edge.source} to {edge.target} "
                    f"({earlier.place}). Keep one."
                )
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((*ends, edge.weight) for ends, edge in seen.items())
    graph.graph["order_is_arbitrary"] = any(isinstance(node, str) for node in graph)
    _refuse_near_twins(seen)
    return graph


def _refuse_near_twins(edges: dict[tuple[Hashable, Hashable], Edge]) -> None:
    """A name typed in two ways would silently become two agents."""
    spellings: dict[str, str] = {}
    for ends, edge in edges.items():
        for name in (end for end in ends if isinstance(end, str)):
            first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if first != name:
                raise InputError(
                    f"{edge.place}: {name!r} may be {first!r} or another agent. Spell them alike, or make "
                    "them differ by more than case."
                )


def _read_graphml(path: PathLike, undirected: bool) -> Any:
    text = read_text(path)
    try:
        graph = networkx.parse_graphml(text.lstrip(), node_type=_name)
    except (ParseError, networkx.NetworkXError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not valid GraphML: {error}. Export it again.") from None
    for *_, attributes in graph.edges(data=True):
        given = {key.lower(): value for key, value in {**graph.graph["edge_default"], **attributes}.items()}
        weight = given.get("weight", 1.0)
        attributes["weight"] = readings(weight).get(".", weight) if isinstance(weight, str) else weight
    return graph.to_undirected() if undirected else graph


@functools.lru_cache(maxsize=2**18)
def _name(given: str | int) -> Hashable:
    """One agent may be written 3, "3" or, by `numpy.savetxt`, 3.000e+00."""
    text = str(given).strip()
    if re.fullmatch(r"-?[0-9]{1,100}", text):
        return int(text)
    if re.fullmatch(r"[0-9]+[.,](0+|[0-9]+[eE]\+0[0-9])", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else text
    return text


def _by_name(value: Any) -> Any:
    return {_name(key): entry for key, entry in value.items()} if isinstance(value, dict) else value


def _refuse_lists(matrices: dict[str, Any], graph: Any, A: Sequence[Any]) -> None:
    """Sorting an edge list must not hand one agent another's matrix."""
    for key, value in matrices.items():
        if not isinstance(value, list) or len(value) != len(graph):
            continue
        rows = [row for row in value if isinstance(row, list)]
        is_flat = not any(isinstance(cell, list) for row in rows for cell in row)
        # One B for all has an entry for each state, and may be a vector.
        fits = isinstance(A, list) and len(value) == len(A) if key == "B" else len(rows) == len(value)
        if not (is_flat and fits):
            raise InputError(
                f"{key} is a list, but the edges give the agents no order. Add names = [...] in its order, "
                f"or write {key} by name, such as {key} = {{ {next(iter(graph))} = ... }}."
            )
