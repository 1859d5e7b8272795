"""The control for a controller that is asked only now and then, and keeps its control in between.

The best such control is close to the mean of the optimal control over the hold. Along an optimal path ∇J
drifts by −∇Q − (∂f/∂x)ᵀ∇J, and near the path ∇J stands for the state. So that mean is nearly linear in ∇J
and the control, however sharp J itself is.

Over a hold longer than the closed loop's time constants, the mean overshoots. With a quadratic critic, the
discrete Riccati recursion is tried too.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...checks import Floats, positive_number
from ...errors import InputError, RunError
from ..arrays import Array, interpolate, times_vector, to_numpy
from ..core.feedback import Feedback, Time
from ..core.simulation import FINENESS, simulate, starting_states
from ..problem import Problem
from .quadratic import QuadraticCritic
from .settings import SETTINGS

MAX_PERIODS = 20_000


@dataclass(frozen=True, eq=False)
class ZeroOrderHold:
    """The free control for the coming hold, as [v, ∇J, 1] times a matrix that depends on time."""

    times: Floats
    matrices: Floats

    def __call__(self, feedback: Feedback, x: Floats, t: Time) -> Array:
        """The free controls."""
        matrix = interpolate(self.times, self.matrices, t).mT
        return times_vector(matrix[..., :-1], _regressors(feedback, x, t)) + matrix[..., -1]

    def scaled(self, share: float) -> "ZeroOrderHold":
        """With this share of the correction to v. The last matrix makes none."""
        return ZeroOrderHold(self.times, share * self.matrices + (1 - share) * self.matrices[-1])


def checked_hold(hold: float, horizon: float) -> float:
    """The hold, if it is neither too short nor longer than the horizon."""
    hold, shortest = positive_number("hold", hold), horizon / MAX_PERIODS
    if not shortest <= hold <= horizon:
        raise InputError(f"hold must be from {shortest:g} to the horizon, {horizon:g}, not {hold:g}.")
    return hold


def fit_zero_order_holds(problem: Problem, feedback: Feedback, hold: float, seed: int) -> list[ZeroOrderHold]:
    """Candidates, by least squares at some multiples of the hold, on paths and all over the region."""
    from ..core import probing, scaling
    from ..core.rollout import Rollout, brownian_increments, closed_loop, roll_out
    from ..core.system import torch_settings
    from .discrete_riccati import riccati_controls

    rng, count, m = np.random.default_rng(seed), SETTINGS.hold_paths + 4 * problem.states, problem.inputs
    with torch_settings():
        system = probing.checked_system(problem)
        steps = scaling.find_clock(system).grid(FINENESS)
    periods = np.arange(math.ceil(problem.horizon / hold - 1e-6))
    if len(periods) > SETTINGS.hold_nodes:
        nodes = steps[np.linspace(0, len(steps) - 1, SETTINGS.hold_nodes).astype(int)]
        periods = np.unique(np.minimum(nodes // hold, periods[-1]))
    times, visited = hold * periods, np.vstack(_starts(problem, feedback, count // 2, rng))
    unchanged = np.eye(m + problem.states + 1, m)
    holds: list[tuple[Floats, Floats, Floats]] = []

    def antithetic_paths(x: Floats, begin: float, end: float) -> Iterator[tuple[Floats, Rollout]]:
        grid = np.union1d(steps[(begin < steps) & (steps < end)], [begin, end])
        window = system.tensor(grid)[:, None].expand(-1, len(x))
        noise, controls = brownian_increments(system, window, rng), closed_loop(system, feedback, grid)
        for each in [None] if noise is None else [noise, -noise]:
            yield grid, roll_out(system, controls, system.tensor(x), window, each)

    def fitted(controls: list[Floats]) -> ZeroOrderHold:
        matrices = []
        for (grid, x, _), wanted in zip(holds, controls, strict=True):
            inputs = _regressors(feedback, x, float(grid[0]))
            matrices.append(unchanged + _least_squares(inputs, wanted - inputs[:, :m], problem.R))
        return ZeroOrderHold(np.append(times, problem.horizon), np.array([*matrices, unchanged]))

    with torch_settings():
        for t, next_node in pairwise([*times.tolist(), problem.horizon]):
            anywhere = scaling.uniform(feedback.region, len(visited), rng)
            x, means = np.vstack([visited, visited + _reach(feedback) * (anywhere - visited)]), []
            for grid, paths in antithetic_paths(x, t, min(t + hold, problem.horizon)):
                free = map(feedback.free_control, map(to_numpy, paths.observed), (grid[1:] + grid[:-1]) / 2)
                means.append(np.average(list(free), 0, np.diff(grid)))
            holds.append((grid, x, np.mean(means, 0)))
            visited = to_numpy(next(antithetic_paths(visited, t, next_node))[1].states[-1])
        # The fit is linear, so half of its correction, or none, can be better.
        candidates = list(map(fitted([mean for _, _, mean in holds]).scaled, (1, 0.5, 0)))
        if isinstance(feedback.critic, QuadraticCritic):
            candidates.append(fitted(riccati_controls(system, feedback.critic, holds)))
    return candidates


def cheapest(problem: Problem, laws: Sequence[Feedback], hold: float, seed: int) -> int:
    """The index of the law that loses least to the others, path by path, from the start and from the box."""
    starts = _starts(problem, laws[0], SETTINGS.hold_paths // 2, np.random.default_rng(seed))
    costs = np.full((len(laws), *np.shape(starts)[:2]), np.inf)
    for law, place in np.ndindex(costs.shape[:2]):
        with suppress(RunError):
            costs[law, place] = simulate(problem, laws[law], starts[place], hold=hold, seed=seed).costs
    with np.errstate(all="ignore"):
        losses = np.nan_to_num((costs - costs.min(0)) / abs(costs.min(0)), posinf=1e100)
    from_box = losses if problem.start is None else losses[:, 1:]
    from_box /= 1 + from_box / SETTINGS.start_against_box[1]  # A wild corner must not decide.
    return int(losses.mean((1, 2)).argmin())


def _reach(law: Feedback) -> float:
    """The model about one plan holds only near it, unless the problem is linear, and then that is enough."""
    return SETTINGS.reach if isinstance(law.critic, QuadraticCritic) else 1


def _starts(problem: Problem, law: Feedback, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Copies of the start, and states of the box within the law's reach of it."""
    start, (low, high) = starting_states(problem, None, count, rng), problem.box.T
    return start, start + _reach(law) * (rng.uniform(low, high, start.shape) - start)


def _regressors(feedback: Feedback, x: Floats, t: Time) -> Floats:
    costate = feedback.critic.gradient(x, t)
    return np.concatenate([feedback.free_control_for(costate, x, t), costate], -1)


def _least_squares(inputs: Floats, changes: Floats, R: Floats) -> Array:
    """Errors are relative to the size of the control, so that the valleys, where paths stay, are accurate."""
    rows = np.c_[inputs, np.ones(len(inputs)), changes][np.isfinite(np.c_[inputs, changes]).all(1)]
    sizes = np.linalg.norm(rows[:, : len(R)] @ np.linalg.cholesky(R), axis=1, keepdims=True)
    design, wanted = np.hsplit(rows / (sizes + np.quantile(sizes, 0.25) + 1e-100), [-len(R)])
    norms = np.linalg.norm(design, axis=0) + 1e-100
    return np.linalg.lstsq(design / norms, wanted, rcond=1e-5)[0] / norms[:, None]
