"""The classical baselines: Q-learning with ε-greedy, softmax or UCB selection. They use no circuit.

`strength` is ε, the temperature or the weight of the bonus. It fades as decay / (decay + episodes).
"""

import math
from typing import NamedTuple

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...pool import Draws
from ..experience import Step
from ..selection import best_action, mark_best, ranked_action
from .q_learning import QTable, learn_step


class Exploration(NamedTuple):
    strength: float
    decay: float
    scores: Floats
    """Room for one number per action, which kernels may overwrite."""


class Epsilon(NamedTuple):
    values: Floats
    table: QTable
    exploration: Exploration


class Softmax(NamedTuple):
    values: Floats
    table: QTable
    exploration: Exploration


class Ucb(NamedTuple):
    values: Floats
    table: QTable
    exploration: Exploration


Baseline = Epsilon | Softmax | Ucb


@step_kernel
def _strength(rule: Baseline) -> float:
    return float(rule.exploration.strength / (1 + rule.table.episodes[0] / rule.exploration.decay))


@step_kernel
def select_epsilon(rule: Epsilon, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    marking, epsilon = mark_best(rule.values[state], allowed[state], 0.0), _strength(rule)
    if uniform < epsilon:
        rank = int(uniform / epsilon * marking.valid)
    else:
        rank = int((uniform - epsilon) / (1 - epsilon) * marking.marked)
    return ranked_action(rule.values[state], allowed[state], marking, rank)


@step_kernel
def select_softmax(rule: Softmax, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    values, cumulative, temperature = rule.values[state], rule.exploration.scores, _strength(rule)
    best, total = best_action(values, allowed[state]), 0.0
    for action in range(len(values)):
        if allowed[state, action]:
            gap = values[best] - values[action]
            total += math.exp(-gap / temperature) if gap else 1.0
        cumulative[action] = total
    for action in range(len(values)):
        if cumulative[action] > uniform * total:
            return action
    return best


@step_kernel
def select_ucb(rule: Ucb, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    history, bounds, visits = rule.table.history[state], rule.exploration.scores, 0.0
    for action in range(len(bounds)):
        visits += history[action].visits
    weight = _strength(rule) * math.sqrt(math.log(1 + visits))
    for action in range(len(bounds)):
        tries = history[action].visits
        bounds[action] = rule.values[state, action] + weight / math.sqrt(tries) if tries else math.inf
    marking = mark_best(bounds, allowed[state], 0.0)
    return ranked_action(bounds, allowed[state], marking, int(uniform * marking.marked))


@step_kernel
def update(rule: Baseline, allowed: Bools, step: Step) -> None:
    learn_step(rule.table, rule.values, allowed, step)
