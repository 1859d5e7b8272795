"""Value iteration (Rajagopal, Eq. 21–22) on the planner's counts, which gives its final policy."""

import numpy as np

from ....checks import Bools, Floats, Ints
from ....compiled import step_kernel
from ...experience import successor_sums
from .tables import Plan

TOLERANCE = 1e-10
HORIZONS = 25
"""Iteration stops after this many times 1 / (1 − γ) backups of each state, even if not converged."""
BACKUPS_PER_CALL = 2_000_000
"""Between calls, Python can take Ctrl-C."""


def final_values(plan: Plan, allowed: Bools) -> Floats:
    """Q(s, a) with no optimism. An untried action is worth −∞, and an unexplored state the least."""
    worst_reward, horizon = plan.scale["lowest_reward"][0], 1 / (1 - plan.gamma)
    state_values = np.full(len(plan.values), min(worst_reward, worst_reward * horizon))
    values = np.full(plan.values.shape, -np.inf)
    # States seen late tend to lie near the rewards, whose values travel fastest from the last state to the
    # first. Into dead ends they travel the other way.
    seen = plan.seen[: plan.counters["states_seen"][0]]
    order = np.concatenate([seen[::-1], seen])
    backups_per_sweep = 1 + 2 * int(plan.model.edge_count[0]) + len(order) * len(values[0])
    sweeps = 1 + BACKUPS_PER_CALL // backups_per_sweep
    for _ in range(0, round(HORIZONS * horizon / 2), sweeps):
        if _iterate(plan, allowed, values, state_values, order, sweeps):
            break
    return values


@step_kernel
def _iterate(
    plan: Plan, allowed: Bools, values: Floats, state_values: Floats, order: Ints, sweeps: int
) -> bool:
    """Back up the states in `order`, at most `sweeps` times over. Say whether the values have converged."""
    for _sweep in range(sweeps):
        change = 0.0
        for state in order:
            best = -np.inf
            for action in range(values.shape[1]):
                pair = plan.model.pairs[state, action]
                if pair.visits:
                    next_value_sum, _ = successor_sums(plan.model, state_values, state, action)
                    values[state, action] = (pair.reward_sum + plan.gamma * next_value_sum) / pair.visits
                    if allowed[state, action]:
                        best = max(best, values[state, action])
            if best > -np.inf:
                change = max(change, abs(best - state_values[state]))
                state_values[state] = best
        if change <= TOLERANCE * plan.scale[0].spread:
            return True
    return False
