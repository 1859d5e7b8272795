"""Optimism in the face of uncertainty: exploration bonuses, scaled from the rewards seen. Our own."""

import math

import numpy as np

from ....compiled import step_kernel
from ...experience import END, NO_EDGE, Step
from .tables import Plan

MIN_MARGIN = 0.15
MARGIN_GROWTH = 0.3
MAX_MARGIN = 4.0
"""An untried action is worth the best value plus this many spreads, more after long waits for a discovery."""
OWN_NOISE_WEIGHT = 0.2
POOLED_NOISE_WEIGHT = 0.1
RARE_OUTCOME_WEIGHT = 0.2
BRANCHING_WEIGHT = 0.015
"""Weights of an outcome not seen yet: a little in any task, and more in one that is seen to branch."""
SWEEP_THRESHOLD = 0.04
"""The share of a standard error by which a value must change before it is propagated at once."""
ROUNDING = 1e-12
"""Differences below this share of the spread are rounding errors."""
NO_REWARD_YET = 1e-100


@step_kernel
def rescale(plan: Plan, step: Step) -> bool:
    """Widen the scale for this step's reward, and say whether the value of untried actions has moved."""
    scale, counters, horizon = plan.scale[0], plan.counters[0], 1 / (1 - plan.gamma)
    scale.lowest_reward = min(scale.lowest_reward, step.reward)
    scale.highest_reward = max(scale.highest_reward, step.reward)
    scale.best_value = max(scale.best_value, step.reward if step.terminated else step.reward * horizon)
    scale.has_ended |= step.terminated
    # An ending is worth 0. Where nothing ends, adding a constant to all rewards must change nothing.
    floor = 0.0 if scale.has_ended else scale.lowest_reward * horizon
    spread = max(scale.highest_reward - scale.lowest_reward, scale.best_value - floor)
    spread = spread or max(abs(scale.highest_reward), NO_REWARD_YET)
    wait = counters.longest_wait / (1 + counters.states_seen * plan.values.shape[1])
    margin = spread * min(MIN_MARGIN + MARGIN_GROWTH * wait, MAX_MARGIN)
    if scale.spread and abs(scale.best_value + margin - scale.untried_value) < 0.05 * margin:
        return False
    scale.spread, scale.untried_value = spread, scale.best_value + margin
    # Where nothing ends, exploring risks no more than some time, so optimism may grow with the margin.
    scale.unseen_value = scale.best_value + (spread if scale.has_ended else max(spread, margin))
    return True


@step_kernel
def mean_value(plan: Plan, state: int, action: int) -> float:
    """Q(s, a) on the counted model, with no bonus of its own. The pair must have been tried."""
    pair = plan.model.pairs[state, action]
    return float((pair.reward_sum + plan.gamma * plan.estimates[state, action].next_value_sum) / pair.visits)


@step_kernel
def optimistic_value(plan: Plan, state: int, action: int) -> float:
    """Q(s, a) with its bonuses for noise and for unseen outcomes, at most that of an untried action."""
    scale, estimate = plan.scale[0], plan.estimates[state, action]
    if plan.model.pairs[state, action].visits == 0:
        return float(scale.untried_value)
    mean = mean_value(plan, state, action)
    unseen_gain = estimate.unseen_weight * max(scale.unseen_value - mean, 0.0)
    return float(min(scale.untried_value, mean + estimate.bonus + unseen_gain))


@step_kernel
def update_uncertainty(plan: Plan, state: int) -> None:
    """Work out the uncertainty and the optimistic value of each of the state's actions."""
    visits, total, counters = _measure_noise(plan, state), plan.noise[-1], plan.counters[0]
    pooled_variance = max(total.variance, 0.0) / max(total.pairs, 1.0)
    branching = max(total.branching, 0.0) / max(total.pairs, 1.0)
    pairs = counters.states_seen * plan.values.shape[1]
    age, log_visits = counters.steps / pairs, math.log(2 + visits)
    rare_outcome = RARE_OUTCOME_WEIGHT * math.log(2 + age) ** 2 / pairs
    other_branch = BRANCHING_WEIGHT * branching * math.sqrt(age)
    pooled_bonus = POOLED_NOISE_WEIGHT * math.sqrt(pooled_variance) * log_visits
    min_error = np.inf if visits else 0.0
    for action in range(plan.values.shape[1]):
        tries, estimate = plan.model.pairs[state, action].visits, plan.estimates[state, action]
        if tries:
            error = math.sqrt(estimate.squares + pooled_variance) / tries
            estimate.bonus = OWN_NOISE_WEIGHT * math.sqrt(log_visits) * error + pooled_bonus / tries
            estimate.unseen_weight = min(1.0, rare_outcome / tries**2 + other_branch / tries**3)
            min_error = min(min_error, error)
        plan.values[state, action] = optimistic_value(plan, state, action)
    plan.nodes[state].threshold = ROUNDING * plan.scale[0].spread + SWEEP_THRESHOLD * min_error


@step_kernel
def _measure_noise(plan: Plan, state: int) -> float:
    """Update each action's sum of squares, and the state's share of the noise. Return its visits."""
    own, total = plan.noise[state], plan.noise[-1]
    visits, pairs, variance, branching = 0.0, 0.0, 0.0, 0.0
    for action in range(plan.values.shape[1]):
        tries, estimate = plan.model.pairs[state, action].visits, plan.estimates[state, action]
        visits += tries
        if tries > 1:
            estimate.squares, agreeing = _squared_deviations(plan, state, action)
            pairs += 1
            variance += estimate.squares / (tries - 1)
            branching += 1 - agreeing / (tries * (tries - 1))
    total.pairs += pairs - own.pairs
    total.variance += variance - own.variance
    total.branching += branching - own.branching
    own.pairs, own.variance, own.branching = pairs, variance, branching
    return visits


@step_kernel
def _squared_deviations(plan: Plan, state: int, action: int) -> tuple[float, float]:
    """The squared deviations of the outcomes, and the ordered pairs of visits that led to the same state."""
    pair, mean = plan.model.pairs[state, action], mean_value(plan, state, action)
    squares, agreeing, index = 0.0, 0.0, pair.first_edge
    while index != NO_EDGE:
        edge = plan.model.edges[index]
        squares += edge.reward_squares
        # A lone outcome differs from the mean by rounding only, which must not count as noise.
        if edge.count < pair.visits:
            next_value = 0.0 if edge.successor == END else plan.nodes[edge.successor].propagated
            squares += edge.count * (edge.reward + plan.gamma * next_value - mean) ** 2
        agreeing += edge.count * (edge.count - 1)
        index = edge.next_outgoing
    return squares, agreeing
