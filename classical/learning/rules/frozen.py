"""Evaluation: a fixed policy, whose action is marked and amplified to certainty."""

from typing import NamedTuple

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...pool import Draws
from ..experience import Step
from ..selection import CERTAIN, draw_action, mark_best, only_first


class Frozen(NamedTuple):
    values: Floats


@step_kernel
def select(rule: Frozen, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    marking = only_first(mark_best(rule.values[state], allowed[state], 0.0))
    return draw_action(draws, rule.values[state], allowed[state], marking, CERTAIN)


@step_kernel
def update(rule: Frozen, allowed: Bools, step: Step) -> None:
    """Learn nothing."""
