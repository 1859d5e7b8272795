"""Episodes in a compiled loop, for a task whose tables are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method
from numpy.random import Generator
from numpy.typing import NDArray

from ..checks import Bools, Floats, Ints
from ..compiled import STEP_OPTIONS, step_kernel
from ..pool import Draws, Pool
from ..tasks.tables import Tables, draw_branch, draw_start
from .actors import STEPS_PER_BATCH, Memory
from .experience import Step
from .rules.protocol import Rule

STEPS_PER_CALL = 2048
"""Between calls, Python can take Ctrl-C."""
POSITION = np.dtype([("episode", "i8"), ("state", "i8"), ("row", "i8")], align=True)
"""Where the loop stands. `row` is the next row of random numbers, which has the three columns below."""
FOR_START, FOR_SELECTION, FOR_BRANCH = range(3)
NONE_MISSING = -1
OVERLOAD = {"strict": False, "jit_options": STEP_OPTIONS}


class Episodes(NamedTuple):
    """The undiscounted return and the length of each episode."""

    returns: Floats
    steps: Ints


@dataclass
class Run(Memory):
    """What a loop changes as it goes. It is whole between any two steps, so a failure loses none of it."""

    episodes: Episodes
    finished: int = 0


def run_on_tables(
    run: Run, tables: Tables, max_steps: int, pool: Pool, rng: Generator, advance: Callable[[float], None]
) -> None:
    """Play the run's episodes, and call `advance` with how many more have finished."""
    position, allowed, episodes = np.zeros(1, POSITION), run.allowed, run.episodes
    while (before := run.finished) < len(episodes.steps):
        # A step has its own row of random numbers, so waiting for the pool changes nothing.
        batch = rng.random((STEPS_PER_BATCH, 3))
        run.make_room()
        try:
            for uniforms in batch.reshape(-1, STEPS_PER_CALL, 3):
                position["row"], arguments = 0, (tables, max_steps, episodes, position, uniforms)
                while (key := _run_steps(run.rule, allowed, pool.draws, *arguments)) >= 0:
                    pool.refill({key: 1})
        finally:
            run.finished = int(position["episode"][0])
        advance(run.finished - before)


@step_kernel
def _run_steps(
    rule: Rule,
    allowed: Bools,
    draws: Draws,
    tables: Tables,
    max_steps: int,
    episodes: Episodes,
    position: NDArray[Any],
    uniforms: Floats,
) -> int:
    """Step until the episodes or the random numbers are used up, or return the key that is empty."""
    now = position[0]
    while now.episode < len(episodes.steps) and now.row < len(uniforms):
        if episodes.steps[now.episode] == 0:
            now.state = draw_start(tables, uniforms[now.row, FOR_START])
        observation = tables.observation[now.state]
        action = rule.select(allowed, draws, observation, uniforms[now.row, FOR_SELECTION])
        if action < 0:
            return ~action
        outcome = draw_branch(tables, now.state, action, uniforms[now.row, FOR_BRANCH])
        branch = tables.branches[now.state, action, outcome]
        episodes.returns[now.episode] += branch.reward
        episodes.steps[now.episode] += 1
        successor, truncated = tables.observation[branch.successor], episodes.steps[now.episode] == max_steps
        rule.update(allowed, Step(observation, action, branch.reward, successor, branch.ends, truncated))
        now.state = branch.successor
        now.row += 1
        if branch.ends or truncated:
            now.episode += 1
    return NONE_MISSING


# numba knows a named tuple's fields, but not its methods. These two look a rule's up while the loop compiles.
@overload_method(types.BaseNamedTuple, "select", **OVERLOAD)  # type: ignore[untyped-decorator]
def _select(rule: Any, allowed: Any, draws: Any, state: Any, uniform: Any) -> Any:
    select = rule.instance_class.select
    return lambda rule, allowed, draws, state, uniform: select(rule, allowed, draws, state, uniform)


@overload_method(types.BaseNamedTuple, "update", **OVERLOAD)  # type: ignore[untyped-decorator]
def _update(rule: Any, allowed: Any, step: Any) -> Any:
    update = rule.instance_class.update
    return lambda rule, allowed, step: update(rule, allowed, step)
