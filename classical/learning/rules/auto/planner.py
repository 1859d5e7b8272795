"""The rule `auto`: plan optimistically on a counted model, and let the circuit explore what is in doubt.

Planning is prioritised sweeping with small backups: a state passes on only the change in its value.
"""

import math

from ....checks import Bools
from ....compiled import step_kernel
from ....pool import Draws
from ...experience import NO_EDGE, Step, record
from ...selection import CERTAIN, Marking, best_action, draw_action, mark_best, probability_level
from .optimism import ROUNDING, optimistic_value, reassess, rescale
from .priority_queue import pop, push, queue_length
from .tables import Planner

BACKUPS_PER_STEP = 32
CONFIDENCE = 0.85
"""How many standard errors, times √log(visits), an action may trail the best and still contend."""


@step_kernel
def select(rule: Planner, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    """Mark the best actions. Each other that still contends gets odds of 1/√visits against one of them."""
    values, tie = rule.values[state], ROUNDING * rule.scale[0].spread
    marking = mark_best(values, allowed[state], tie)
    if rule.explores:
        visits = _find_contenders(rule, allowed, state, marking)
        contest = mark_best(values, rule.contenders, tie)
        if contest.valid > contest.marked:
            probability = contest.marked / (
                contest.marked + (contest.valid - contest.marked) / math.sqrt(1 + visits)
            )
            return draw_action(
                draws, values, rule.contenders, contest, probability_level(contest, probability, uniform)
            )
    return draw_action(draws, values, allowed[state], marking, CERTAIN)


@step_kernel
def _find_contenders(rule: Planner, allowed: Bools, state: int, marking: Marking) -> float:
    """Note each action that could be the best one's equal, with bad luck so far. Return the state's visits.

    The noise is that of the best action. So a safe action leaves no room for one that has met a disaster.
    """
    pairs, visits = rule.model.pairs[state], 0.0
    for action in range(len(pairs)):
        visits += pairs[action].visits
    variance = rule.estimates[state, marking.best].scatter / max(pairs[marking.best].visits, 1.0)
    reach = CONFIDENCE * math.sqrt(variance * math.log(2 + visits))
    for action in range(len(pairs)):
        best_case = rule.values[state, action] + reach / math.sqrt(max(pairs[action].visits, 1.0))
        rule.contenders[action] = allowed[state, action] and best_case >= marking.threshold
    return visits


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
