"""Q-learning, which the baselines and Dong's rule share."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Bools, Floats, Ints
from ...compiled import step_kernel
from ..experience import END, Step
from ..selection import best_action

NAMED_RATES = {"auto": -1.0, "sqrt": -2.0}
"""sqrt is 1/√updates. auto is 1 until a state and action have shown two outcomes, and sqrt from then on.

A visit that changes nothing is no update. Otherwise the rate would be spent before the first reward.
"""
AUTO, SQRT = NAMED_RATES.values()
HISTORY = np.dtype(
    [("visits", "f8"), ("updates", "f8"), ("reward", "f8"), ("successor", "i4"), ("varies", "?")], align=True
)


class QTable(NamedTuple):
    history: NDArray[Any]
    episodes: Ints
    gamma: float
    alpha: float

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, alpha: float | str) -> "QTable":
        rate = NAMED_RATES[alpha] if isinstance(alpha, str) else alpha
        return cls(np.zeros((states, actions), HISTORY), np.zeros(1, np.int64), gamma, rate)


@step_kernel
def learn_step(table: QTable, values: Floats, allowed: Bools, step: Step) -> float:
    """Move the step's value towards its target, and return the target."""
    seen = table.history[step.state, step.action]
    successor = END if step.terminated else step.successor
    if seen.visits and (seen.successor != successor or seen.reward != step.reward):
        seen.varies = True
    seen.visits += 1
    seen.successor, seen.reward = successor, step.reward
    target = step.reward
    if not step.terminated:
        target += table.gamma * values[successor, best_action(values[successor], allowed[successor])]
    surprise = target - values[step.state, step.action]
    if surprise != 0:
        seen.updates += 1
        rate = table.alpha
        if rate < 0:
            rate = 1 / math.sqrt(seen.updates) if rate == SQRT or seen.varies else 1.0
        values[step.state, step.action] += rate * surprise
    table.episodes[0] += step.terminated or step.truncated
    return target
