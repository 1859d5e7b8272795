"""How much better than its record an action might be. All of it is scaled from the rewards seen."""

import math

import numpy as np

from ....compiled import step_kernel
from ...experience import END, NO_EDGE, Step
from .tables import Planner

FIRST_HEADROOM = 0.15
HEADROOM_GROWTH = 0.3
MOST_HEADROOM = 4.0
"""An untried action is worth the best value plus this many spreads, more after long waits for news."""
OWN_NOISE_WEIGHT = 0.2
POOLED_NOISE_WEIGHT = 0.1
RARE_OUTCOME_WEIGHT = 0.2
BRANCHING_WEIGHT = 0.015
"""An action may have had bad luck: a little in any task, and more in one whose steps are seen to branch."""
SLACK = 0.04
"""The share of a standard error by which a value must change before it is passed on at once."""
ROUNDING = 1e-12
"""Differences below this share of the spread are rounding errors."""
NO_REWARD_YET = 1e-100


@step_kernel
def rescale(rule: Planner, step: Step) -> bool:
    """Widen the scale for this step's reward, and say whether the ceiling has moved."""
    scale, clock, horizon = rule.scale[0], rule.clock[0], 1 / (1 - rule.gamma)
    scale.lowest_reward = min(scale.lowest_reward, step.reward)
    scale.highest_reward = max(scale.highest_reward, step.reward)
    scale.best_value = max(scale.best_value, step.reward if step.terminated else step.reward * horizon)
    scale.has_ended |= step.terminated
    # An ending is worth 0. Where nothing ends, adding a constant to all rewards must change nothing.
    floor = 0.0 if scale.has_ended else scale.lowest_reward * horizon
    spread = max(scale.highest_reward - scale.lowest_reward, scale.best_value - floor)
    spread = spread or max(abs(scale.highest_reward), NO_REWARD_YET)
    wait = clock.longest_wait / (1 + clock.states_met * rule.values.shape[1])
    headroom = spread * min(FIRST_HEADROOM + HEADROOM_GROWTH * wait, MOST_HEADROOM)
    if scale.spread and abs(scale.best_value + headroom - scale.ceiling) < 0.05 * headroom:
        return False
    scale.spread, scale.ceiling = spread, scale.best_value + headroom
    # Where nothing ends, exploring risks no more than some time, so hope may grow with the headroom.
    scale.hope = scale.best_value + (spread if scale.has_ended else max(spread, headroom))
    return True


@step_kernel
def mean_value(rule: Planner, state: int, action: int) -> float:
    pair = rule.model.pairs[state, action]
    return float((pair.reward_sum + rule.gamma * rule.estimates[state, action].onward_sum) / pair.visits)


@step_kernel
def optimistic_value(rule: Planner, state: int, action: int) -> float:
    scale, estimate = rule.scale[0], rule.estimates[state, action]
    if rule.model.pairs[state, action].visits == 0:
        return float(scale.ceiling)
    mean = mean_value(rule, state, action)
    return float(min(scale.ceiling, mean + estimate.bonus + estimate.bad_luck * max(scale.hope - mean, 0.0)))


@step_kernel
def reassess(rule: Planner, state: int) -> None:
    """Work out the uncertainty and the optimistic value of each of the state's actions."""
    visits, everywhere, clock = _measure_noise(rule, state), rule.noise[-1], rule.clock[0]
    pooled_variance = max(everywhere.variance, 0.0) / max(everywhere.pairs, 1.0)
    branching = max(everywhere.branching, 0.0) / max(everywhere.pairs, 1.0)
    pairs = clock.states_met * rule.values.shape[1]
    age, log_visits = clock.steps / pairs, math.log(2 + visits)
    rare_outcome = RARE_OUTCOME_WEIGHT * math.log(2 + age) ** 2 / pairs
    other_branch = BRANCHING_WEIGHT * branching * math.sqrt(age)
    pooled_bonus = POOLED_NOISE_WEIGHT * math.sqrt(pooled_variance) * log_visits
    least_error = np.inf if visits else 0.0
    for action in range(rule.values.shape[1]):
        tries, estimate = rule.model.pairs[state, action].visits, rule.estimates[state, action]
        if tries:
            error = math.sqrt(estimate.scatter + pooled_variance) / tries
            estimate.bonus = OWN_NOISE_WEIGHT * math.sqrt(log_visits) * error + pooled_bonus / tries
            estimate.bad_luck = min(1.0, rare_outcome / tries**2 + other_branch / tries**3)
            least_error = min(least_error, error)
        rule.values[state, action] = optimistic_value(rule, state, action)
    rule.nodes[state].slack = ROUNDING * rule.scale[0].spread + SLACK * least_error


@step_kernel
def _measure_noise(rule: Planner, state: int) -> float:
    """Bring the scatter of each action and the state's share of the noise up to date. Return its visits."""
    here, everywhere = rule.noise[state], rule.noise[-1]
    visits, pairs, variance, branching = 0.0, 0.0, 0.0, 0.0
    for action in range(rule.values.shape[1]):
        tries, estimate = rule.model.pairs[state, action].visits, rule.estimates[state, action]
        visits += tries
        if tries > 1:
            estimate.scatter, agreeing = _scatter(rule, state, action)
            pairs += 1
            variance += estimate.scatter / (tries - 1)
            branching += 1 - agreeing / (tries * (tries - 1))
    everywhere.pairs += pairs - here.pairs
    everywhere.variance += variance - here.variance
    everywhere.branching += branching - here.branching
    here.pairs, here.variance, here.branching = pairs, variance, branching
    return visits


@step_kernel
def _scatter(rule: Planner, state: int, action: int) -> tuple[float, float]:
    """The squared deviations of the outcomes, and the ordered pairs of visits that led to the same state."""
    pair, mean = rule.model.pairs[state, action], mean_value(rule, state, action)
    scatter, agreeing, index = 0.0, 0.0, pair.first_edge
    while index != NO_EDGE:
        edge = rule.model.edges[index]
        scatter += edge.reward_scatter
        # A lone outcome differs from the mean by rounding only, which must not count as noise.
        if edge.count < pair.visits:
            onward = 0.0 if edge.successor == END else rule.nodes[edge.successor].passed_on
            scatter += edge.count * (edge.reward + rule.gamma * onward - mean) ** 2
        agreeing += edge.count * (edge.count - 1)
        index = edge.next_outgoing
    return scatter, agreeing
