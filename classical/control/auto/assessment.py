"""How good a policy is, with no reference solution. Two independent checks bound its excess cost.

Plans see a better basin: a controller that tracks one meets the same noise, and the policy should not lose to
it. One step of policy iteration sees what is left within the basin, and what the noise calls for.
"""

import math
from functools import cached_property, partial

import numpy as np

from ...statistics import Estimate, estimate
from ..core.feedback import Actor, Feedback
from ..core.table import Table
from .measurements import (
    UNBOUNDED,
    compare_with_plans,
    mean_cost,
    missed_shares,
    path_integral_optimum,
    policy_iteration_saving,
    sample_paths,
)
from .settings import SETTINGS
from .validation import Validation


class Assessment:
    """A control law's figures, from the start, or else over the box."""

    def __init__(self, feedback: Feedback, validation: Validation) -> None:
        self.feedback, self._validation, self._system = feedback, validation, validation.system
        self._has_start = self._system.problem.start is not None
        self.paths = sample_paths(feedback, validation, SETTINGS.test_paths)
        self.rough_cost = mean_cost(self.paths)
        """From a few paths, which meet the same noise under every law."""
        self._tests = compare_with_plans(feedback, validation, self.rough_cost)
        scales, errors = self._tests.scales, self._tests.value_errors
        self.cost_scale = float(scales[0] if self._has_start else scales[1:].mean())
        """What is at stake. Unlike the cost, it ignores constants in the costs."""
        self.box_losses = np.nan_to_num(self._tests.losses.mean(0) / scales, nan=1)[1:].clip(-1, 1)
        """From each test state, the share of the cost that the law loses to the tracked plan."""
        self.value_error = max(errors[0], errors.mean())
        """That of the start, or the mean if it is larger."""
        self._plan_is_floor = self._has_start and validation.is_noise_weak

    def final_cost(self) -> Estimate:
        """The expected cost, on new paths with steps of half the length."""
        paths = SETTINGS.test_work / len(self._validation.grid) / (self._system.problem.states + 4)
        count = int(np.clip(paths, SETTINGS.test_paths, SETTINGS.most_test_paths))
        return mean_cost(sample_paths(self.feedback, self._validation, count, is_final=True))

    @cached_property
    def excess(self) -> Estimate:
        """The cost above the optimum."""
        if self.rough_cost.mean == math.inf:
            return UNBOUNDED
        # Whole paths see every error, but beside a ridge only short windows have little noise.
        for share in self._validation.windows:
            window = math.ceil(share * (len(self._validation.grid) - 1))
            found = policy_iteration_saving(self.feedback, self._validation, self.paths, window)
            if found.margin < max(0.7 * found.mean, SETTINGS.sure_excess * self.cost_scale):
                break
        found = min(found, self._largest_excess())  # Far from the optimum, that step promises too much.
        if self._unexplained and found.mean < self._unexplained / 2:  # None or all of it may be avoidable.
            found = Estimate(self._unexplained / 2, self._unexplained / 2)
        lost = estimate(self._tests.losses[:, 0] if self._has_start else self._tests.losses[:, 1:].mean(0))
        if lost.mean > max(found.mean, 2 * lost.margin if self._has_start else 0):
            found = lost
        return found._replace(mean=max(found.mean, 0.0)) if found.mean < math.inf else UNBOUNDED

    @property
    def rough_excess(self) -> Estimate:
        """For an unfinished law, whose ridges hide losses from `excess`, the path integral may show more.

        The error of the time steps counts as excess there, so only a large loss is believed.
        """
        heat, problem = self._system.problem.temperature, self._system.problem
        if heat is None or self._plan_is_floor or not self._has_start or problem.control_limits is not None:
            return self.excess
        lost = self.rough_cost.mean - path_integral_optimum(self._validation, self.paths, heat)
        is_large = lost > max(self.excess.mean, SETTINGS.path_integral_error * self.cost_scale)
        return Estimate(lost, self.rough_cost.margin) if is_large else self.excess

    def loses(self, share: float) -> bool:
        """Whether the excess is surely above this share of what is at stake, or the noise costs too much."""
        return max(self.excess.interval[0], self._unexplained) > share * self.cost_scale

    def loses_over_box(self, share: float) -> bool:
        """Whether the median test state loses more than this share to its plan."""
        return bool(np.median(self.box_losses) > share)

    @cached_property
    def tail(self) -> float:
        """The mean share, up to 1, by which a path from the box misses its value by more than a little."""
        shares = missed_shares(
            self.feedback, self._validation, self._validation.grid, 2 * SETTINGS.test_paths
        )
        return float((shares - SETTINGS.tail[0]).clip(0, 1).mean())

    @cached_property
    def late_miss(self) -> float:
        """The median share, up to 1, for paths that set out shortly before the horizon."""
        grid, missed = self._validation.grid, partial(missed_shares, self.feedback, self._validation)
        firsts = grid[:-2].searchsorted(grid[-1] * np.array(SETTINGS.late_starts))
        return min(1, float(np.median([missed(grid[first:], SETTINGS.test_paths // 2) for first in firsts])))

    def beats(self, other: "Assessment") -> bool:
        """Whether this law is the better one, by the start first, and then by the box's costs and values."""
        weight, cap = SETTINGS.start_against_box
        saved = (other.rough_cost.mean - self.rough_cost.mean) / min(self.cost_scale, other.cost_scale)
        errors = np.array([each.box_losses + each._tests.value_errors[1:] for each in (self, other)])
        ours, theirs = (errors / (1 + abs(errors) / cap)).mean(1)
        in_tail = 0.0
        if isinstance(self.feedback.critic, Actor):
            in_tail = other.tail - self.tail + SETTINGS.late_weight * (other.late_miss - self.late_miss)
        return bool(saved + weight * (theirs - ours + in_tail) > 0)

    @cached_property
    def _unexplained(self) -> float:
        """The cost beyond the plan's forecast, if it is large.

        Weak noise can still tip a plan that has no margin over an edge. Only a table allows for that.
        """
        if not self._plan_is_floor or isinstance(self.feedback.critic, Table):
            return 0.0
        cost, margin = self.rough_cost
        above = cost - float(self._validation.models.values[0, 0])
        return above + margin if above > SETTINGS.weak_noise * self.cost_scale + margin else 0.0

    def _largest_excess(self) -> Estimate:
        """The cost above a floor. Under weak noise, a plan's cost is one."""
        validation, (cost, margin) = self._validation, self.rough_cost
        if self._plan_is_floor:
            return Estimate(cost - float(validation.models.plans.costs[0]), margin)
        if validation.is_noise_weak:
            return estimate(self._tests.over_plans[1:])
        return Estimate(cost - validation.floor, margin) if cost > validation.floor else UNBOUNDED
