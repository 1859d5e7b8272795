"""Reference policies from Riccati equations: the team's LQR, feedback Nash, and best responses.

They are our addition, for small networks. They use the model, and gains that see every agent.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...checks import Floats
from ...errors import InputError
from ..model import Model
from .costs import agent_costs

MAX_STATES = 200
MAX_NASH_WORK = 3e9
NASH_TOLERANCE = 1e-10
MAX_DOUBLINGS = 60


class Evaluation(NamedTuple):
    """A policy u = K ε, from offsets x_i(0) − x_0(0) that are independent N(0, I)."""

    gain: Floats
    agent_costs: Floats
    spectral_radius: float
    savings: Floats
    """The share of its cost that each agent saves by its best response. NaN where that has no meaning."""

    @property
    def cost(self) -> float:
        """The team's cost: the sum of the agents' J_i (Eq. 5)."""
        return float(self.agent_costs.sum())


class References(NamedTuple):
    """The policies to compare a learned one with."""

    nothing: Evaluation
    team: Evaluation | None
    """None where no policy can synchronise the network."""
    nash: Evaluation | None
    """None where the coupled Riccati iteration does not converge."""


def references(model: Model) -> References:
    """Evaluate doing nothing, the team optimum and the feedback Nash equilibrium."""
    _refuse_large(model)
    team = team_optimum(model)
    nash = None if team is None else nash_equilibrium(model)
    return References(
        nothing=evaluate(model, np.zeros(model.B.T.shape)),
        team=None if team is None else evaluate(model, team),
        nash=None if nash is None else evaluate(model, nash),
    )


def evaluate(model: Model, gain: Floats) -> Evaluation:
    """The exact costs of a dense gain, (all inputs, all states), and each agent's best response to it."""
    _refuse_large(model)
    costs = agent_costs(model, gain)
    savings = np.full(len(costs), math.nan)
    for agent in np.flatnonzero(np.isfinite(costs) & (costs > 0)):
        savings[agent] = max(1 - best_response_cost(model, gain, int(agent)) / costs[agent], 0.0)
    radius = float(np.abs(np.linalg.eigvals(model.dense.closed_loop(gain))).max())
    return Evaluation(gain, costs, radius, savings)


def team_optimum(model: Model) -> Floats | None:
    """The gain that minimises the sum of all the agents' costs."""
    A, B, C, Q, R = model.dense
    value = riccati(A, B, C.T @ Q @ C, R)
    return None if value is None else _on_errors(-np.linalg.solve(R + B.T @ value @ B, B.T @ value @ A), C)


def nash_equilibrium(model: Model) -> Floats | None:
    """The feedback Nash equilibrium that is the limit of ever longer games."""
    A, B, C, _, _ = model.dense
    network = model.network
    Qs, Rs = map(np.array, zip(*map(model.agent_weights, range(network.agents)), strict=True))
    stage = values = C.T @ Qs @ C
    owners, inputs = np.repeat(np.arange(network.agents), network.input_sizes), np.arange(B.shape[1])
    feedback = np.zeros_like(B.T)
    with np.errstate(all="ignore"):
        for iteration in range(int(np.clip(MAX_NASH_WORK / (network.agents * len(A) ** 3), 300, 5_000))):
            slopes = (B.T @ values)[owners, inputs]
            try:
                previous, feedback = feedback, -np.linalg.solve(Rs[owners, inputs] + slopes @ B, slopes @ A)
            except np.linalg.LinAlgError:
                break
            change = np.abs(feedback - previous).max()
            if not change < math.inf:
                break
            if iteration > len(A) and change <= NASH_TOLERANCE * np.abs(feedback).max():
                return _on_errors(feedback, C)
            loop = A + B @ feedback
            values = stage + feedback.T @ Rs @ feedback + loop.T @ values @ loop
    return None


def best_response_cost(model: Model, gain: Floats, agent: int) -> float:
    """The least that an agent can pay while the others keep their gains."""
    A, B, C, _, _ = model.dense
    Q, R = model.agent_weights(agent)
    own = slice(*model.network.first_input[agent : agent + 2])
    others = gain @ C
    others[own] = 0
    value = riccati(A + B @ others, B[:, own], C.T @ Q @ C + others.T @ R @ others, R[own, own])
    return math.nan if value is None else float(np.trace(value)) / 2


def riccati(A: Floats, B: Floats, Q: Floats, R: Floats, tolerance: float = 1e-12) -> Floats | None:
    """The discrete Riccati equation's solution, by structure-preserving doubling, or None if it diverges.

    B, Q and R may be stacks of matrices, for as many equations.
    """
    gramian, value = B @ np.linalg.solve(R, B.mT), Q
    A, identity = np.broadcast_to(A, Q.shape), np.eye(len(A))
    with np.errstate(all="ignore"):
        for _ in range(MAX_DOUBLINGS):
            coupling = identity + gramian @ value
            if not (np.abs(coupling).max() < 1e15 and np.isfinite(A).all()):
                break
            try:
                solved = np.linalg.solve(coupling, np.concatenate([A, gramian], axis=-1))
            except np.linalg.LinAlgError:
                break
            advanced, spread = np.split(solved, 2, axis=-1)
            increment = A.mT @ (value @ advanced)
            value = value + (increment + increment.mT) / 2
            change, size = np.abs(increment).max(axis=(-2, -1)), np.abs(value).max(axis=(-2, -1))
            if (change <= tolerance * size).all() and np.isfinite(size).all():
                return np.asarray(value)
            gramian = gramian + A @ spread @ A.mT
            A = A @ advanced
    return None


def _on_errors(feedback: Any, C: Floats) -> Floats:
    """A gain on the offsets, as a gain on the errors ε = C δ."""
    return np.asarray(np.linalg.solve(C.T, feedback.T).T, dtype=float)


def _refuse_large(model: Model) -> None:
    if model.network.size > MAX_STATES:
        raise InputError(
            f"Exact costs and references need agents × states of at most {MAX_STATES}, "
            f"not {model.network.size:,}. Use a smaller network."
        )
