"""The built-in team games."""

import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..checks import one_of, whole_number
from ..errors import InputError, option
from .game import MAX_ACTIONS, MAX_AGENTS, MAX_CHOICES, TeamGame

GRAPHS: dict[str, tuple[Any, ...]] = {
    "triangle": ("cycle_graph", 3),
    "5-cycle": ("cycle_graph", 5),
    "tetrahedron": ("tetrahedral_graph",),
    "cube": ("cubical_graph",),
    "petersen": ("petersen_graph",),
    "dodecahedron": ("dodecahedral_graph",),
}
"""NetworkX's generator of each, and its arguments."""


def chsh(modulus: int = 2) -> TeamGame:
    """The actions must sum to the product of the inputs (Clauser, Horne, Shimony and Holt, 1969)."""
    sizes, name = [modulus] * 2, "CHSH" if modulus == 2 else f"CHSH mod {modulus}"
    return TeamGame(
        None, lambda x, a: (sum(a) - math.prod(x)) % modulus == 0, inputs=sizes, actions=sizes, name=name
    )


def different_targets() -> TeamGame:
    """The agents need different targets, unless both private bits are 1. It is CHSH with other labels."""
    return TeamGame(
        None,
        lambda x, a: (a[0] == a[1]) == all(x),
        inputs=[2, 2],
        actions=[2, 2],
        name="Different targets",
    )


def odd_cycle(vertices: int = 5) -> TeamGame:
    """The agents colour one vertex alike, or neighbours differently (Cleve et al., 2004)."""
    if whole_number("vertices", vertices, 3, 39) % 2 == 0:
        raise InputError(f"{option('vertices')} must be odd, not {vertices}.")
    asked = np.eye(vertices) + np.roll(np.eye(vertices), 1, axis=1)
    return TeamGame(
        asked / asked.sum(),
        lambda x, a: (a[0] == a[1]) == (x[0] == x[1]),
        actions=[2, 2],
        name=f"Odd cycle of {vertices}",
    )


def magic_square() -> TeamGame:
    """One fills a row with even parity, one a column with odd parity, and they agree where these cross."""
    return TeamGame(
        None,
        lambda x, a: a[0][x[1]] == a[1][x[0]],
        inputs=[3, 3],
        actions=[["000", "011", "101", "110"], ["001", "010", "100", "111"]],
        name="Magic square",
    )


def ghz(agents: int = 3) -> TeamGame:
    """The inputs have an even sum, and the actions need the parity of half of it (Mermin, 1990)."""
    sizes = [2] * whole_number("agents", agents, 3, MAX_AGENTS)
    asked = np.indices(sizes).sum(axis=0) % 2 == 0
    return TeamGame(
        asked / asked.sum(), lambda x, a: sum(a) % 2 == sum(x) // 2 % 2, actions=sizes, name="GHZ"
    )


def fortnow_feige_lovasz() -> TeamGame:
    """x OR a must differ between the agents, whose inputs are never both 1. Entanglement does not help."""
    return TeamGame(
        np.array([[1, 1], [1, 0]]) / 3,
        lambda x, a: x[0] | a[0] != x[1] | a[1],
        actions=[2, 2],
        name="Fortnow–Feige–Lovász",
    )


def apart(agents: int = 2, targets: int = 3, reach: int = 2) -> TeamGame:
    """Each agent privately reaches a random `reach` of the `targets`, and all must choose different ones."""
    agents = whole_number("agents", agents, 2, MAX_AGENTS)
    targets = whole_number("targets", targets, 2, MAX_ACTIONS)
    subsets = list(itertools.combinations(range(targets), whole_number("reach", reach, 1, targets)))
    return TeamGame(
        None,
        lambda _, chosen: len(set(chosen)) == agents,
        inputs=[subsets] * agents,
        actions=[{subset: subset for subset in subsets}] * agents,
        name=f"Apart, each reaching {reach} of {targets} targets",
    )


def rendezvous(graph: Any = "triangle", agents: int = 2) -> TeamGame:
    """The agents start at independent uniform vertices, and must meet after one move each along an edge.

    `graph` is one of `GRAPHS` or a NetworkX graph. Every edge is two-way, and a loop lets an agent wait.
    """
    import networkx

    agents = whole_number("agents", agents, 2, MAX_AGENTS)
    if isinstance(graph, str):
        generator, *arguments = GRAPHS[one_of("graph", graph, GRAPHS)]
        title, graph = f"the {graph}", getattr(networkx, generator)(*arguments)
    elif isinstance(graph, networkx.Graph):
        title = f"{len(graph)} vertices"
    else:
        raise InputError(f"{option('graph')} must be a name, a file or a NetworkX graph, not {graph!r}.")
    whole_number("The number of vertices", len(graph), 1, MAX_CHOICES)
    moves = {vertex: list(near) for vertex, near in graph.to_undirected().adjacency()}
    if stuck := [vertex for vertex, near in moves.items() if not near]:
        raise InputError(f"The vertex {stuck[0]!r} has no edge to move along. Remove it, or give it a loop.")
    return TeamGame(
        None,
        lambda _, ends: len(set(ends)) == 1,
        inputs=[list(moves)] * agents,
        actions=[moves] * agents,
        name=f"Rendezvous on {title}",
    )


EXAMPLES: dict[str, Callable[..., TeamGame]] = {
    "apart": apart,
    "rendezvous": rendezvous,
    "different-targets": different_targets,
    "chsh": lambda: chsh(2),
    "chsh-mod-3": lambda: chsh(3),
    "odd-cycle": odd_cycle,
    "magic-square": magic_square,
    "ghz": ghz,
    "ffl": fortnow_feige_lovasz,
}


def example(name: str, **options: Any) -> TeamGame:
    """A built-in game, with the options of its function.

    >>> example("apart", targets=4)
    TeamGame('Apart, each reaching 2 of 4 targets', inputs=(6, 6), actions=(2, 2))
    """
    build = EXAMPLES[one_of("game, unless it is FILE.toml,", name, EXAMPLES)]
    if unused := [key for key in options if key not in inspect.signature(build).parameters]:
        raise InputError(f"{option(unused[0])} does not apply to the game {name}. Leave it out.")
    return build(**options)
