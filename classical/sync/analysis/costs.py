"""A policy's expected cost (Abouheaf and Gueaieb, Eq. 5) and its gradient, by the adjoint method.

The offsets x_i(0) − x_0(0) are independent N(0, I).
"""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Floats, Ints
from ..graphs import Sparse
from ..model import Model

INFINITE_HORIZON = 2**40
NEGLIGIBLE = 1e-9


class Doubling(NamedTuple):
    """Entry d holds F^h and the sum of the offsets' covariances over h steps, where h = 2^d."""

    powers: list[Floats]
    sums: list[Floats]


def doubling(loop: Floats, horizon: int = INFINITE_HORIZON) -> Doubling:
    """Smith's iteration, up to a horizon that is a power of two, or until the terms vanish or overflow."""
    powers, sums = [loop], [np.eye(len(loop))]
    with np.errstate(all="ignore"):
        while 2 ** (len(sums) - 1) < horizon and NEGLIGIBLE < np.abs(powers[-1]).max() < math.inf:
            sums.append(sums[-1] + powers[-1] @ sums[-1] @ powers[-1].T)
            powers.append(powers[-1] @ powers[-1])
    return Doubling(powers, sums)


def agent_costs(model: Model, gain: Floats) -> Floats:
    """Each agent's J_i (Eq. 5) under any dense gain. All are infinite if the closed loop is not stable."""
    network = model.network
    powers, sums = doubling(model.dense.closed_loop(gain))
    if not np.abs(powers[-1]).max() <= NEGLIGIBLE:
        return np.full(network.agents, math.inf)
    errors = model.dense.C @ sums[-1] @ model.dense.C.T
    inputs = gain @ errors @ gain.T
    weights = map(model.agent_weights, range(network.agents))
    return np.array([np.vdot(Q, errors) + np.vdot(R, inputs) for Q, R in weights]) / 2


def exact_cost(model: Model, gain: Sparse, horizon: int) -> tuple[float, Floats]:
    """The team's cost over a horizon, and its gradient by the stored entries of the gain."""
    dense, K = model.dense, gain.toarray()
    feedback = K @ dense.C
    powers, sums = doubling(dense.A + dense.B @ feedback, horizon)
    sum_adjoint = dense.C.T @ dense.Q @ dense.C + feedback.T @ dense.R @ feedback
    cost = float(np.vdot(sum_adjoint, sums[-1])) / 2
    if not cost < math.inf or (horizon == INFINITE_HORIZON and not np.abs(powers[-1]).max() <= NEGLIGIBLE):
        return math.inf, np.zeros(gain.nnz)
    power_adjoint = np.zeros_like(sum_adjoint)
    for power, partial in zip(powers[-2::-1], sums[-2::-1], strict=True):
        weighted = sum_adjoint @ power
        power_adjoint = weighted @ partial + power_adjoint @ power.T + power.T @ power_adjoint
        sum_adjoint = sum_adjoint + power.T @ weighted
    gradient = (dense.B.T @ power_adjoint + dense.R @ feedback @ sums[-1]) @ dense.C.T
    return cost, gradient[entry_rows(gain), gain.indices]


def sampled_cost(model: Model, gain: Sparse, horizon: int, starts: Floats) -> tuple[float, Floats]:
    """The same from a few starts, by a rollout and its adjoint, in time linear in the number of edges."""
    errors = np.empty((horizon, *starts.shape))
    offsets, cost = starts, 0.0
    for step in range(horizon):
        errors[step] = model.C @ offsets
        inputs = gain @ errors[step]
        cost += np.vdot(errors[step], model.Q @ errors[step]) + np.vdot(inputs, model.R @ inputs)
        offsets = model.step(offsets, inputs)
    gradient, costate, rows = np.zeros(gain.nnz), np.zeros_like(starts), entry_rows(gain)
    if not cost < math.inf:
        return math.inf, gradient
    A_t, B_t, C_t, gain_t = model.A.T, model.B.T, model.C.T, gain.T
    for measured in errors[::-1]:
        input_adjoint = model.R @ (gain @ measured) + B_t @ costate
        gradient += np.vecdot(input_adjoint.take(rows, axis=0), measured.take(gain.indices, axis=0))
        costate = A_t @ costate + C_t @ (model.Q @ measured + gain_t @ input_adjoint)
    return float(cost) / (2 * starts.shape[1]), gradient / starts.shape[1]


def entry_rows(gain: Sparse) -> Ints:
    """The row of each stored entry of a CSR matrix."""
    return np.repeat(np.arange(gain.shape[0]), np.diff(gain.indptr))
