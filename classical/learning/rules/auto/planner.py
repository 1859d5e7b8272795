"""Selection and planning of the rule `auto`: prioritised sweeping on optimistic values. Our own addition.

The sweeping uses the small backups of van Seijen and Sutton: a state propagates only the change in its value.
"""

import math

from ....checks import Bools
from ....compiled import step_kernel
from ....pool import Draws
from ...experience import NO_EDGE, Step, record
from ...selection import CERTAIN, Marking, best_action, draw_action, mark_best, probability_level
from .change import forget_state, has_changed, recent_step, steps_since_change
from .optimism import ROUNDING, optimistic_value, rescale, update_uncertainty
from .priority_queue import pop, push, queue_length
from .tables import Plan

BACKUPS_PER_STEP = 32
CONFIDENCE = 0.85
"""How many standard errors, times √log(visits), an action may trail the best and still be a candidate."""


class Planner(Plan):
    """The rules `auto` and `greedy`."""

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """Mark the best actions. Any other candidate gets odds of 1/√visits against one of them."""
        values, tie = self.values[state], ROUNDING * self.scale[0].spread
        marking = mark_best(values, allowed[state], tie)
        if self.explores:
            visits = _find_candidates(self, allowed, state, marking)
            shortlist = mark_best(values, self.candidates, tie)
            if shortlist.valid > shortlist.marked:
                others = (shortlist.valid - shortlist.marked) / math.sqrt(1 + visits)
                level = probability_level(shortlist, shortlist.marked / (shortlist.marked + others), uniform)
                return draw_action(draws, values, self.candidates, shortlist, level)
        return draw_action(draws, values, allowed[state], marking, CERTAIN)

    @step_kernel
    def update(self, allowed: Bools, step: Step) -> None:
        """Count the step, renew the optimistic values, and propagate the largest changes."""
        counters = self.counters[0]
        counters.steps += 1
        counters.longest_wait = max(counters.longest_wait, counters.steps - counters.last_discovery)
        if self.model.pairs[step.state, step.action].visits == 0:
            counters.last_discovery = counters.steps
        rescaled = rescale(self, step)
        _discover(self, step.state)
        if not step.terminated:
            _discover(self, step.successor)
        _count(self, step)
        _refresh(self, allowed, step.state)
        if has_changed(self, step):
            _count_anew(self, step)
            _refresh(self, allowed, step.state)
        # Uncertainty also changes in states that the agent avoids, so they are refreshed in turn.
        for _ in range(counters.states_seen if rescaled else 1):
            counters.last_refreshed = (counters.last_refreshed + 1) % counters.states_seen
            _refresh(self, allowed, self.seen[counters.last_refreshed])
        for _ in range(BACKUPS_PER_STEP):
            if not queue_length(self.queue):
                break
            _propagate(self, allowed, pop(self.queue))


@step_kernel
def _find_candidates(plan: Plan, allowed: Bools, state: int, marking: Marking) -> float:
    """Flag each action whose confidence interval reaches the best value. Return the state's visits.

    The noise is that of the best action. So a safe action leaves no room for one that has met a large loss.
    """
    pairs, visits = plan.model.pairs[state], 0.0
    for action in range(len(pairs)):
        visits += pairs[action].visits
    variance = plan.estimates[state, marking.best].squares / max(pairs[marking.best].visits, 1.0)
    reach = CONFIDENCE * math.sqrt(variance * math.log(2 + visits))
    for action in range(len(pairs)):
        best_case = plan.values[state, action] + reach / math.sqrt(max(pairs[action].visits, 1.0))
        plan.candidates[action] = allowed[state, action] and best_case >= marking.threshold
    return visits


@step_kernel
def _count(plan: Plan, step: Step) -> None:
    if not step.terminated:
        plan.estimates[step.state, step.action].next_value_sum += plan.nodes[step.successor].propagated
    record(plan.model, step)


@step_kernel
def _count_anew(plan: Plan, step: Step) -> None:
    """Keep only those counts of the step's state that came after the change."""
    since = steps_since_change(plan, step)
    forget_state(plan, step.state)
    for age in range(since):
        earlier = recent_step(plan, age)
        if earlier.state == step.state:
            _count(plan, earlier)


@step_kernel
def _refresh(plan: Plan, allowed: Bools, state: int) -> None:
    update_uncertainty(plan, state)
    _update_state_value(plan, allowed, state, ROUNDING * plan.scale[0].spread)


@step_kernel
def _discover(plan: Plan, state: int) -> None:
    """Give a state that is seen for the first time the value of untried actions."""
    node, counters = plan.nodes[state], plan.counters[0]
    if not node.seen:
        node.seen, plan.seen[counters.states_seen] = True, state
        counters.states_seen += 1
        node.value = node.propagated = plan.scale[0].untried_value
        for action in range(plan.values.shape[1]):
            plan.values[state, action] = node.value


@step_kernel
def _update_state_value(plan: Plan, allowed: Bools, state: int, threshold: float) -> None:
    """Set V(s) to max Q(s, ·), and queue the state if that has moved by more than `threshold`."""
    node = plan.nodes[state]
    node.value = plan.values[state, best_action(plan.values[state], allowed[state])]
    change = abs(node.value - node.propagated)
    if change > threshold:
        push(plan.queue, state, change)


@step_kernel
def _propagate(plan: Plan, allowed: Bools, state: int) -> None:
    """A small backup: add the change in the state's value to each pair that leads to it."""
    node = plan.nodes[state]
    change, node.propagated = node.value - node.propagated, node.value
    index = plan.model.first_incoming[state]
    while index != NO_EDGE:
        edge = plan.model.edges[index]
        plan.estimates[edge.state, edge.action].next_value_sum += edge.count * change
        plan.values[edge.state, edge.action] = optimistic_value(plan, edge.state, edge.action)
        _update_state_value(plan, allowed, edge.state, plan.nodes[edge.state].threshold)
        index = edge.next_incoming
