"""The other way to amplify, after Dong and others: phases fixed at π, and a varying number of iterations.

Each step from a state adds to its iterations in proportion to the step's target r + γV(s′), until more
would over-rotate. Targets are measured against the range seen so far, so any reward scale works. Phases of
π cannot amplify half of the actions or more, so with two actions this rule chooses uniformly.
"""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...pool import Draws
from ..experience import Step
from ..selection import draw_action, iteration_level, mark_best
from .q_learning import QTable, learn_step

GROWTH = 0.2
"""The share of the useful iterations that a step with the highest target adds."""


class Dong(NamedTuple):
    values: Floats
    table: QTable
    progress: Floats
    target_range: Floats

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, *, alpha: float | str) -> "Dong":
        table = QTable.new(states, actions, gamma, alpha)
        return cls(np.zeros((states, actions)), table, np.zeros(states), np.array([np.inf, -np.inf]))


@step_kernel
def select(rule: Dong, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    marking = mark_best(rule.values[state], allowed[state], 0.0)
    theta = math.asin(math.sqrt(marking.marked / marking.valid))
    useful = math.ceil(math.pi / (4 * theta) - 1 - 1e-9)
    level = iteration_level(useful * rule.progress[state], uniform)
    return draw_action(draws, rule.values[state], allowed[state], marking, level)


@step_kernel
def update(rule: Dong, allowed: Bools, step: Step) -> None:
    target = learn_step(rule.table, rule.values, allowed, step)
    lowest, highest = min(rule.target_range[0], target), max(rule.target_range[1], target)
    rule.target_range[0], rule.target_range[1] = lowest, highest
    if highest > lowest:
        gain = GROWTH * (target - lowest) / (highest - lowest)
        rule.progress[step.state] = min(1.0, rule.progress[step.state] + gain)
