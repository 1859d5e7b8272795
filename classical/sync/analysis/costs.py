"""A policy's expected cost (Abouheaf and Gueaieb, Eq. 5) and its gradient, by the adjoint method.

The offsets x_i(0) − x_0(0) are independent N(0, I).
"""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Floats, Ints
from ...compiled import summing_kernel
from ..graphs import Sparse
from ..model import Model
from ..network import Network
from .rollouts import EXPLODED, fastest_rate, motion, running_sum

INFINITE_HORIZON = 2**40
NEGLIGIBLE = 1e-7
MAX_EXACT_STATES = 600
SEARCH_SAMPLE, REPORTED_SAMPLE = 6_000, 40_000
"""The least numbers in a set of random starts, to search for a gain and to report its cost."""
TAIL = 0.005
HOLD = 0.5
"""How far the fastest mode may move while `SampledCost` holds an input, relative to its size."""
DIED_OUT = 0.1
"""The mean squared norm at which rollouts end. A mode that does not decay keeps about 1."""
MAX_STORED = 2.5e7
MIN_STEPS, MAX_STEPS = 128, 4_096


class Slope(NamedTuple):
    """The team's cost at a gain, and what is needed to descend it."""

    value: float
    gradient: Floats
    """By the gain's stored entries."""
    error_power: Floats
    """Each tracking error's expected sum of squares, (all states,)."""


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
            powers[-1][np.abs(powers[-1]) < 1e-100] = 0  # Subnormal numbers are slow.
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


def team_cost(model: Model, gain: Sparse, seed: int) -> float:
    """The sum of the agents' J_i under a stable gain: exact up to `MAX_EXACT_STATES`, and else estimated."""
    if model.network.size <= MAX_EXACT_STATES:
        return dense_cost(model, gain)
    starts = random_starts(model.network, np.random.default_rng(seed), REPORTED_SAMPLE)
    with np.errstate(all="ignore"):
        bulk, offsets = _cost_of_runs(model, gain, starts, TAIL)
        # Slow modes take most of the steps and little of the cost, so one start for each state follows them.
        return bulk + _cost_of_runs(model, gain, offsets[:, : model.network.states], 0.0)[0]


def _cost_of_runs(model: Model, gain: Sparse, starts: Floats, tail: float) -> tuple[float, Floats]:
    """The mean cost until the runs die out or a step costs `tail` of the mean step, and the offsets then."""
    steps, paid, total = [], [], 0.0
    for step, offsets in motion(model, gain, starts):
        errors, size = model.C @ offsets, np.vdot(offsets, offsets) / starts.shape[1]
        if not size < EXPLODED**2:
            return math.inf, offsets
        steps.append(step)
        paid.append(model.stage_cost(errors, gain @ errors))
        total += paid[-1]
        if size < DIED_OUT or paid[-1] * len(paid) < tail * total:
            break
    return float(running_sum(np.array(steps), np.array(paid))[-1] / starts.shape[1]), offsets


def idle_cost(model: Model) -> float:
    """The team's exact cost with no input, at any size. Each error then follows ε_i ← A ε_i by itself."""
    powers, sums = doubling(model.dynamics)
    if not np.abs(powers[-1]).max() <= NEGLIGIBLE:
        return math.inf
    variances = model.network.laplacian.power(2).sum(axis=1)
    return float(variances @ np.tensordot(model.network.Q, sums[-1])) / 2


def dense_cost(model: Model, gain: Sparse) -> float:
    """The team's exact cost, from the Lyapunov equation. It is infinite if the closed loop is not stable."""
    with np.errstate(all="ignore"):
        loop, weight = _closed_loop(model, gain)
        return _total(weight, doubling(loop), INFINITE_HORIZON)


def exact_cost(model: Model, gain: Sparse, horizon: int) -> Slope:
    """The team's cost over a horizon, and its gradient by the stored entries of the gain."""
    loop, sum_adjoint = _closed_loop(model, gain)
    powers, sums = solution = doubling(loop, horizon)
    cost = _total(sum_adjoint, solution, horizon)
    if cost == math.inf:
        return Slope(cost, np.zeros(gain.nnz), np.zeros(len(loop)))
    if horizon == INFINITE_HORIZON:
        for power in powers[:-1]:
            sum_adjoint = sum_adjoint + power.T @ sum_adjoint @ power
        power_adjoint = sum_adjoint @ loop @ sums[-1]
    else:
        power_adjoint = np.zeros_like(sum_adjoint)
        for power, partial in zip(powers[-2::-1], sums[-2::-1], strict=True):
            weighted = sum_adjoint @ power
            power_adjoint = weighted @ partial + power_adjoint @ power.T + power.T @ power_adjoint
            sum_adjoint = sum_adjoint + power.T @ weighted
    C = model.dense.C
    gradient = (model.B.T @ power_adjoint + model.R @ (gain @ C) @ sums[-1]) @ C.T
    return Slope(cost, gradient[entry_rows(gain), gain.indices], np.vecdot(C @ sums[-1], C))


