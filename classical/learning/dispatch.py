"""Each rule's two kernels, chosen by the type of its state. Compiled code chooses while it compiles."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from numba.extending import overload

from ..checks import Bools
from ..compiled import STEP_OPTIONS
from ..pool import Draws
from .experience import Step
from .rules import baseline, dong, frozen, paper
from .rules.auto import planner
from .rules.auto.tables import Planner

Rule: TypeAlias = Planner | paper.Paper | dong.Dong | baseline.Baseline | frozen.Frozen


class Kernels(NamedTuple):
    select: Callable[[Any, Bools, Draws, int, float], int]
    """The action in a state. If a key of the pool is empty, it changes nothing and returns ~key."""
    update: Callable[[Any, Bools, Step], None]


KERNELS = {
    Planner: Kernels(planner.select, planner.update),
    paper.Paper: Kernels(paper.select, paper.update),
    dong.Dong: Kernels(dong.select, dong.update),
    baseline.Epsilon: Kernels(baseline.select_epsilon, baseline.update),
    baseline.Softmax: Kernels(baseline.select_softmax, baseline.update),
    baseline.Ucb: Kernels(baseline.select_ucb, baseline.update),
    frozen.Frozen: Kernels(frozen.select, frozen.update),
}


def select(rule: Rule, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
    return KERNELS[type(rule)].select(rule, allowed, draws, state, uniform)


def update(rule: Rule, allowed: Bools, step: Step) -> None:
    KERNELS[type(rule)].update(rule, allowed, step)


@overload(select, strict=False, jit_options=STEP_OPTIONS)  # type: ignore[untyped-decorator]
def _compiled_select(rule: Any, allowed: Any, draws: Any, state: Any, uniform: Any) -> Any:
    chosen = KERNELS[rule.instance_class].select
    return lambda rule, allowed, draws, state, uniform: chosen(rule, allowed, draws, state, uniform)


@overload(update, strict=False, jit_options=STEP_OPTIONS)  # type: ignore[untyped-decorator]
def _compiled_update(rule: Any, allowed: Any, step: Any) -> Any:
    chosen = KERNELS[rule.instance_class].update
    return lambda rule, allowed, step: chosen(rule, allowed, step)


def with_room(rule: Rule, steps: int) -> Rule:
    """The rule, able to learn from this many more steps."""
    if isinstance(rule, Planner | paper.Paper):
        return rule._replace(model=rule.model.with_room(steps))
    return rule


def between_runs(rule: Rule) -> Rule:
    """The rule without spare room, and without a step that waits for the rest of a broken-off episode."""
    if isinstance(rule, paper.Paper):
        rule = rule._replace(waiting=paper.nothing_waiting())
    return rule._replace(model=rule.model.trimmed()) if isinstance(rule, Planner | paper.Paper) else rule
