"""The rule `ucb`: Q-learning that selects by upper confidence bounds, as in UCB1. It uses no circuit."""

import math

from ...checks import Bools
from ...compiled import step_kernel
from ...pool import Draws
from ..selection import mark_best, ranked_action
from .baseline import Baseline, exploration_now


class Ucb(Baseline):
    """`exploration` is the weight c of the bonus, in units of reward."""

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """An action with the highest Q(s, a) + c·√(log(1 + N(s)) / N(s, a)), where N counts visits."""
        history, bounds, visits = self.learning.history[state], self.scores, 0.0
        for action in range(len(bounds)):
            visits += history[action].visits
        weight = exploration_now(self) * math.sqrt(math.log(1 + visits))
        for action in range(len(bounds)):
            tries = history[action].visits
            bounds[action] = self.values[state, action] + weight / math.sqrt(tries) if tries else math.inf
        marking = mark_best(bounds, allowed[state], 0.0)
        return ranked_action(bounds, allowed[state], marking, int(uniform * marking.marked))
