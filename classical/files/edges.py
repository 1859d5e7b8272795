"""Edges from a table, and a graph from edges. The target listens to the source."""

import functools
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import networkx

from ..errors import InputError
from ..storage import PathLike
from .cells import COMMA, POINT, counts_up, is_number, name_key, name_words, readings
from .formats import Text
from .splitting import SPACE
from .table import Table

_SOURCE = re.compile(r"(node)?(source|from|src|sender|speaker|neighbou?r)(node|agent)?(id)?")
_TARGET = re.compile(r"(node)?(target|to|dst|dest|destination|receiver|listener|agent)(node|agent)?(id)?")
_WEIGHT = re.compile(r"(edge)?weights?")
_LESSER_WEIGHT = re.compile(r"w|value|strength")
# `networkx.write_edgelist` ends each line with the edge's attributes, as Python prints a dict.
_ATTRIBUTES = re.compile(r"\{(?:'.*)?\}[ \t]*$", re.M)
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,)}']*)")
_KONECT = re.compile(r"^%\s*(sym|asym|bip)\b", re.M)


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    weight: float
    place: str
    two_way: bool


@functools.lru_cache(maxsize=2**18)
def agent_name(given: Hashable) -> Hashable:
    """One agent may be written 3, "3" or, by `numpy.savetxt` and R, 3.000e+00."""
    text = str(given).strip()
    if re.fullmatch(r"-?[0-9]{1,100}", text):
        return int(text)
    if re.fullmatch(r"[0-9]+([.,]0+|([.,][0-9]+)?[eE]\+0[0-9])", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else text
    return text


def weight_name(names: Collection[str], numeric: Iterable[str], place: PathLike) -> str | None:
    """Which of the edges' attributes is their weight. If none is, none of the `numeric` ones may be."""
    for pattern in (_WEIGHT, _LESSER_WEIGHT):
        found = [name for name in names if pattern.fullmatch(name_key(name))]
        if len(found) > 1:
            raise InputError(f"{place}: each of {', '.join(found)} may hold the weights. Keep one.")
        if found:
            return found[0]
    for name in numeric:
        if "".join(name_words(name)[-1:]) not in ("id", "index", "key", "label", "name"):
            raise InputError(f"{place}: {name or 'a column'} may hold weights. Name it weight, or delete it.")
    return None


def weights_among(attributes: Sequence[Mapping[str, Any]], path: PathLike) -> list[float]:
    """Each edge's weight, from its attributes. An edge without one has 1."""
    names = dict.fromkeys(name for edge in attributes for name in edge)
    numeric = (name for edge in attributes for name, value in edge.items() if is_number(str(value)))
    name, weights = weight_name(names, numeric, path), []
    for edge in attributes:
        values = readings(str(given := edge.get(name or "", 1)).strip())
        if not values or ("," in str(given) and len(values) > 1):
            raise InputError(f"{path}: an edge has the {name} {given!r}. Write a number such as 0.5.")
        weights.append(values[POINT if POINT in values else COMMA])
    return weights


def read_edge_list(file: Text, path: PathLike, undirected: bool) -> tuple[Any, str]:
    """The graph, and the columns that it came from."""
    attributes = [dict(_ATTRIBUTE.findall(found)) for found in _ATTRIBUTES.findall(file.text)]
    written = iter(weights_among(attributes, path))
    file = file._replace(text=_ATTRIBUTES.sub(lambda _: f"{next(written):.17e}", file.text))
    table = Table(file, path, _is_known)
    undirected = undirected or _says_undirected(table)
    source, target, *weight = used = _named_columns(table, undirected) or _unnamed_columns(table)
    weights = table.numbers(weight)[:, 0].tolist() if weight else [1.0] * len(table.rows)
    kinds = [column for column in table.columns if name_key(table.names[column]) in ("type", "directed")]
    two_way = (
        undirected or any(row.cell(column).lower() in ("undirected", "mutual", "false") for column in kinds)
        for row in table.rows
    )
    places = (f"{path}, line {row.line}" for row in table.rows)
    edges = map(Edge, table.texts(source), table.texts(target), weights, places, two_way)
    return assemble(edges), table.describe(used)


def assemble(edges: Iterable[Edge], nodes: Iterable[Hashable] = ()) -> Any:
    """A directed graph, with a two-way edge once in each direction. `nodes` gives the agents' order."""
    seen: dict[tuple[Hashable, Hashable], Edge] = {}
    spellings: dict[str, str] = {}
    for edge in edges:
        if not 0 <= edge.weight < float("inf"):
            raise InputError(
                f"{edge.place}: the weight is {edge.weight:g}. It must be finite and not negative."
            )
        pair = (agent_name(edge.source), agent_name(edge.target))
        for name in (end for end in pair if isinstance(end, str)):
            first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if first != name:
                raise InputError(
                    f"{edge.place}: {name!r} may be {first!r} or another agent. Spell them alike, or make "
                    "them differ by more than case."
                )
        for ends in (pair, pair[::-1]) if edge.two_way else (pair,):
            earlier = seen.setdefault(ends, edge)
            is_mirror = edge.two_way and earlier.weight == edge.weight and earlier[:2] != edge[:2]
            if earlier is not edge and not is_mirror:
                raise InputError(
                    f"{edge.place} repeats the edge from {edge.source} to {edge.target} "
                    f"({earlier.place}). Keep one."
                )
    graph = networkx.DiGraph(order_is_arbitrary=bool(spellings) and not nodes)
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from((*ends, edge.weight) for ends, edge in seen.items())
    return graph


def _is_known(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_SOURCE, _TARGET, _WEIGHT, _LESSER_WEIGHT))


