"""The planner's values without optimism, from which its final policy is read."""

import numpy as np

from ..checks import Bools, Floats
from ..compiled import step_kernel
from .experience import END, NO_EDGE
from .plan import Planner

TOLERANCE = 1e-10
HORIZONS = 25


def plain_values(rule: Planner, allowed: Bools) -> Floats:
    """Value iteration on the counts. An untried action is worth −∞, and an unexplored state the least."""
    worst_reward, horizon = rule.scale["lowest_reward"][0], 1 / (1 - rule.gamma)
    state_values = np.full(len(rule.values), min(worst_reward, worst_reward * horizon))
    values = np.full(rule.values.shape, -np.inf)
    _iterate(rule, allowed, values, state_values, round(HORIZONS * horizon))
    return values


@step_kernel
def _iterate(rule: Planner, allowed: Bools, values: Floats, state_values: Floats, sweeps: int) -> None:
    for _ in range(sweeps):
        change = 0.0
        # States met late tend to lie near the rewards, so values travel fastest in this order.
        for place in range(rule.clock[0].states_met - 1, -1, -1):
            state, best = rule.met[place], -np.inf
            for action in range(values.shape[1]):
                if rule.model.pairs[state, action].visits:
                    values[state, action] = _backup(rule, state_values, state, action)
                    if allowed[state, action]:
                        best = max(best, values[state, action])
            if best > -np.inf:
                change, state_values[state] = max(change, abs(best - state_values[state])), best
        if change <= TOLERANCE * rule.scale[0].spread:
            return


@step_kernel
def _backup(rule: Planner, state_values: Floats, state: int, action: int) -> float:
    pair = rule.model.pairs[state, action]
    onward, index = 0.0, pair.first_edge
    while index != NO_EDGE:
        edge = rule.model.edges[index]
        if edge.successor != END:
            onward += edge.count * state_values[edge.successor]
        index = edge.next_outgoing
    return float((pair.reward_sum + rule.gamma * onward) / pair.visits)
