"""Evaluation: a fixed policy, whose action is marked and amplified to certainty."""

from typing import NamedTuple

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...pool import Draws
from ..experience import Step
from ..selection import CERTAIN, draw_action, mark_best, only_first


class Frozen(NamedTuple):
    """Stands in for a rule while an agent is evaluated. `values` has shape (states, actions)."""

    values: Floats

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """The first of the best allowed actions, unless the circuit is noisy."""
        marking = only_first(mark_best(self.values[state], allowed[state], 0.0))
        return draw_action(draws, self.values[state], allowed[state], marking, CERTAIN)

    @step_kernel
    def update(self, allowed: Bools, step: Step) -> None:
        """Learn nothing."""
