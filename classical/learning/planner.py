"""The rule `auto`: plan optimistically on a counted model, and let the circuit explore what is in doubt.

Planning is prioritised sweeping with small backups: a state passes on only the change in its value.
"""

from ..checks import Bools
from ..compiled import step_kernel
from ..pool import Draws
from .experience import NO_EDGE, Step, record
from .optimism import ROUNDING, optimistic_value, reassess, rescale
from .plan import Planner
from .priority_queue import pop, push, queue_length
from .selection import CERTAIN, best_action, draw_action, mark_best, mark_from, probability_level

BACKUPS_PER_STEP = 32
DOUBT = 0.05
"""The highest odds of an unmarked action against a marked one."""


@step_kernel
def select(rule: Planner, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    """Mark each action that could still be the best, and amplify those more as the doubt about them shrinks."""
    values, tie = rule.values[state], ROUNDING * rule.scale[0].spread
    if not rule.explores:
        return draw_action(draws, values, allowed[state], mark_best(values, allowed[state], tie), CERTAIN)
    best, widest_gap = best_action(values, allowed[state]), 0.0
    for action in range(len(values)):
        rule.scores[action] = values[action] + rule.estimates[state, action].reach
        if allowed[state, action]:
            widest_gap = max(widest_gap, values[best] - values[action])
    marking = mark_from(rule.scores, allowed[state], best, values[best] - tie)
    variance = rule.estimates[state, best].variance
    odds = DOUBT * variance / (variance + widest_gap**2) if variance else 0.0
    probability = marking.marked / (marking.marked + odds * (marking.valid - marking.marked))
    return draw_action(
        draws, rule.scores, allowed[state], marking, probability_level(marking, probability, uniform)
    )


@step_kernel
def update(rule: Planner, allowed: Bools, step: Step) -> None:
    clock = rule.clock[0]
    clock.steps += 1
    clock.longest_wait = max(clock.longest_wait, clock.steps - clock.last_discovery)
    if rule.model.pairs[step.state, step.action].visits == 0:
        clock.last_discovery = clock.steps
    rescaled = rescale(rule, step)
    _meet(rule, step.state)
    if not step.terminated:
        _meet(rule, step.successor)
        rule.estimates[step.state, step.action].onward_sum += rule.nodes[step.successor].passed_on
    record(rule.model, step)
    # Uncertainty also changes in states that the agent avoids, so they take turns to be looked at again.
    for turn in range(1 + (clock.states_met if rescaled else 1)):
        clock.turn = (clock.turn + (turn > 0)) % clock.states_met
        state = rule.met[clock.turn] if turn else step.state
        reassess(rule, state)
        _revalue(rule, allowed, state, ROUNDING * rule.scale[0].spread)
    for _ in range(BACKUPS_PER_STEP):
        if not queue_length(rule.queue):
            break
        _pass_on(rule, allowed, pop(rule.queue))


@step_kernel
def _meet(rule: Planner, state: int) -> None:
    node, clock = rule.nodes[state], rule.clock[0]
    if not node.met:
        node.met, rule.met[clock.states_met] = True, state
        clock.states_met += 1
        node.value = node.passed_on = rule.scale[0].ceiling
        for action in range(rule.values.shape[1]):
            rule.values[state, action] = node.value


@step_kernel
def _revalue(rule: Planner, allowed: Bools, state: int, slack: float) -> None:
    node = rule.nodes[state]
    node.value = rule.values[state, best_action(rule.values[state], allowed[state])]
    change = abs(node.value - node.passed_on)
    if change > slack:
        push(rule.queue, state, change)


@step_kernel
def _pass_on(rule: Planner, allowed: Bools, state: int) -> None:
    node = rule.nodes[state]
    change, node.passed_on = node.value - node.passed_on, node.value
    index = rule.model.first_incoming[state]
    while index != NO_EDGE:
        edge = rule.model.edges[index]
        rule.estimates[edge.state, edge.action].onward_sum += edge.count * change
        rule.values[edge.state, edge.action] = optimistic_value(rule, edge.state, edge.action)
        _revalue(rule, allowed, edge.state, rule.nodes[edge.state].slack)
        index = edge.next_incoming
