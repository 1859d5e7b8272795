"""The rule `epsilon`: Q-learning with ε-greedy selection (Rajagopal, §2.1). It uses no circuit."""

from ...checks import Bools
from ...compiled import step_kernel
from ...pool import Draws
from ..selection import mark_best, ranked_action
from .baseline import Baseline, exploration_now


class Epsilon(Baseline):
    """`exploration` is ε."""

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """Any allowed action with probability ε, and otherwise one of the best."""
        marking, epsilon = mark_best(self.values[state], allowed[state], 0.0), exploration_now(self)
        if uniform < epsilon:
            rank = int(uniform / epsilon * marking.valid)
        else:
            rank = int((uniform - epsilon) / (1 - epsilon) * marking.marked)
        return ranked_action(self.values[state], allowed[state], marking, rank)
