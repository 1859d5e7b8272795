"""The dissertation's rule: SARSA, with a goodness from Eq. 47 that sets the phases of Eq. 46.

As printed, Eq. 47 gives a goodness above 1 for negative values, one below 0.3 that suppresses the best
action, and 0 for the move that wins. The repaired rule clips it to [0.3, 1], gives a move that ends the
episode 1, and marks all tied actions. Both learn the next states that Eq. 47 needs from counts.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...grover import paper_phases
from ...pool import Draws
from ..experience import END, NO_EDGE, Model, Step, record
from ..selection import Marking, best_action, draw_action, mark_best, only_first, probability_level

UNIFORM_GOODNESS = 0.3
NOTHING = -1
MEMORY = np.dtype([("state", "i8"), ("action", "i8"), ("reward", "f8")], align=True)
register_jitable(paper_phases)


class Paper(NamedTuple):
    """`waiting` is the last step, whose SARSA target needs the action that follows it."""

    values: Floats
    best_values: Floats
    model: Model
    waiting: NDArray[Any]
    gamma: float
    alpha: float
    repaired: bool

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, *, alpha: float, repaired: bool) -> "Paper":
        model, waiting = Model.empty(states, actions), nothing_waiting()
        return cls(np.zeros((states, actions)), np.zeros(states), model, waiting, gamma, alpha, repaired)


def nothing_waiting() -> NDArray[Any]:
    return np.array([(NOTHING, NOTHING, 0.0)], MEMORY)


@step_kernel
def select(rule: Paper, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    values = rule.values[state]
    marking = mark_best(values, allowed[state], 0.0)
    if not rule.repaired:
        marking = only_first(marking)
    probability = amplified(marking.marked / marking.valid, goodness(rule, allowed, state, marking))
    return draw_action(
        draws, values, allowed[state], marking, probability_level(marking, probability, uniform)
    )


@step_kernel
def amplified(share: float, goodness: float) -> float:
    """The marked probability after one iteration with the phases of Eq. 46."""
    phi1, phi2 = paper_phases(goodness)
    sines = math.sin(phi1 / 2) * math.sin(phi2 / 2)
    return share + 8 * share * (1 - share) * sines * (math.cos((phi1 - phi2) / 2) - 2 * share * sines)


@step_kernel
def goodness(rule: Paper, allowed: Bools, state: int, marking: Marking) -> float:
    """Eq. 47: the value that the best action leads to, over the highest that any action leads to."""
    highest = -np.inf
    for action in range(rule.values.shape[1]):
        if allowed[state, action]:
            highest = max(highest, _outlook(rule, state, action)[0])
    outlook, ending = _outlook(rule, state, marking.best)
    ratio = UNIFORM_GOODNESS if highest == 0 or outlook / highest < 0 else outlook / highest
    return ending + (1 - ending) * min(max(ratio, UNIFORM_GOODNESS), 1.0) if rule.repaired else ratio


@step_kernel
def _outlook(rule: Paper, state: int, action: int) -> tuple[float, float]:
    """The mean value of the counted successors, and the share of steps that ended the episode."""
    pair = rule.model.pairs[state, action]
    onward, endings, index = 0.0, 0.0, pair.first_edge
    while index != NO_EDGE:
        edge = rule.model.edges[index]
        if edge.successor == END:
            endings += edge.count
        else:
            onward += edge.count * rule.best_values[edge.successor]
        index = edge.next_outgoing
    return onward / max(pair.visits, 1.0), endings / max(pair.visits, 1.0)


@step_kernel
def update(rule: Paper, allowed: Bools, step: Step) -> None:
    waiting = rule.waiting[0]
    record(rule.model, step)
    if waiting.state != NOTHING:
        target = waiting.reward + rule.gamma * rule.values[step.state, step.action]
        _move_towards(rule, allowed, waiting.state, waiting.action, target)
    waiting.state, waiting.action, waiting.reward = step.state, step.action, step.reward
    if step.terminated or step.truncated:
        # No action follows a truncated step, so its future is that of the best one.
        future = 0.0 if step.terminated else rule.best_values[step.successor]
        _move_towards(rule, allowed, step.state, step.action, step.reward + rule.gamma * future)
        waiting.state = NOTHING


@step_kernel
def _move_towards(rule: Paper, allowed: Bools, state: int, action: int, target: float) -> None:
    values = rule.values[state]
    values[action] += rule.alpha * (target - values[action])
    rule.best_values[state] = values[best_action(values, allowed[state])]
