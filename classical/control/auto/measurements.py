"""Measurements of a control law on simulated paths. `Assessment` draws its conclusions from them."""

import math
from typing import NamedTuple

import numpy as np
import torch

from ...checks import Floats
from ...statistics import Estimate, estimate
from ..arrays import through_numpy, times_vector, to_numpy
from ..core.feedback import Actor, Feedback
from ..core.rollout import Rollout, closed_loop, half_steps, two_point_increments
from ..core.scaling import uniform
from ..core.simulation import starting_states
from .policy_iteration import Law, evaluate_policy
from .settings import SETTINGS
from .validation import Validation, total_costs

UNBOUNDED = Estimate(math.inf, 0.0)


class Comparison(NamedTuple):
    """A law beside the plans. The last axis holds the start, and then the test states."""

    losses: Floats
    """What each noisy path costs beyond the tracked plan, under the same noise."""
    over_plans: Floats
    """The mean cost beyond that of the plan without noise."""
    scales: Floats
    """What is at stake."""
    value_errors: Floats
    """The share by which the value surely misses the paths' cost."""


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


def compare_with_plans(feedback: Feedback, validation: Validation, cost: Estimate) -> Comparison:
    """A few paths from each plan's state. The `cost` from the start is known from many more."""
    plans, tracked, grid = validation.models.plans, validation.tracking_costs, validation.grid
    x = plans.states[0].repeat(SETTINGS.copies, 1)
    paths = validation.run(closed_loop(validation.system, feedback, grid), x, grid)
    costs = total_costs(paths).reshape(tracked.shape)
    losses = np.where(costs < math.inf, costs - tracked, math.inf)
    scales = abs(np.minimum(costs.mean(0), tracked.mean(0)) - validation.floor)
    scales += 0.01 * np.median(scales) + 1e-300

    # Of a value's error, three standard errors are put down to chance.
    values = feedback.value(to_numpy(x), 0.0).reshape(costs.shape)
    errors = values - to_numpy(paths.costs_to_go[0]).reshape(costs.shape)
    sure = abs(errors.mean(0)) - 3 * errors.std(0) / math.sqrt(SETTINGS.copies - 1)
    if validation.system.problem.start is not None:
        sure[0] = abs(values[0, 0] - cost.mean) - 1.5 * cost.margin
    value_errors = np.nan_to_num(sure / (scales + losses.mean(0).clip(0)), nan=1).clip(0, 1)
    return Comparison(losses, costs.mean(0) - to_numpy(plans.costs), scales, value_errors)


def missed_shares(feedback: Feedback, validation: Validation, grid: Floats, count: int) -> Floats:
    """The share by which each of `count` paths from the box, over the times `grid`, misses its value.

    It needs no plans, so it can afford enough states to meet the few from which the law misses its goal.
    """
    system = validation.system
    x = uniform(system.problem.box, count, np.random.default_rng(validation.seed))
    # Late paths from the box can be so wild that substeps would take longer than training.
    controls = closed_loop(system, feedback, grid)
    paths = validation.run(controls, system.tensor(x), grid, is_rough=grid[0] > 0)
    both = np.array([to_numpy(paths.costs_to_go[0]), feedback.value(x, grid[0])])
    both -= validation.floor - validation.least_rate * grid[0]
    shares = np.ptp(both, axis=0) / abs(both).min(0).clip(SETTINGS.value_unit * validation.typical_cost)
    return np.where(np.isnan(shares), np.inf, shares)


def path_integral_optimum(validation: Validation, own: Rollout, temperature: float) -> float:
    """Under Eq. 56, the optimum is −λ·log mean exp(−S/λ) over any law's paths (Eq. 135, corrected).

    A law's `own` paths may never visit a basin that paths without control do, so both are tried.
    """
    x, nothing = own.states[0].repeat(4, 1), 0 * own.controls[0].repeat(4, 1)
    both = own, validation.run(lambda *_: nothing, x, validation.grid)
    actions = [each.costs_to_go[0].nan_to_num(math.inf) / temperature for each in both]
    return min(-temperature * (float((-S).logsumexp(0)) - math.log(len(S))) for S in actions)


def policy_iteration_saving(
    feedback: Feedback, validation: Validation, own: Rollout, window: int
) -> Estimate:
    """E∫½(u − u′)ᵀR(u − u′) dt, where u′ is the control of one more step of policy iteration.

    From some states of the law's `own` paths, independent paths of `window` steps estimate u′. Only different
    estimates are multiplied, so that their noise adds nothing to the mean.
    """
    system, grid, rng = validation.system, validation.grid, np.random.default_rng(validation.seed)
    visits, lengths = SETTINGS.test_paths // 2, np.diff(grid)
    paths = min(SETTINGS.test_work / window / (system.problem.states + 4), 4 * SETTINGS.most_test_paths)
    copies = max(2, int(paths / visits))
    steps = ((np.arange(visits) + rng.random(visits)) * len(lengths) / visits).astype(int)
    x = torch.stack(own.states)[steps, np.arange(visits)].repeat(copies, 1)
    times = system.tensor(grid.take(np.arange(window + 1)[:, None] + np.tile(steps, copies), mode="clip"))
    if (noise := two_point_increments(system, times, rng)) is not None:
        noise[0, 0] = noise[0, 0, :visits].repeat(copies, 1)  # The paths part in the middle of the step.
    critic = feedback.critic
    actor = through_numpy(critic.corrected) if isinstance(critic, Actor) else None
    law = Law(through_numpy(feedback.gain_at), through_numpy(critic.gradient), actor)
    branches, midpoints, costates = evaluate_policy(system, law, x, times, noise)
    u = branches.controls[0].view(copies, visits, -1)
    errors = times_vector(system.gain(midpoints[0], times[:2].mean(0)), costates[0]).view_as(u) - u
    # Only the part of the mean change counts that the limits allow.
    mean, change = u.mean(0), errors.mean(0)
    errors *= ((system.limits(mean + change) - mean) / change).nan_to_num(0, 0, 0).clamp(0, 1)
    products = (system.effort(errors.sum(0)) - system.effort(errors).sum(0)) / (copies * (copies - 1))
    terms = np.nan_to_num(to_numpy(products) * lengths[steps] * len(lengths), nan=math.inf)
    # A few visits on a ridge have estimates so noisy that they would swamp all the others.
    return estimate(terms.clip(*np.quantile(terms, [SETTINGS.winsorised, 1 - SETTINGS.winsorised])))
