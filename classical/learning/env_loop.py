"""Episodes in a Python loop over `env.step`, for any environment. It calls the compiled loop's kernels."""

from collections.abc import Callable, Iterator

import numpy as np

from ..pool import Pool
from ..tasks.stepper import Stepper
from ..tasks.task import Task
from .experience import Step
from .table_loop import STEPS_PER_BATCH, Run


def run_on_env(
    run: Run, task: Task, pool: Pool, rng: np.random.Generator, advance: Callable[[float], None]
) -> None:
    """Play the run's episodes, and keep each state's latest mask in `run.allowed`."""
    allowed, episodes = run.allowed, run.episodes
    select, update = type(run.rule).select, type(run.rule).update
    stepper = Stepper(task, allowed)
    seed: int | None = int(rng.integers(2**31))
    uniforms: Iterator[float] = iter(())
    for episode in range(len(episodes.steps)):
        state, seed = stepper.reset(seed), None
        total, over = 0.0, False
        while not over:
            if (uniform := next(uniforms, None)) is None:
                uniforms = iter(rng.random(STEPS_PER_BATCH).tolist())
                run.make_room()
                continue
            while (action := select(run.rule, allowed, pool.draws, state, uniform)) < 0:
                pool.refill({~action: 1})
            step = Step(state, action, *stepper.step(action))
            update(run.rule, allowed, step)
            episodes.steps[episode] = stepper.steps
            state, total, over = step.successor, total + step.reward, step.terminated or step.truncated
        episodes.returns[episode] = total
        run.finished += 1
        advance(1)
