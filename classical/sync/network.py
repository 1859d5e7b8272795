"""Agents on a graph and their costs: Abouheaf and Gueaieb's Eq. 1–6."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from ..checks import Floats, Ints, finite_array, positive_number, real_number
from ..errors import InputError
from .graphs import Names, Sparse, adjacency_matrix, refuse_unreached
from .matrices import cost_weight, cost_weights, in_agent_order, input_matrices, starts

MAX_WEIGHTS = 20_000_000


class Network:
    """Agents x_i ← A x_i + B_i u_i that should follow a leader x_0 ← A x_0.

    Agent i measures ε_i = Σ_j a_ij (x_j − x_i) + g_i (x_0 − x_i), and at each step pays
    ½ (ε_iᵀ Q_i ε_i + u_iᵀ R_ii u_i + Σ_j u_jᵀ R_ij u_j), where j runs over those that it listens to.

    Args:
        A: The dynamics. It may be left out if `learn` is given a simulator. B must then list every agent.
        B: One matrix for each agent, or one for all. A vector is a single input.
        graph: A dense or sparse matrix in which `graph[i, j] > 0` says that agent i listens to agent j, or
            a NetworkX graph in which an edge from j to i says so.
        pinning: Each agent's gain g_i on the leader, or a mapping from the names of the pinned agents.
        Q, R: A number or a matrix for all agents, or a list or mapping with one for each.
        R_neighbours: R_ij, which is otherwise R_jj. In the forms of R, entry j prices agent j's input for
            all that listen to it. A mapping from pairs (i, j) sets single edges.
        names: The agents' names, in order. Default: 0, 1, …, or the nodes of a NetworkX graph.
        sample_time: The length of a step. A and B are then those of dx/dt = A x + B u, and each input is held
            for a step. The attributes `A` and `B` are the sampled ones. Q and R still price one step.

    >>> chain = Network(A=[[1.0]], B=[[1.0]], graph=[[0, 0], [1, 0]], pinning=[1, 0])
    >>> chain.agents, chain.edges
    (2, 1)
    """

    def __init__(
        self,
        *,
        A: ArrayLike | None = None,
        B: Any,
        graph: Any,
        pinning: Any,
        Q: Any = 1.0,
        R: Any = 1.0,
        R_neighbours: Any = None,
        names: Names | None = None,
        sample_time: float | None = None,
    ) -> None:
        self.weights, self.names = adjacency_matrix(graph, names)
        self.A = None if A is None else _dynamics(A)
        self.pinning = _pinning_gains(pinning, self.names)
        states = None if self.A is None else len(self.A)
        self._refuse_oversize(states or 1)  # Before the agents' B are stacked, and again with their inputs.
        self.B, self.input_sizes = input_matrices(B, states, self.names)
        self._refuse_oversize(max(self.B.shape[1:]))
        self.sample_time = None if sample_time is None else positive_number("sample_time", sample_time)
        if self.sample_time is not None:
            self.A, self.B = _zero_order_hold(self.A, self.B, self.sample_time)
        self.Q = cost_weights("Q", Q, np.full(self.agents, self.states), self.names, definite=False)
        self.R = cost_weights("R", R, self.input_sizes, self.names, definite=True)
        self.R_neighbours = self._edge_weights(R_neighbours)
        """R_ij of each edge, in the order of `weights.data`."""
        refuse_unreached(self.weights, self.pinning, self.names)

    @property
    def agents(self) -> int:
        """The number of agents, without the leader."""
        return len(self.names)

    @property
    def edges(self) -> int:
        """The number of directed edges between agents."""
        return int(self.weights.nnz)

    @property
    def states(self) -> int:
        """The size of one agent's state."""
        return int(self.B.shape[1])

    @property
    def size(self) -> int:
        """The number of states of all agents together."""
        return self.agents * self.states

    @cached_property
    def first_input(self) -> Ints:
        """Agent i's inputs are `first_input[i]:first_input[i + 1]` of all the stacked inputs."""
        return starts(self.input_sizes)

    @cached_property
    def laplacian(self) -> Sparse:
        """The graph's Laplacian, with the pinning gains added to its diagonal."""
        return (sparse.diags_array(self.weights.sum(axis=1) + self.pinning) - self.weights).tocsr()

    @cached_property
    def error_matrix(self) -> Sparse:
        """Eq. 3: it takes the stacked offsets x_i − x_0 to the stacked tracking errors."""
        return sparse.kron(-self.laplacian, sparse.eye_array(self.states), format="csr")

    def __str__(self) -> str:
        pinned = np.count_nonzero(self.pinning)
        return f"agents: {self.agents:,}, states: {self.states}, edges: {self.edges:,}, pinned: {pinned:,}"

    def __repr__(self) -> str:
        return f"<Network with {self}>"

    def _refuse_oversize(self, block: int) -> None:
        weights = (self.agents + self.edges) * block**2
        if weights > MAX_WEIGHTS:
            raise InputError(
                f"(agents + edges) × (states or inputs)² is {weights:,}, and the limit is {MAX_WEIGHTS:,}. "
                "Use a smaller network."
            )

    def _edge_weights(self, given: Any) -> Floats:
        sources = self.weights.indices
        place = {name: agent for agent, name in enumerate(self.names)} if isinstance(given, Mapping) else {}
        if given is not None and (not place or all(key in place for key in given)):
            by_source = cost_weights("R_neighbours", given, self.input_sizes, self.names, definite=False)
            return np.asarray(by_source[sources])
        by_edge: Floats = self.R[sources]
        for pair, value in (given or {}).items():
            edge = self._edge(pair, place)
            size = self.input_sizes[sources[edge]]
            label = f"R_neighbours of {pair!r}"
            by_edge[edge, :size, :size] = cost_weight(label, value, size, definite=False)
        return by_edge

    def _edge(self, pair: Any, place: Mapping[Any, int]) -> int:
        if isinstance(pair, tuple) and len(pair) == 2 and all(name in place for name in pair):
            first, last = self.weights.indptr[place[pair[0]] : place[pair[0]] + 2]
            found = np.flatnonzero(self.weights.indices[first:last] == place[pair[1]])
            if found.size:
                return int(first + found[0])
        raise InputError(f"R_neighbours names {pair!r}, which is no pair (i, j) in which i listens to j.")


