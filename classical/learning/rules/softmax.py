"""The rule `softmax`: Q-learning with Boltzmann selection (Rajagopal, Eq. 24). It uses no circuit."""

import math

from ...checks import Bools
from ...compiled import step_kernel
from ...pool import Draws
from ..selection import best_action
from .baseline import Baseline, exploration_now


class Softmax(Baseline):
    """`exploration` is the temperature T, in units of reward."""

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """Eq. 24: an allowed action a, with a probability in proportion to exp(Q(s, a) / T)."""
        values, cumulative, temperature = self.values[state], self.scores, exploration_now(self)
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
