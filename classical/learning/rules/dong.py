"""The rule `dong`: phases fixed at π and a varying number of iterations (Rajagopal, §2.2.1, after Dong).

Each step from a state adds to its iterations in proportion to the step's target r + γV(s′), until more
would over-rotate. Targets are measured against the range seen so far, so any reward scale works. Phases of
π cannot amplify half of the actions or more, so between two actions matched phases raise the probability
instead, from 1/2 to 1, as the one useful iteration does from 1/4 to 1 among four.
"""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...pool import Draws
from ..experience import Arrays, Step
from ..selection import draw_action, iteration_level, mark_best, probability_level
from .q_learning import QLearning, q_update

GROWTH = 0.2
"""The share of the useful iterations that a step with the highest target adds."""


class Dong(NamedTuple):
    """`progress`, of shape (states,), is the share of the useful iterations that each state applies."""

    values: Floats
    learning: QLearning
    progress: Floats
    target_range: Floats

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, alpha: float | str) -> "Dong":
        """The rule before any step."""
        learning = QLearning.new(states, actions, gamma, alpha)
        return cls(np.zeros((states, actions)), learning, np.zeros(states), np.array([np.inf, -np.inf]))

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """Mark the best actions, and iterate at most until Eq. 36 would turn them past π/2."""
        marking = mark_best(self.values[state], allowed[state], 0.0)
        if marking.valid == 2:
            level = probability_level(marking, (1 + self.progress[state]) / 2, uniform)
        else:
            theta = math.asin(math.sqrt(marking.marked / marking.valid))
            useful = math.ceil(math.pi / (4 * theta) - 1 - 1e-9)
            level = iteration_level(useful * self.progress[state], uniform)
        return draw_action(draws, self.values[state], allowed[state], marking, level)

    @step_kernel
    def update(self, allowed: Bools, step: Step) -> None:
        """One step of Q-learning, whose target adds to the state's iterations."""
        target = q_update(self.learning, self.values, allowed, step)
        lowest, highest = min(self.target_range[0], target), max(self.target_range[1], target)
        self.target_range[0], self.target_range[1] = lowest, highest
        if highest > lowest:
            gain = GROWTH * (target - lowest) / (highest - lowest)
            self.progress[step.state] = min(1.0, self.progress[step.state] + gain)

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {
            "values": self.values,
            **self.learning.saved_arrays(),
            "progress": self.progress,
            "target_range": self.target_range,
        }
