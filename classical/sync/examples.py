"""Abouheaf and Gueaieb's six agents (Section VI), and our families of networks built from them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..checks import Floats, Ints, one_of, whole_number
from ..errors import InputError
from .graphs import MAX_AGENTS, Sparse
from .network import Network

_ROTATION = np.array([[math.cos(0.3), math.sin(0.3)], [-math.sin(0.3), math.cos(0.3)]])
LEADERS = {
    "paper": np.array([[1.0, 1.0], [-0.9, 0.0]]),
    "rotating": _ROTATION,
    "drifting": np.array([[1.0, 0.1], [0.0, 1.0]]),
    "growing": 1.02 * _ROTATION,
    "exploding": 1.1 * _ROTATION,
}
PAPER_B = np.array([[0.2, 0.02], [0.3, 0.15], [0.25, 0.18], [0.2, 0.1], [0.2, 0.19], [0.21, 0.29]])
# Listener, neighbour and weight, counted from 0.
PAPER_EDGES = (
    (0, 1, 0.8), (0, 3, 0.7), (1, 2, 0.6), (1, 4, 0.7), (2, 0, 0.8), (2, 5, 0.7), (3, 0, 0.7), (4, 1, 0.7),
    (5, 2, 0.7),
)  # fmt: skip
PAPER_PINNED = 4
DEFAULT_AGENTS = 12
PINNED_SHARE = 0.1


def example(name: str = "six", *, agents: int | None = None, leader: str = "paper") -> Network:
    """A built-in network, with Q = 10 and R = 1. Each name and size always gives the same one.

    `six` is the paper's. The others repeat its six B's on another graph, pinned at agent 0. The large
    families `random` and `scale-free` also pin a tenth of their agents.

    >>> example("six")
    <Network with agents: 6, states: 2, edges: 9, pinned: 1>
    """
    A = LEADERS[one_of("leader", leader, LEADERS)]
    if one_of("network", name, NAMES) == "six":
        if agents not in (None, 6):
            raise InputError(f"The network six has 6 agents, not {agents!r}. For other sizes, try random.")
        listeners, sources, weights = zip(*PAPER_EDGES, strict=True)
        graph = _edges(6, listeners, sources, weights)
        return Network(A=A, B=PAPER_B, graph=graph, pinning={PAPER_PINNED: 1}, Q=10, R=1)
    count = whole_number("agents", DEFAULT_AGENTS if agents is None else agents, 3, MAX_AGENTS)
    generator = np.random.default_rng(0)
    graph = _GRAPHS[name](np.arange(count), generator)
    share = PINNED_SHARE if name in ("random", "scale-free") else 0
    pinning = (generator.random(count) < share).astype(float)
    pinning[0] = 1
    B: list[Floats] = list(PAPER_B[np.arange(count) % 6, :, None])
    if name == "mixed":
        B[1::2] = [np.column_stack([matrix, generator.normal(0, 0.25, 2)]) for matrix in B[1::2]]
    return Network(A=A, B=B, graph=graph, pinning=pinning, Q=10, R=1)


def _edges(agents: int, listeners: ArrayLike, sources: ArrayLike, weights: ArrayLike = 1.0) -> Sparse:
    entries = np.broadcast_to(weights, np.shape(listeners))
    return sparse.csr_array((entries, (listeners, sources)), shape=(agents, agents))


def _both_ways(graph: Sparse) -> Sparse:
    return graph + graph.T


def _ring(agents: Ints) -> Sparse:
    return _edges(len(agents), agents, np.roll(agents, 1))


def _grid(agents: Ints) -> Sparse:
    width = math.ceil(math.sqrt(len(agents)))
    inner, lower = agents[agents % width > 0], agents[width:]
    return _both_ways(_edges(len(agents), inner, inner - 1) + _edges(len(agents), lower, lower - width))


def _tangle(agents: Ints, generator: np.random.Generator) -> Sparse:
    """A random tree, and one more random neighbour each."""
    listeners = np.concatenate([agents[1:], agents])
    sources = np.concatenate(
        [generator.integers(agents[1:]), generator.integers(len(agents), size=len(agents))]
    )
    return _with_random_weights(_edges(len(agents), listeners, sources), generator)


def _random(agents: Ints, generator: np.random.Generator) -> Sparse:
    """A ring, and two more random neighbours each."""
    others = _edges(len(agents), np.repeat(agents, 2), generator.integers(len(agents), size=2 * len(agents)))
    return _with_random_weights(_ring(agents) + others, generator)


def _scale_free(agents: Ints, generator: np.random.Generator) -> Sparse:
    """A tree of two-way links, in which each agent joins an earlier one, far more often one of the first."""
    parents = (agents[1:] * generator.random(len(agents) - 1) ** 4).astype(np.int64)
    return _with_random_weights(_both_ways(_edges(len(agents), agents[1:], parents)), generator)


def _with_random_weights(graph: Sparse, generator: np.random.Generator) -> Sparse:
    graph.data = generator.uniform(0.5, 1, graph.nnz)
    return graph


_GRAPHS: dict[str, Callable[[Ints, np.random.Generator], Sparse]] = {
    "chain": lambda agents, _: _edges(len(agents), agents[1:], agents[:-1]),
    "tree": lambda agents, _: _edges(len(agents), agents[1:], agents[:-1] // 2),
    "ring": lambda agents, _: _ring(agents),
    "two-way-ring": lambda agents, _: _both_ways(_ring(agents)),
    "grid": lambda agents, _: _grid(agents),
    "star": lambda agents, _: _both_ways(_edges(len(agents), agents[1:], 0 * agents[1:])),
    "tangle": _tangle,
    "mixed": _tangle,
    "random": _random,
    "scale-free": _scale_free,
}
NAMES = ("six", *_GRAPHS)