def _dynamics(A: ArrayLike) -> Floats:
    matrix = np.atleast_2d(finite_array("A", A))
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size == 0:
        raise InputError(f"A must be a square matrix, but its shape is {np.shape(A)}.")
    return matrix


def _zero_order_hold(A: Floats | None, B: Floats, step: float) -> tuple[Floats, Floats]:
    """e^(Ah) and ∫₀ʰ e^(At) dt B, from one matrix exponential (Van Loan, 1978)."""
    if A is None:
        raise InputError("sample_time needs A, to sample B. Without A, give the B of one step and omit it.")
    with np.errstate(all="ignore"):
        exponential = linalg.expm(np.block([[step * A, np.eye(len(A))], [0 * A, 0 * A]]))
        sampled, mean = np.hsplit(exponential[: len(A)], 2)
        held = step * mean @ B
    if not (np.isfinite(sampled).all() and np.isfinite(held).all()):
        raise InputError(f"A overflows in a sample_time of {step:g}. Give both in the same unit of time.")
    return sampled.copy(), held


def _pinning_gains(pinning: Any, names: Names) -> Floats:
    if isinstance(pinning, Mapping):
        pinning = {name: real_number(f"pinning of agent {name!r}", gain) for name, gain in pinning.items()}
    gains = finite_array("pinning", in_agent_order("pinning", pinning, names, default=0.0))
    if gains.shape != (len(names),):
        raise InputError(
            f"pinning must hold a gain for each of the {len(names):,} agents, not shape {gains.shape}. "
            "Give 0 for those that do not hear the leader, or give only the others by name."
        )
    if (gains < 0).any():
        agent = int(np.argmax(gains < 0))
        raise InputError(f"pinning of agent {names[agent]!r} is {gains[agent]:g}. It must not be negative.")
    return gains
