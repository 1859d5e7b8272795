"""What a saved critic's estimate of its excess cost needs, to hold on a given problem."""

import math

import numpy as np

from ..statistics import Estimate
from .critic import Critic
from .judging import Verdict, judge
from .law import Law
from .probing import blur_rough_functions, check_finite
from .problem import Problem
from .system import System, torch_settings

STEP_ERROR = 0.01
"""The share by which costs from two grids in time may differ."""


def judge_saved(critic: Critic, problem: Problem, seed: int) -> Verdict:
    """The critic's cost and excess from the problem's start, from new paths."""
    system, rng = System(problem), np.random.default_rng(seed)
    with torch_settings():
        check_finite(system, rng)
        blur_rough_functions(system, rng)
        return judge(system, critic.moved(system.tensor(critic.weights)), problem.start, seed)


def critic_applies(critic: Critic, saved_law: Law, problem: Problem) -> bool:
    """Whether the problem has the saved B, R and limits, and starts inside the critic's region."""
    law = Law.create(problem.B, problem.R, problem.control_limits)
    starts = problem.box.T if problem.start is None else problem.start
    (low, high), is_angle = critic.layout.region.T, critic.layout.periods > 0
    slack = 1e-9 * (high - low)
    return bool(
        np.allclose(law.gain, saved_law.gain, atol=0)
        and np.array_equal(law.limits, saved_law.limits)  # type: ignore[arg-type]
        and (is_angle | ((low - slack <= starts) & (starts <= high + slack))).all()
    )


def agree(first: Estimate, second: Estimate) -> bool:
    """Whether two costs are equal to within about four standard errors."""
    tolerance = 2 * math.hypot(first.margin, second.margin) + STEP_ERROR * abs(second.mean)
    return abs(first.mean - second.mean) <= tolerance