def _says_undirected(table: Table) -> bool:
    """By KONECT's banner, or by a title or comment above the edges, such as SNAP's."""
    if banner := _KONECT.search(table.preamble):
        if banner[1] == "bip":
            raise InputError(f"{table.source} is bipartite, and numbers both sides from 1. Renumber one.")
        return banner[1] == "sym"
    remarks = "\n".join([table.preamble, *table.comments.values()]).lower()
    said = re.search(r"\b(undirected|symmetric|two-way|bidirectional|directed\W+(false|no))\b", remarks)
    is_denied = re.search(r"\b(directed|one-way|not)\b|undirected\W+(false|no|0)\b", remarks)
    if said and (is_denied or "undirected" not in table.preamble.lower()):
        raise InputError(
            f"{table.source} says {said[0]!r} in a remark, which may not hold for all its edges. Set "
            "undirected = true if all go both ways. If not, delete the remark."
        )
    return said is not None


def _named_columns(table: Table, undirected: bool) -> list[int]:
    """The columns of the source, the target and, if there is one, the weight."""
    if not table.is_named:
        return []
    names, columns = table.names, table.columns
    found = [[c for c in columns if end.fullmatch(name_key(names[c]))] for end in (_SOURCE, _TARGET)]
    ends = [column for matches in found for column in matches]
    if [*map(len, found)] != [1, 1]:
        ends = [column for column in columns if column in ends or not _is_known(names[column])]
        if not undirected or len(ends) != 2:
            raise InputError(
                f"{table.source} has the columns {table.listed(columns):.200}. Name two of them source and "
                "target. The target listens to the source."
            )
    others = [column for column in columns if column not in ends]
    numeric = [names[column] for column in others if any(map(is_number, table.sample(column)))]
    weight = weight_name([names[column] for column in others], numeric, table.source)
    return ends if weight is None else [*ends, names.index(weight)]


def _unnamed_columns(table: Table) -> list[int]:
    """Source, target and weight in that order, unless the table may be something else."""
    # KONECT's fourth column is a time.
    columns = table.columns[:3] if _KONECT.search(table.preamble) else table.columns
    first, *rest = rows = [[agent_name(row.cell(column)) for column in columns[:4]] for row in table.top]
    # Two agents that listen to each other are the same graph as a matrix or as a list.
    is_matrix = len(rows) == len(first) and rows != [[0, 1], [1, 0]]
    is_matrix = is_matrix and (all(row[n] == 0 for n, row in enumerate(rows)) or {0, 1} >= set().union(*rows))
    has_fractions = any(isinstance(end, str) and is_number(end) for row in rows for end in row[:2])
    # pandas without a header writes an index, a source and a target. A chain also counts up.
    has_index = len(columns) == 3 and table.separator != SPACE and counts_up(table.sample(columns[0]), (0,))
    has_index = has_index and all(isinstance(row[2], int) and row[1] != row[2] for row in rows)
    has_index = has_index and len(rest) > 1 and not counts_up(table.sample(columns[1])[:-1], (1,))
    if len(columns) not in (2, 3) or is_matrix or has_fractions or has_index:
        raise InputError(
            f"{table.source} has {len(columns)} columns without names, and may be no edge list. Put a header "
            "such as source,target,weight above an edge list. Write a matrix in the TOML file."
        )
    # NetworkX separates by spaces, and pandas writes no comments.
    if table.may_be_numbered(columns) and table.separator != SPACE and not table.comments:
        raise table.doubt("source,target,weight" if len(columns) == 3 else "source,target")
    is_words = all(isinstance(cell, str) and not is_number(cell) for cell in first)
    if rest and not table.header and (is_words or first[-1] == len(table.rows) - 1 > 2):
        agents = {agent_name(row.cell(column)) for row in table.rows[1:] for column in columns[:2]}
        if agents.isdisjoint(first) if is_words else set(first[:-1]) == {len(agents)}:
            raise InputError(
                f"{table.source}, line {table.top[0].line}: {', '.join(map(str, first))} may be a heading or "
                "an edge. If it is an edge, put the header source,target above it. If not, put that header "
                "in its place. The target listens to the source."
            )
    return columns
