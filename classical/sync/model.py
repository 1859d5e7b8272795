"""The whole network as one linear system: Abouheaf and Gueaieb, Eq. 1–6, stacked. No learner sees it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..checks import Floats
from ..errors import InputError
from .graphs import Sparse
from .matrices import block_diagonal
from .network import Network


class Dense(NamedTuple):
    """A model's matrices as arrays, for small networks."""

    A: Floats
    B: Floats
    C: Floats
    Q: Floats
    R: Floats

    def closed_loop(self, gain: Floats) -> Floats:
        """A + BKC, which advances the offsets under u = K ε."""
        return self.A + self.B @ gain @ self.C


class Model:
    """δ ← A δ + B u and ε = C δ, where δ stacks the offsets x_i − x_0. The team pays ½ (εᵀQε + uᵀRu).

    The closed loop is kept as its factors, because around a hub their product is dense.
    """

    def __init__(self, network: Network, dynamics: Floats | None = None) -> None:
        dynamics = network.A if dynamics is None else dynamics
        if dynamics is None:
            raise InputError("The network has no A. Give it one, or give learn a simulator.")
        self.network = network
        self.dynamics = dynamics
        self._states = np.full(network.agents, network.states)
        self.A = self._for_each_agent(dynamics)
        self.B = block_diagonal(network.B, self._states, network.input_sizes)
        self.C = network.error_matrix

    @cached_property
    def drift(self) -> Sparse:
        """A − I: the offsets' change in a step without input."""
        return self._for_each_agent(self.dynamics - np.eye(self.network.states))

    @cached_property
    def Q(self) -> Sparse:
        """The weight of the stacked errors in the team's cost."""
        return block_diagonal(self.network.Q, self._states, self._states)

    @cached_property
    def R(self) -> Sparse:
        """Each input is paid for by its own agent and by all that listen to it."""
        network = self.network
        total = network.R.copy()
        np.add.at(total, network.weights.indices, network.R_neighbours)
        return block_diagonal(total, network.input_sizes, network.input_sizes)

    @cached_property
    def dense(self) -> Dense:
        """The same matrices as arrays."""
        return Dense(*(matrix.toarray() for matrix in (self.A, self.B, self.C, self.Q, self.R)))

    def agent_weights(self, agent: int) -> tuple[Floats, Floats]:
        """Dense Q and R over all the errors and inputs, for one agent's cost (Eq. 6)."""
        network = self.network
        Q, R = np.zeros_like(network.Q), np.zeros_like(network.R)
        edges = slice(*network.weights.indptr[agent : agent + 2])
        Q[agent], R[agent] = network.Q[agent], network.R[agent]
        R[network.weights.indices[edges]] = network.R_neighbours[edges]
        return (
            block_diagonal(Q, self._states, self._states).toarray(),
            block_diagonal(R, network.input_sizes, network.input_sizes).toarray(),
        )

    def unstabilisable_agents(self) -> list[int]:
        """Those with a mode that neither decays nor responds to their input, by Hautus's test."""
        A, B = self.dynamics, self.network.B
        # Neither the inputs' units nor a short step may look like a loss of rank.
        directions = B / np.maximum(np.abs(B).max(axis=1, keepdims=True), np.finfo(float).tiny)
        is_unstabilisable = np.zeros(len(B), dtype=bool)
        for mode in np.linalg.eigvals(A):
            if abs(mode) > 1 - 1e-9:
                shifted = np.broadcast_to(1e3 * (A - mode * np.eye(len(A))), (len(B), *A.shape))
                ranks = np.linalg.matrix_rank(np.concatenate([shifted, directions], axis=2), tol=1e-9)
                is_unstabilisable |= ranks < len(A)
        return list(map(int, np.flatnonzero(is_unstabilisable)))

    def step(self, offsets: Floats, inputs: Floats) -> Floats:
        """The next offsets (Eq. 1 less Eq. 2). Arrays have a column for each episode."""
        next_offsets: Floats = self.A @ offsets
        next_offsets += self.B @ inputs
        return next_offsets

    def stage_cost(self, errors: Floats, inputs: Floats) -> float:
        """What the team pays in one step (Eq. 6), summed over any columns."""
        return float(np.vdot(errors, self.Q @ errors) + np.vdot(inputs, self.R @ inputs)) / 2

    def held(self, steps: int) -> tuple[Sparse, Sparse]:
        """The A and B of several steps at once, during which the input is held."""
        if steps == 1:
            return self.A, self.B
        states, identity = self.network.states, np.eye(self.network.states)
        power = np.linalg.matrix_power(np.block([[self.dynamics, identity], [0 * identity, identity]]), steps)
        A, total = np.hsplit(power[:states], 2)
        return self._for_each_agent(A), self._for_each_agent(total) @ self.B

    def _for_each_agent(self, block: Floats) -> Sparse:
        return sparse.kron(sparse.eye_array(self.network.agents), sparse.csr_array(block), format="csr")
