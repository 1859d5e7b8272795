"""How good a policy is, with no reference solution. Two independent checks bound its excess cost.

Plans see a better basin: a controller that tracks one meets the same noise, and the policy should not lose to
it. One step of policy iteration sees what is left within the basin, and what the noise calls for.
"""

import math
from functools import cached_property

import numpy as np
import torch

from ...checks import Floats
from ...statistics import Estimate, estimate
from ..arrays import through_numpy, times_vector, to_numpy
from ..core.feedback import Actor, Feedback
from ..core.rollout import Rollout, closed_loop, half_steps, two_point_increments
from ..core.scaling import uniform
from ..core.simulation import starting_states
from ..core.table import Table
from .policy_iteration import Law, evaluate_policy
from .settings import SETTINGS
from .validation import Validation, total_costs

UNBOUNDED = Estimate(math.inf, 0.0)


class Assessment:
    """A control law's figures, from the start, or else over the box."""

    def __init__(self, feedback: Feedback, validation: Validation) -> None:
        self.feedback, self._validation, self._system = feedback, validation, validation.system
        self._has_start = self._system.problem.start is not None
        self.paths = sample_paths(feedback, validation, SETTINGS.test_paths)
        self.rough_cost = mean_cost(self.paths)
        """From a few paths, which meet the same noise under every law."""
        x, tracked = validation.models.plans.states[0].repeat(SETTINGS.copies, 1), validation.tracking_costs
        paths = validation.run(closed_loop(self._system, feedback, validation.grid), x, validation.grid)
        costs = total_costs(paths).reshape(tracked.shape)
        self._losses = np.where(costs < math.inf, costs - tracked, math.inf)
        scales = abs(np.minimum(costs.mean(0), tracked.mean(0)) - validation.floor)
        scales += 0.01 * np.median(scales) + 1e-300
        self.cost_scale = float(scales[0] if self._has_start else scales[1:].mean())
        """What is at stake. Unlike the cost, it ignores constants in the costs."""
        self.box_losses = np.nan_to_num(self._losses.mean(0) / scales, nan=1)[1:].clip(-1, 1)
        """From each test state, the share of the cost that the law loses to the tracked plan."""
        values = feedback.value(to_numpy(x), 0.0).reshape(costs.shape)
        errors = values - to_numpy(paths.costs_to_go[0]).reshape(costs.shape)
        sure = abs(errors.mean(0)) - 3 * errors.std(0) / math.sqrt(SETTINGS.copies - 1)
        if self._has_start:  # It has many more paths. Here too, three standard errors are put down to chance.
            sure[0] = abs(values[0, 0] - self.rough_cost.mean) - 1.5 * self.rough_cost.margin
        self._value_errors = np.nan_to_num(sure / (scales + self._losses.mean(0).clip(0)), nan=1).clip(0, 1)
        """At the start and each test state, the share by which the value surely misses the paths' cost."""
        self.value_error = max(self._value_errors[0], self._value_errors.mean())
        """That of the start, or the mean if it is larger."""
        self._plan_is_floor = self._has_start and validation.is_noise_weak
        self._over_plans = costs.mean(0) - to_numpy(validation.models.plans.costs)
        # Weak noise can still tip a plan that has no margin over an edge. Only a table allows for that.
        is_in_doubt = self._plan_is_floor and not isinstance(feedback.critic, Table)
        above = self.rough_cost.mean - float(validation.models.values[0, 0]) if is_in_doubt else 0
        is_large = above > SETTINGS.weak_noise * self.cost_scale + self.rough_cost.margin
        self._unexplained = above + self.rough_cost.margin if is_large else 0.0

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
            found = self._policy_iteration_saving(math.ceil(share * (len(self._validation.grid) - 1)))
            if found.margin < max(0.7 * found.mean, SETTINGS.sure_excess * self.cost_scale):
                break
        found = min(found, self._largest_excess())  # Far from the optimum, that step promises too much.
        if self._unexplained and found.mean < self._unexplained / 2:  # None or all of it may be avoidable.
            found = Estimate(self._unexplained / 2, self._unexplained / 2)
        lost = estimate(self._losses[:, 0] if self._has_start else self._losses[:, 1:].mean(0))
        if lost.mean > max(found.mean, 2 * lost.margin if self._has_start else 0):
            found = lost
        return found._replace(mean=max(found.mean, 0.0)) if found.mean < math.inf else UNBOUNDED

    @property
    def rough_excess(self) -> Estimate:
        """For an unfinished law, whose ridges hide losses from `excess`, the path integral may show more.

        Under Eq. 56 the optimum is −λ·log mean exp(−S/λ) over any law's paths (Eq. 135, corrected). The error
        of the time steps counts as excess, so only a large loss is believed.
        """
        heat, problem = self._system.problem.temperature, self._system.problem
        if heat is None or self._plan_is_floor or not self._has_start or problem.control_limits is not None:
            return self.excess
        # The law's own paths may never visit a basin that paths without control do.
        x, nothing = self.paths.states[0].repeat(4, 1), 0 * self.paths.controls[0].repeat(4, 1)
        both = self.paths, self._validation.run(lambda *_: nothing, x, self._validation.grid)
        actions = [each.costs_to_go[0].nan_to_num(math.inf) for each in both]
        least = min(-heat * (float((-S / heat).logsumexp(0)) - math.log(len(S))) for S in actions)
        lost = self.rough_cost.mean - least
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
        """The share by which paths from the box miss their values, if they set out at time 0."""
        return self._miss(self._validation.grid, 2 * SETTINGS.test_paths)

    @cached_property
    def late_tail(self) -> float:
        """The same, if they set out shortly before the horizon."""
        grid = self._validation.grid
        firsts = grid[:-2].searchsorted(grid[-1] * np.array(SETTINGS.late_starts))
        return float(np.mean([self._miss(grid[first:], SETTINGS.test_paths // 4) for first in firsts]))

    def _miss(self, grid: Floats, count: int) -> float:
        """The mean share, up to 1, by which a path from the box misses its value by more than a little.

        It needs no plans, so it can afford enough states to meet the few from which the law misses its goal.
        """
        validation, system = self._validation, self._system
        x = uniform(system.problem.box, count, np.random.default_rng(validation.seed))
        # Late paths from the box can be so wild that substeps would take longer than training.
        controls = closed_loop(system, self.feedback, grid)
        paths = validation.run(controls, system.tensor(x), grid, is_rough=grid[0] > 0)
        both = np.array([to_numpy(paths.costs_to_go[0]), self.feedback.value(x, grid[0])])
        both -= validation.floor - validation.least_rate * grid[0]
        shares = np.ptp(both, axis=0) / abs(both).min(0).clip(SETTINGS.value_unit * validation.typical_cost)
        return float((np.nan_to_num(shares, nan=np.inf) - SETTINGS.tail[0]).clip(0, 1).mean())

    def beats(self, other: "Assessment") -> bool:
        """Whether this law is the better one, by the start first, and then by the box's costs and values."""
        weight, cap = SETTINGS.start_against_box
        saved = (other.rough_cost.mean - self.rough_cost.mean) / min(self.cost_scale, other.cost_scale)
        errors = np.array([each.box_losses + each._value_errors[1:] for each in (self, other)])
        ours, theirs = (errors / (1 + abs(errors) / cap)).mean(1)
        in_tail = 0.0
        if isinstance(self.feedback.critic, Actor):
            in_tail = other.tail - self.tail + SETTINGS.late_weight * (other.late_tail - self.late_tail)
        return bool(saved + weight * (theirs - ours + in_tail) > 0)

    def _largest_excess(self) -> Estimate:
        """The cost above a floor. Under weak noise, a plan's cost is one."""
        validation, (cost, margin) = self._validation, self.rough_cost
        if self._plan_is_floor:
            return Estimate(cost - float(validation.models.plans.costs[0]), margin)
        if validation.is_noise_weak:
            return estimate(self._over_plans[1:])
        return Estimate(cost - validation.floor, margin) if cost > validation.floor else UNBOUNDED

    def _policy_iteration_saving(self, window: int) -> Estimate:
        """E∫½(u − u′)ᵀR(u − u′) dt, where u′ is the control of one more step of policy iteration.

        From each of some visited states, independent paths of `window` steps estimate u′. Only different
        estimates are multiplied, so that their noise adds nothing to the mean.
        """
        system, grid, rng = self._system, self._validation.grid, np.random.default_rng(self._validation.seed)
        visits, lengths = SETTINGS.test_paths // 2, np.diff(grid)
        paths = min(SETTINGS.test_work / window / (system.problem.states + 4), 4 * SETTINGS.most_test_paths)
        copies = max(2, int(paths / visits))
        steps = ((np.arange(visits) + rng.random(visits)) * len(lengths) / visits).astype(int)
        x = torch.stack(self.paths.states)[steps, np.arange(visits)].repeat(copies, 1)
        times = system.tensor(grid.take(np.arange(window + 1)[:, None] + np.tile(steps, copies), mode="clip"))
        if (noise := two_point_increments(system, times, rng)) is not None:
            noise[0, 0] = noise[0, 0, :visits].repeat(copies, 1)  # The paths part in the middle of the step.
        critic = self.feedback.critic
        actor = through_numpy(critic.corrected) if isinstance(critic, Actor) else None
        law = Law(through_numpy(self.feedback.gain_at), through_numpy(critic.gradient), actor)
        branches, midpoints, costates = evaluate_policy(system, law, x, times, noise)
        u = branches.controls[0].view(copies, visits, -1)
        errors = times_vector(system.gain(midpoints[0], times[:2].mean(0)), costates[0]).view_as(u) - u
        # Only the part of the mean change counts that the limits allow.
        own, change = u.mean(0), errors.mean(0)
        errors *= ((system.limits(own + change) - own) / change).nan_to_num(0, 0, 0).clamp(0, 1)
        products = (system.effort(errors.sum(0)) - system.effort(errors).sum(0)) / (copies * (copies - 1))
        terms = np.nan_to_num(to_numpy(products) * lengths[steps] * len(lengths), nan=math.inf)
        # A few visits on a ridge have estimates so noisy that they would swamp all the others.
        return estimate(terms.clip(*np.quantile(terms, [SETTINGS.winsorised, 1 - SETTINGS.winsorised])))


def sample_paths(feedback: Feedback, validation: Validation, count: int, is_final: bool = False) -> Rollout:
    """Noisy paths under the law, from the start, or else from all over the box."""
    system, seed = validation.system, validation.seed + is_final
    grid = half_steps(validation.grid) if is_final else validation.grid
    x = system.tensor(starting_states(system.problem, None, count, np.random.default_rng([seed, 1])))
    return validation.run(closed_loop(system, feedback, grid), x, grid, is_final=is_final)


def blows_up_everywhere(validation: Validation, feedback: Feedback) -> bool:
    """Whether a law's paths do so from the start and every test state, if they take no substeps."""
    x, grid = validation.models.plans.states[0], validation.grid
    paths = validation.run(closed_loop(validation.system, feedback, grid), x, grid, is_rough=True)
    return bool(np.isinf(total_costs(paths)).all())


def mean_cost(paths: Rollout) -> Estimate:
    """The expected cost. The control variate takes out most of its noise, but a poor critic's adds more."""
    both = total_costs(paths), to_numpy(paths.costs_to_go[0])
    return estimate(min(both, key=np.std)) if np.isfinite(both).all() else UNBOUNDED
