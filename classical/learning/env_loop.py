"""Episodes in a Python loop, for an environment without tables or for a rule that is not compiled."""

from collections.abc import Callable

import numpy as np

from ..pool import Pool
from ..tasks.stepper import Stepper, TableStepper
from ..tasks.task import Task
from .actors import actor_for, uniform_numbers
from .experience import Step
from .table_loop import Run


def run_on_env(
    run: Run, task: Task, pool: Pool, rng: np.random.Generator, advance: Callable[[float], None]
) -> None:
    """Play the run's episodes, and keep each state's latest mask in `run.allowed`."""
    episodes = run.episodes
    stepper: Stepper | TableStepper
    if task.tables is None:
        stepper = Stepper(task, run.allowed, seed=int(rng.integers(2**31)))
    else:
        stepper = TableStepper(task.tables, task.max_steps, uniform_numbers(rng))
    actor = actor_for(run, pool, rng)
    for episode in range(len(episodes.steps)):
        state, total, over = stepper.reset(), 0.0, False
        while not over:
            action = actor.select(state)
            reward, successor, terminated, truncated = stepper.step(action)
            actor.update(Step(state, action, reward, successor, terminated, truncated))
            episodes.steps[episode] = stepper.steps
            state, total, over = successor, total + reward, terminated or truncated
        episodes.returns[episode] = total
        run.finished += 1
        advance(1)
