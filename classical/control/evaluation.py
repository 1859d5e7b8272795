"""The cost of a saved policy on a given problem, and its excess cost where the critic can estimate that."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..statistics import Estimate
from .holding import total_excess
from .judging import judge
from .law import Law
from .probing import blur_rough_functions, check_finite
from .problem import Problem
from .simulation import simulate
from .system import System, torch_settings

if TYPE_CHECKING:
    from .policy import Policy

STEP_ERROR = 0.01
"""The share by which costs from two grids in time may differ."""


def cost_and_excess(policy: "Policy", problem: Problem, seed: int) -> tuple[Estimate, Estimate | None]:
    """Both from the problem's start, and from new paths.

    The excess rests on the critic's cost-to-go, which holds only for the problem and the region of training.
    """
    system, rng = System(problem), np.random.default_rng(seed)
    with torch_settings():
        check_finite(system, rng)
        blur_rough_functions(system, rng)
        verdict = judge(
            system, policy.critic.moved(system.tensor(policy.critic.weights)), problem.start, seed
        )
    count = len(verdict.trial.costs)
    unheld = None if policy.hold is None else replace(policy, hold=None)
    paths = policy.simulate(paths=count, optimal=unheld, seed=seed)
    if (
        policy.excess is None
        or not math.isfinite(verdict.excess.mean)
        or not _critic_applies(policy, problem)
    ):
        return paths.cost, None
    as_saved = paths
    if not np.array_equal(problem.start, policy.start):  # type: ignore[arg-type]
        from_saved_start = replace(problem, start=policy.start)
        as_saved = simulate(from_saved_start, policy, paths=count, hold=policy.hold, seed=seed)
    # A problem's functions are not saved. They count as unchanged if they give the saved cost again.
    if not _agree(as_saved.cost, policy.cost):
        return paths.cost, None
    excess = verdict.excess._replace(mean=max(verdict.excess.mean, 0.0))
    return (verdict.cost, excess) if unheld is None else (paths.cost, total_excess(excess, paths.excess))


def _critic_applies(policy: "Policy", problem: Problem) -> bool:
    """Whether the problem has the policy's B, R and limits, and starts inside its region."""
    law = Law.create(problem.B, problem.R, problem.control_limits)
    starts = problem.box.T if problem.start is None else problem.start
    (low, high), is_angle = policy.region.T, policy.critic.layout.periods > 0
    slack = 1e-9 * (high - low)
    return bool(
        np.allclose(law.gain, policy.law.gain, atol=0)
        and np.array_equal(law.limits, policy.law.limits)  # type: ignore[arg-type]
        and (is_angle | ((low - slack <= starts) & (starts <= high + slack))).all()
    )


def _agree(first: Estimate, second: Estimate) -> bool:
    """To within about four standard errors."""
    tolerance = 2 * math.hypot(first.margin, second.margin) + STEP_ERROR * abs(second.mean)
    return abs(first.mean - second.mean) <= tolerance
