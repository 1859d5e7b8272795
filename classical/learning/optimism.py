"""How much better than its record an action might be. All of it is scaled from the rewards seen."""

import math

import numpy as np

from ..compiled import step_kernel
from .experience import END, NO_EDGE, Step
from .plan import Planner

FIRST_HEADROOM = 0.2
HEADROOM_GROWTH = 0.3
MOST_HEADROOM = 4.0
"""An untried action is worth the best value plus this many spreads, more after long waits for news."""
ERROR_WEIGHT = 0.15
POOLED_WEIGHT = 0.1
OUTCOME_WEIGHT = 0.2
RARE_OUTCOME_WEIGHT = 0.3
BRANCHING_WEIGHT = 0.03
REACH = 0.5
SLACK = 0.05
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
    scale.spread, scale.hope, scale.ceiling = spread, scale.best_value + spread, scale.best_value + headroom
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
    visits, best_outcome = _measure_noise(rule, state)
    here, everywhere, clock = rule.noise[state], rule.noise[-1], rule.clock[0]
    pooled_variance = max(everywhere.variance, 0.0) / max(everywhere.pairs, 1.0)
    branching = max(everywhere.branching, 0.0) / max(everywhere.pairs, 1.0)
    pairs = clock.states_met * rule.values.shape[1]
    age = clock.steps / pairs
    log_visits, log_age, least_variance = math.log(2 + visits), math.log(2 + age), np.inf
    for action in range(rule.values.shape[1]):
        tries, estimate = rule.model.pairs[state, action].visits, rule.estimates[state, action]
        if tries:
            estimate.variance = (rule.scores[action] + pooled_variance) / tries**2
            estimate.reach = REACH * math.sqrt(log_visits * here.variance / max(here.pairs, 1.0)) / tries
            estimate.bonus = (
                ERROR_WEIGHT * math.sqrt(log_visits * estimate.variance)
                + POOLED_WEIGHT * math.sqrt(pooled_variance) * log_visits / tries
                + min(1.0, OUTCOME_WEIGHT * branching * log_visits / tries)
                * (best_outcome - mean_value(rule, state, action))
            )
            estimate.bad_luck = min(
                1.0,
                RARE_OUTCOME_WEIGHT * (log_age / tries) ** 2 / pairs
                + BRANCHING_WEIGHT * branching * math.sqrt(age) / tries**3,
            )
            least_variance = min(least_variance, estimate.variance)
        rule.values[state, action] = optimistic_value(rule, state, action)
    rule.nodes[state].slack = ROUNDING * rule.scale[0].spread + (
        SLACK * math.sqrt(least_variance) if visits else 0.0
    )


@step_kernel
def _measure_noise(rule: Planner, state: int) -> tuple[float, float]:
    """Update the state's noise, leave each action's scatter in `scores`, and return visits and best outcome."""
    here, everywhere = rule.noise[state], rule.noise[-1]
    visits, best_outcome, pairs, variance, branching = 0.0, -np.inf, 0.0, 0.0, 0.0
    for action in range(rule.values.shape[1]):
        tries = rule.model.pairs[state, action].visits
        if tries:
            rule.scores[action], agreeing, best = _scatter(rule, state, action)
            visits, best_outcome = visits + tries, max(best_outcome, best)
            if tries > 1:
                pairs += 1
                variance += rule.scores[action] / (tries - 1)
                branching += 1 - agreeing / (tries * (tries - 1))
    everywhere.pairs += pairs - here.pairs
    everywhere.variance += variance - here.variance
    everywhere.branching += branching - here.branching
    here.pairs, here.variance, here.branching = pairs, variance, branching
    return visits, best_outcome


@step_kernel
def _scatter(rule: Planner, state: int, action: int) -> tuple[float, float, float]:
    """The outcomes' squared deviations, the ordered pairs of visits that agree, and the best outcome."""
    pair, mean = rule.model.pairs[state, action], mean_value(rule, state, action)
    scatter, agreeing, best, index = 0.0, 0.0, -np.inf, pair.first_edge
    while index != NO_EDGE:
        edge = rule.model.edges[index]
        outcome = edge.reward + (
            0.0 if edge.successor == END else rule.gamma * rule.nodes[edge.successor].passed_on
        )
        # A lone outcome differs from the mean by rounding only, which must not count as noise.
        scatter += edge.reward_scatter + (
            edge.count * (outcome - mean) ** 2 if edge.count < pair.visits else 0.0
        )
        agreeing += edge.count * (edge.count - 1)
        best, index = max(best, outcome), edge.next_outgoing
    return scatter, agreeing, best
