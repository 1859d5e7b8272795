"""A graph from its edges and their weights. The target listens to the source."""

import functools
import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import networkx

from ..errors import InputError
from ..storage import PathLike
from .cells import COMMA, POINT, is_number, name_key, name_words, readings

WEIGHT_NAMES = (re.compile(r"(edge)?weights?"), re.compile(r"w|value|strength"))
"""In the order of preference."""


class Edge(NamedTuple):
    """An edge as it was written. `place` says where, for messages."""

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
    for pattern in WEIGHT_NAMES:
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


def assemble(edges: Iterable[Edge], nodes: Iterable[Hashable] = ()) -> Any:
    """A directed graph, with a two-way edge once in each direction. `nodes` gives the agents' order."""
    seen: dict[tuple[Hashable, Hashable], Edge] = {}
    spellings: dict[Hashable, str] = {}
    for edge in edges:
        if not 0 <= edge.weight < float("inf"):
            raise InputError(
                f"{edge.place}: the weight is {edge.weight:g}. It must be finite and not negative."
            )
        pair = (agent_name(edge.source), agent_name(edge.target))
        for key, name in map(_spelling, edge[:2]):
            if (first := spellings.setdefault(key, name)) != name:
                raise InputError(
                    f"{edge.place}: {name!r} may be {first!r} or another agent. Spell them alike, or make "
                    "them differ by more than case or leading zeros."
                )
        for ends in (pair, pair[::-1]) if edge.two_way else (pair,):
            earlier = seen.setdefault(ends, edge)
            is_mirror = edge.two_way and earlier.weight == edge.weight and earlier[:2] != edge[:2]
            if earlier is not edge and not is_mirror:
                raise InputError(
                    f"{edge.place} repeats the edge from {edge.source} to {edge.target} "
                    f"({earlier.place}). Keep one."
                )
    graph = networkx.DiGraph(order_is_arbitrary=not nodes and any(isinstance(key, str) for key in spellings))
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from((*ends, edge.weight) for ends, edge in seen.items())
    return graph


@functools.lru_cache(maxsize=2**18)
def _spelling(given: Hashable) -> tuple[Hashable, str]:
    """What names share if they may be one agent, and how this one is spelt: 007 and 7, or Ada and ada."""
    name, text = agent_name(given), str(given).strip()
    if isinstance(name, str):
        return unicodedata.normalize("NFKC", name).casefold().rstrip("."), name
    return name, text if re.match(r"-?0\d", text) else str(name)