def _closed_loop(model: Model, gain: Sparse) -> tuple[Floats, Floats]:
    """F, and the W for which a step costs ½ δᵀWδ."""
    C = model.dense.C
    feedback = gain @ C
    return model.dense.A + model.B @ feedback, C.T @ (model.Q @ C) + feedback.T @ (model.R @ feedback)


def _total(weight: Floats, solution: Doubling, horizon: int) -> float:
    cost = float(np.vdot(weight, solution.sums[-1])) / 2
    has_ended = horizon < INFINITE_HORIZON or np.abs(solution.powers[-1]).max() <= NEGLIGIBLE
    return cost if has_ended and 0 <= cost < math.inf else math.inf


def random_starts(network: Network, generator: np.random.Generator, numbers: int = SEARCH_SAMPLE) -> Floats:
    """Offsets, (all states, starts), for Hutchinson's estimate of the expected cost.

    Each start moves one state of every agent, with random signs. So only terms between agents are sampled.
    The set is scaled to give the tracking errors their expected power, which removes much of that noise.
    """
    repeats = math.ceil(numbers / (network.size * network.states))
    signs = generator.choice([-1.0, 1.0], (network.agents, repeats))
    signs *= math.sqrt(repeats * (network.laplacian.data**2).sum() / ((network.laplacian @ signs) ** 2).sum())
    return np.kron(signs, math.sqrt(network.states) * np.eye(network.states))


class SampledCost:
    """The cost of gains near a given one, from rollouts and their adjoint, in time linear in the edges.

    Where the plant is sampled fast, each input is held for `stride` steps. That approximation guides the
    search only: no reported cost comes from it.
    """

    def __init__(self, model: Model, near: Sparse, starts: Floats, horizon: int = INFINITE_HORIZON) -> None:
        self.stride = max(int(HOLD / fastest_rate(model, near)), 1)
        affordable = int(np.clip(MAX_STORED / starts.size, MIN_STEPS, MAX_STEPS))
        self._steps = min(math.ceil(horizon / self.stride), affordable)
        self.horizon = self._steps * self.stride
        """The most steps of the plant that a rollout covers."""
        self._model, self._starts = model, starts
        self._A, self._B = model.held(self.stride)

    def value(self, gain: Sparse, bound: float = math.inf) -> float:
        """The cost, or infinity as soon as it passes `bound`."""
        return self._roll_out(gain, bound, None)

    def steps(self, gain: Sparse) -> int:
        """How many held steps a rollout of this gain takes."""
        errors: list[Floats] = []
        self._roll_out(gain, math.inf, errors)
        return len(errors)

    def slope(self, gain: Sparse) -> Slope:
        """The cost and its gradient."""
        model, errors = self._model, list[Floats]()
        gradient, power = np.zeros(gain.nnz), np.zeros(len(self._starts))
        cost, costate = self._roll_out(gain, math.inf, errors), np.zeros_like(self._starts)
        A_t, B_t, C_t, gain_t = self._A.T, self._B.T, model.C.T, gain.T
        while errors and cost < math.inf:
            measured = errors.pop().astype(float)
            weight = self._weight(len(errors))
            input_adjoint = weight * (model.R @ (gain @ measured)) + B_t @ costate
            _add_products(gradient, gain.indptr, gain.indices, input_adjoint, measured)
            power += weight * np.einsum("ij,ij->i", measured, measured)
            costate = A_t @ costate + C_t @ (weight * (model.Q @ measured) + gain_t @ input_adjoint)
        return Slope(cost, gradient, power)

    def _weight(self, index: int) -> float:
        """The trapezoid rule, for a sum over every step and a mean over the starts."""
        return float((self.stride if index else (self.stride + 1) / 2) / self._starts.shape[1])

    def _roll_out(self, gain: Sparse, bound: float, errors: list[Floats] | None) -> float:
        model, offsets, cost = self._model, self._starts, 0.0
        with np.errstate(all="ignore"):
            for index in range(self._steps):
                measured = model.C @ offsets
                inputs = gain @ measured
                cost += self._weight(index) * model.stage_cost(measured, inputs)
                if errors is not None:
                    errors.append(measured.astype(np.float32))
                offsets = self._A @ offsets + self._B @ inputs
                size = np.vdot(offsets, offsets) / offsets.shape[1]
                if not (cost <= bound and size < EXPLODED**2):
                    return math.inf
                if size < DIED_OUT:
                    break
        return cost


@summing_kernel
def _add_products(entries: Floats, first_entry: Ints, columns: Ints, left: Floats, right: Floats) -> None:
    """Add left rightᵀ to a CSR matrix, at its stored entries only."""
    for row in range(len(left)):
        for entry in range(first_entry[row], first_entry[row + 1]):
            total = 0.0
            for start in range(left.shape[1]):
                total += left[row, start] * right[columns[entry], start]
            entries[entry] += total


def entry_rows(gain: Sparse) -> Ints:
    """The row of each stored entry of a CSR matrix."""
    return np.repeat(np.arange(gain.shape[0]), np.diff(gain.indptr))
