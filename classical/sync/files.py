"""Reads a network of agents from a TOML file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pydantic

from ..errors import InputError
from ..files import TomlModel, read_graph, read_toml
from ..files.edges import Edge, agent_name, assemble
from ..files.graphs import graph_size
from ..storage import PathLike
from .network import Network

__all__ = ["described_network", "read_graph", "read_network"]


class NetworkFile(TomlModel):
    """The keys of a network's file. `Network` checks the matrices, for files and for Python alike."""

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
    rows: str | None = None
    names: list[str | int] | None = None
    sample_time: Any = None


def read_network(path: PathLike) -> Network:
    """A network from a TOML file whose keys are the arguments of `Network`."""
    return described_network(path)[0]


def described_network(path: PathLike) -> tuple[Network, list[str]]:
    """The network, and a line for each file on what was read from it."""
    file = read_toml(path, NetworkFile)
    try:
        graph = _graph_of(file, Path(path).parent)
        about = {} if isinstance(graph, list) else graph.graph
        matrices = {key: _by_name(getattr(file, key)) for key in ("B", "pinning", "Q", "R", "R_neighbours")}
        names = None if file.names is None else [agent_name(name) for name in file.names]
        if names is None and about.get("order_is_arbitrary"):
            _refuse_lists(matrices, graph, file.A)
        network = Network(A=file.A, graph=graph, names=names, sample_time=file.sample_time, **matrices)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    size = f"{graph_size(network.agents, network.edges)}, {(network.pinning > 0).sum():,} pinned"
    return network, [f"{path}: {size}", *filter(None, [about.get("read")])]


def _graph_of(file: NetworkFile, folder: Path) -> Any:
    if (file.graph is None) == (file.edges is None):
        raise InputError(
            "give either graph, as a matrix or a file's name, or edges, as [source, target, weight]. "
            "It goes above every [table], such as [pinning].",
        )
    given = file.edges if file.graph is None else file.graph
    if isinstance(given, str):
        return read_graph(folder / given, undirected=file.undirected, rows=file.rows)
    if file.rows is not None:
        raise InputError("rows is for a matrix in a file of its own. Remove it.")
    if isinstance(file.edges, list):
        return assemble(
            Edge(edge[0], edge[1], edge[2] if len(edge) == 3 else 1.0, f"edges[{index}]", file.undirected)
            for index, edge in enumerate(file.edges)
        )
    if file.undirected:
        raise InputError("undirected is for edge lists. Remove it, and make the matrix graph symmetric.")
    return given


def _by_name(value: Any) -> Any:
    return {agent_name(key): entry for key, entry in value.items()} if isinstance(value, dict) else value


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
