"""What the classical baselines share: Q-learning, and a rate of exploration that may decay."""

import math
from typing import NamedTuple, Self

import numpy as np

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ..experience import Arrays, Step
from .q_learning import QLearning, q_update


class Baseline(NamedTuple):
    """Q-learning, to which a subclass adds `select`. It may overwrite `scores`, of shape (actions,)."""

    values: Floats
    learning: QLearning
    exploration: float
    decay: float
    scores: Floats

    @classmethod
    def new(
        cls,
        states: int,
        actions: int,
        gamma: float,
        alpha: float | str,
        exploration: float,
        decay: float | None,
    ) -> Self:
        """The rule before any step. With no `decay`, the exploration stays constant."""
        learning = QLearning.new(states, actions, gamma, alpha)
        return cls(np.zeros((states, actions)), learning, exploration, decay or math.inf, np.zeros(actions))

    @step_kernel
    def update(self, allowed: Bools, step: Step) -> None:
        """One step of Q-learning."""
        q_update(self.learning, self.values, allowed, step)

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {"values": self.values, **self.learning.saved_arrays(), "exploration.scores": self.scores}


@step_kernel
def exploration_now(rule: Baseline) -> float:
    """ε, the temperature or the weight of the bonus, times decay / (decay + episodes)."""
    return float(rule.exploration / (1 + rule.learning.episodes[0] / rule.decay))
