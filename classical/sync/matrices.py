"""B, Q and R of Eq. 1 and 6, from the forms that users write. Unequal blocks are padded with zeros."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ..checks import Floats, Ints, finite_array
from ..errors import InputError
from .graphs import Names, Sparse, name_some

MAX_STATES = 32
MAX_INPUTS = 32


def in_agent_order(option: str, values: Any, names: Names, default: float | None = None) -> Any:
    """A mapping from agents' names as a list. Anything else is returned as it is."""
    if not isinstance(values, Mapping):
        return values
    known = set(names)
    for name in values:
        if name not in known:
            raise InputError(
                f"{option} names {name!r}, but the graph has {name_some(names, range(len(names)))}."
            )
    missing = [agent for agent, name in enumerate(names) if name not in values]
    if missing and default is None:
        raise InputError(f"{option} has no entry for {name_some(names, missing)}. Give one for every agent.")
    return [values.get(name, default) for name in names]


def input_matrices(B: Any, states: int | None, names: Names) -> tuple[Floats, Ints]:
    """Each agent's B, as (agents, states, most inputs), and its number of inputs."""
    if sparse.issparse(B):
        raise InputError("B must be dense. Give B.toarray().")
    entries = in_agent_order("B", B, names)
    if not isinstance(B, Mapping) and _is_shared(B, states, len(names)):
        shared = _input_matrix("B", entries, states)
        return np.broadcast_to(shared, (len(names), *shared.shape)), np.full(len(names), shared.shape[1])
    if len(entries) != len(names):
        raise InputError(
            f"B has {len(entries):,} entries, but the graph has {len(names):,} agents. Give one matrix for "
            "each agent, or with A, a single one with a row for each state."
        )
    states = states or len(_input_matrix(f"B of agent {names[0]!r}", entries[0], None))
    blocks = [
        _input_matrix(f"B of agent {name!r}", entry, states)
        for name, entry in zip(names, entries, strict=True)
    ]
    sizes = np.array([block.shape[1] for block in blocks])
    padded = np.zeros((len(names), states, sizes.max()))
    for agent, block in enumerate(blocks):
        padded[agent, :, : block.shape[1]] = block
    return padded, sizes


def cost_weights(option: str, value: Any, sizes: Ints, names: Names, *, definite: bool) -> Floats:
    """A weight for each agent, from a number or a matrix for all, or a list of either."""
    entries = in_agent_order(option, value, names)
    padded = np.zeros((len(names), sizes.max(), sizes.max()))
    if _depth(entries) in (0, 2) and not isinstance(value, Mapping):
        for size, agent in zip(*np.unique(sizes, return_index=True), strict=True):
            label = option if sizes.min() == sizes.max() else f"{option} of agent {names[agent]!r}"
            padded[sizes == size, :size, :size] = cost_weight(label, entries, size, definite=definite)
        return padded
    if len(entries) != len(names):
        raise InputError(
            f"{option} is a list of {len(entries):,}, but there are {len(names):,} agents. Give a number, a "
            "square matrix, or one of either for each agent."
        )
    for agent, (name, size) in enumerate(zip(names, sizes, strict=True)):
        label = f"{option} of agent {name!r}"
        padded[agent, :size, :size] = cost_weight(label, entries[agent], size, definite=definite)
    return padded


def cost_weight(label: str, value: Any, size: int, *, definite: bool) -> Floats:
    """A symmetric matrix with no negative eigenvalue. A number stands for that multiple of the identity."""
    given = finite_array(label, value)
    matrix = given * np.eye(size) if given.ndim == 0 else given
    if matrix.shape != (size, size):
        raise InputError(
            f"{label} must be a number or a {size}×{size} matrix, but its shape is {given.shape}."
        )
    rounding = 1e-10 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding:
        raise InputError(f"{label} must be symmetric, not {matrix.tolist()}.")
    lowest = float(given) if given.ndim == 0 else np.linalg.eigvalsh(matrix)[0]
    if lowest < -rounding or (definite and lowest <= 0):
        kind = "positive definite" if definite else "positive semidefinite"
        raise InputError(f"{label} must be {kind}, but it has the eigenvalue {lowest:.4g}.")
    return (matrix + matrix.T) / 2


def block_diagonal(blocks: Floats, heights: Ints, widths: Ints) -> Sparse:
    """Padded blocks along a diagonal, each cut to its own height and width."""
    agent, row, column = np.nonzero(blocks)
    top, left = starts(heights), starts(widths)
    places = (top[agent] + row, left[agent] + column)
    return sparse.csr_array((blocks[agent, row, column], places), shape=(top[-1], left[-1]))


def starts(sizes: Ints) -> Ints:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def _depth(value: Any) -> int | None:
    """The number of axes, or None where the entries differ in shape."""
    try:
        return int(np.ndim(value))
    except ValueError:
        return None


def _is_shared(B: Any, states: int | None, agents: int) -> bool:
    """Whether B is one matrix for all, and not a list of one for each agent."""
    depth = _depth(B)
    if depth == 0:
        return True
    is_list_of_arrays = isinstance(B, list | tuple) and all(isinstance(entry, np.ndarray) for entry in B)
    if states is None or depth not in (1, 2) or is_list_of_arrays:
        return False
    if np.shape(B) == (agents, states) == (states, agents) and states > 1:
        raise InputError(
            f"B is {states}×{states}, which could be one matrix for all {agents} agents or a vector for "
            "each. Give a list of one matrix for each agent, with a row for each state."
        )
    return len(B) == states


def _input_matrix(label: str, value: Any, states: int | None) -> Floats:
    given = finite_array(label, value)
    matrix = given.reshape(-1, 1) if given.ndim < 2 else given
    if matrix.ndim != 2 or matrix.size == 0 or states not in (None, len(matrix)):
        rows = "a row for each state" if states is None else f"{states} rows, one for each state,"
        raise InputError(
            f"{label} must have {rows} and a column for each input, but its shape is {given.shape}."
        )
    if len(matrix) > MAX_STATES or matrix.shape[1] > MAX_INPUTS:
        raise InputError(
            f"{label} has shape {matrix.shape}. The limits are {MAX_STATES} states and {MAX_INPUTS} inputs."
        )
    return matrix
