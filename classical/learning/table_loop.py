"""Episodes in a compiled loop, for a task whose tables are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import Bools, Floats, Ints
from ..compiled import step_kernel
from ..pool import Draws, Pool
from ..tasks.tables import Tables, draw_branch, draw_start
from .dispatch import Rule, select, update, with_room
from .experience import Step

STEPS_PER_BATCH = 16_384
"""Random numbers are drawn, and room in the model is made, for this many steps at a time."""
STEPS_PER_CALL = 2048
"""Between calls, Python can take Ctrl-C."""
POSITION = np.dtype([("episode", "i8"), ("state", "i8"), ("row", "i8")], align=True)
FOR_START, FOR_SELECTION, FOR_BRANCH = range(3)
NONE_MISSING = -1


class Episodes(NamedTuple):
    """The undiscounted return and the length of each episode."""

    returns: Floats
    steps: Ints


@dataclass
class Run:
    """What a loop changes as it goes. It is whole between any two steps, so a failure loses none of it."""

    rule: Rule
    allowed: Bools
    episodes: Episodes
    finished: int = 0


def run_on_tables(
    run: Run,
    tables: Tables,
    max_steps: int,
    pool: Pool,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> None:
    """Play the run's episodes."""
    position, allowed, episodes = np.zeros(1, POSITION), run.allowed, run.episodes
    while (before := run.finished) < len(episodes.steps):
        # A step has its own row of random numbers, so waiting for the pool changes nothing.
        batch, run.rule = rng.random((STEPS_PER_BATCH, 3)), with_room(run.rule, STEPS_PER_BATCH)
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
    at = position[0]
    while at.episode < len(episodes.steps) and at.row < len(uniforms):
        if episodes.steps[at.episode] == 0:
            at.state = draw_start(tables, uniforms[at.row, FOR_START])
        seen = tables.observation[at.state]
        action = select(rule, allowed, draws, seen, uniforms[at.row, FOR_SELECTION])
        if action < 0:
            return ~action
        branch = tables.branches[
            at.state, action, draw_branch(tables, at.state, action, uniforms[at.row, FOR_BRANCH])
        ]
        episodes.returns[at.episode] += branch.reward
        episodes.steps[at.episode] += 1
        truncated = episodes.steps[at.episode] == max_steps
        update(
            rule,
            allowed,
            Step(seen, action, branch.reward, tables.observation[branch.successor], branch.ends, truncated),
        )
        at.state = branch.successor
        at.episode += branch.ends or truncated
        at.row += 1
    return NONE_MISSING
