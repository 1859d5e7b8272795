"""The planner's values without optimism, from which its final policy is read."""

import numpy as np

from ....checks import Bools, Floats, Ints
from ....compiled import step_kernel
from ...experience import END, NO_EDGE
from .tables import Planner

TOLERANCE = 1e-10
HORIZONS = 25
BACKUPS_PER_CALL = 2_000_000
"""Between calls, Python can take Ctrl-C."""


def plain_values(rule: Planner, allowed: Bools) -> Floats:
    """Value iteration on the counts. An untried action is worth −∞, and an unexplored state the least."""
    worst_reward, horizon = rule.scale["lowest_reward"][0], 1 / (1 - rule.gamma)
    state_values = np.full(len(rule.values), min(worst_reward, worst_reward * horizon))
    values = np.full(rule.values.shape, -np.inf)
    # States met late tend to lie near the rewards, whose values travel fastest from the last state to the
    # first. Into dead ends they travel the other way.
    met = rule.met[: rule.clock["states_met"][0]]
    order = np.concatenate([met[::-1], met])
    sweeps = 1 + BACKUPS_PER_CALL // (1 + 2 * int(rule.model.edge_count[0]) + len(order) * len(values[0]))
    for _ in range(0, round(HORIZONS * horizon / 2), sweeps):
        if _iterate(rule, allowed, values, state_values, order, sweeps):
            break
    return values


@step_kernel
def _iterate(
    rule: Planner, allowed: Bools, values: Floats, state_values: Floats, order: Ints, sweeps: int
) -> bool:
    """Back up the states in `order`, at most `sweeps` times over. Say whether the values have converged."""
    for _ in range(sweeps):
        change = 0.0
        for state in order:
            best = -np.inf
            for action in range(values.shape[1]):
                if rule.model.pairs[state, action].visits:
                    values[state, action] = _backup(rule, state_values, state, action)
                    if allowed[state, action]:
                        best = max(best, values[state, action])
            if best > -np.inf:
                change, state_values[state] = max(change, abs(best - state_values[state])), best
        if change <= TOLERANCE * rule.scale[0].spread:
            return True
    return False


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
