"""The adjacency matrix [a_ij] of Abouheaf and Gueaieb's Section II-A, from any form of a graph."""

import numbers
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..checks import Floats, finite_array
from ..errors import InputError

Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array`."""
Names: TypeAlias = Sequence[Hashable]

MAX_AGENTS = 1_000_000
MAX_LISTED_NAMES = 8


def adjacency_matrix(graph: Any, names: Names | None) -> tuple[Sparse, Names]:
    """The weights, in which [i, j] > 0 says that agent i listens to agent j, and the agents' names."""
    names = None if names is None else _listed_names(names)
    if hasattr(graph, "is_directed") and not isinstance(graph, type):
        names = ordered_names(graph.nodes) if names is None else names
        graph = _from_networkx(graph, names)
    elif not sparse.issparse(graph):
        graph = finite_array("graph", graph, ndim=2)
    shape = graph.shape
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] == 0:
        raise InputError(f"graph must be square, with a row and a column for each agent, not {shape}.")
    if shape[0] > MAX_AGENTS:
        raise InputError(f"graph has {shape[0]:,} agents, and the limit is {MAX_AGENTS:,}.")
    if names is None:
        names = range(shape[0])
    elif not len(names) == len(set(names)) == shape[0]:
        raise InputError(f"names must give each of the {shape[0]:,} agents a name of its own.")
    return _checked_weights(sparse.coo_array(graph), names), names


def ordered_names(nodes: Iterable[Any]) -> Names:
    """Whole numbers in rising order, and any other names in the order given."""
    names = list(nodes)
    return sorted(map(int, names)) if all(isinstance(name, numbers.Integral) for name in names) else names


def name_some(names: Names, agents: Sequence[int]) -> str:
    """Such as "agents 'a', 'b' and 12 more"."""
    listed = ", ".join(repr(names[agent]) for agent in agents[:MAX_LISTED_NAMES])
    if len(agents) > MAX_LISTED_NAMES:
        listed += f" and {len(agents) - MAX_LISTED_NAMES:,} more"
    return f"agents {listed}" if len(agents) > 1 else f"agent {listed}"


def refuse_unreached(weights: Sparse, pinning: Floats, names: Names) -> None:
    """Raise `InputError` unless a directed path leads from the leader to every agent."""
    pinned = np.flatnonzero(pinning)
    if not pinned.size:
        raise InputError("No agent hears the leader. Give at least one agent a pinning gain above 0.")
    hops = csgraph.dijkstra(weights.T, indices=pinned, unweighted=True, min_only=True)
    unreached = np.flatnonzero(np.isinf(hops)).tolist()
    if unreached:
        raise InputError(
            f"The leader cannot reach {name_some(names, unreached)}. Add a pinning gain or an edge, or check "
            "the direction: graph[i, j] > 0, or an edge from source j to target i, means that i listens to j."
        )


def _listed_names(names: Any) -> Names:
    try:
        listed = list(names)
        hash(tuple(listed))
    except TypeError:
        raise InputError(f"names must be a list of words or numbers, not {reprlib.repr(names)}.") from None
    return names if isinstance(names, Sequence) else listed


def _from_networkx(graph: Any, names: Names) -> Sparse:
    place = {name: index for index, name in enumerate(names)}
    missing = [node for node in graph.nodes if node not in place]
    if missing:
        raise InputError(f"The graph has {name_some(missing, range(len(missing)))}, which names lacks.")
    edges = list(graph.edges(data="weight", default=1.0))
    for source, target, weight in edges:
        if not isinstance(weight, numbers.Real):
            raise InputError(f"The edge from {source!r} to {target!r} has weight {weight!r}. Give a number.")
    if not graph.is_directed():
        edges += [(target, source, weight) for source, target, weight in edges]
    listeners = np.array([place[target] for _, target, _ in edges], dtype=np.int64)
    sources = np.array([place[source] for source, _, _ in edges], dtype=np.int64)
    weights = np.array([weight for _, _, weight in edges], dtype=float)
    return sparse.coo_array((weights, (listeners, sources)), shape=(len(names), len(names)))


def _checked_weights(entries: Any, names: Names) -> Sparse:
    if entries.dtype.kind not in "biuf":
        raise InputError(f"graph must hold real numbers, not {entries.dtype}.")
    weights = entries.data.astype(float)
    is_valid = np.isfinite(weights) & (weights >= 0)
    if not is_valid.all():
        entry = np.argmin(is_valid)
        raise InputError(
            f"Agent {names[entries.row[entry]]!r} listens to agent {names[entries.col[entry]]!r} with weight "
            f"{weights[entry]:g}. Weights must be finite and not negative."
        )
    # A loop adds x_i − x_i to the tracking error, which is nothing.
    kept = (weights > 0) & (entries.row != entries.col)
    return sparse.csr_array((weights[kept], (entries.row[kept], entries.col[kept])), shape=entries.shape)
