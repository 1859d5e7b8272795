"""Watkins's Q-learning, which samples Rajagopal's Eq. 22. The baselines and Dong's rule share it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...checks import Bools, Floats, Ints
from ...compiled import step_kernel
from ..experience import END, Arrays, Step, columns
from ..selection import best_action

NAMED_RATES = {"auto": -1.0, "sqrt": -2.0}
"""sqrt is 1/√updates. auto is 1 until a state and action have shown two outcomes, and sqrt from then on.

A visit that changes nothing is no update. Otherwise the rate would be spent before the first reward.
"""
AUTO, SQRT = NAMED_RATES.values()
HISTORY = np.dtype(
    [("visits", "f8"), ("updates", "f8"), ("reward", "f8"), ("successor", "i4"), ("varies", "?")], align=True
)


class QLearning(NamedTuple):
    """What the update needs besides Q. `history`, of shape (states, actions), sets the learning rate."""

    history: NDArray[Any]
    episodes: Ints
    gamma: float
    alpha: float

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, alpha: float | str) -> "QLearning":
        """The state before any step. `alpha` is a learning rate, or a name in `NAMED_RATES`."""
        rate = NAMED_RATES[alpha] if isinstance(alpha, str) else alpha
        return cls(np.zeros((states, actions), HISTORY), np.zeros(1, np.int64), gamma, rate)

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {
            **columns("table.history", self.history, "visits", "updates", "reward", "successor", "varies"),
            "table.episodes": self.episodes,
        }


@step_kernel
def q_update(learning: QLearning, values: Floats, allowed: Bools, step: Step) -> float:
    """Move Q(s, a) towards the target r + γ·max Q(s′, ·), and return that target."""
    seen = learning.history[step.state, step.action]
    successor = END if step.terminated else step.successor
    if seen.visits and (seen.successor != successor or seen.reward != step.reward):
        seen.varies = True
    seen.visits += 1
    seen.successor, seen.reward = successor, step.reward
    target = step.reward
    if not step.terminated:
        target += learning.gamma * values[successor, best_action(values[successor], allowed[successor])]
    td_error = target - values[step.state, step.action]
    if td_error != 0:
        seen.updates += 1
        rate = learning.alpha
        if rate == SQRT or (rate == AUTO and seen.varies):
            rate = 1 / math.sqrt(seen.updates)
        elif rate == AUTO:
            rate = 1.0
        values[step.state, step.action] += rate * td_error
    if step.terminated or step.truncated:
        learning.episodes[0] += 1
    return target
