"""Running an agent for some episodes, on whichever loop suits the task."""

import copy
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..pool import Pool
from ..progress import progress
from ..tasks.task import Task
from .agent import Agent
from .dispatch import without_room
from .env_loop import run_on_env
from .frozen import Frozen
from .table_loop import Episodes, run_on_tables

MAX_EPISODES = 10_000_000


def run_episodes(
    agent: Agent, task: Task, episodes: int, pool: Pool, seed: int, *, evaluate: bool = False
) -> tuple[Agent, Episodes]:
    """Train a copy of the agent, or with `evaluate` follow its best actions and learn nothing."""
    if agent.numbering != task.numbering:
        raise InputError(
            f"The agent has {agent.numbering}, but {task.name} has {task.numbering}. "
            "Use the environment and the arguments that it was trained with."
        )
    rule = Frozen(agent.values) if evaluate else copy.deepcopy(agent.memory)
    allowed = agent.allowed.copy() if task.use_masks else np.ones_like(agent.allowed)
    log = Episodes(np.zeros(episodes), np.zeros(episodes, np.int64))
    rng = np.random.default_rng([seed, agent.episodes])
    with progress("Evaluating" if evaluate else "Learning", episodes) as advance:
        if task.tables is None:
            rule = run_on_env(rule, allowed, task, log, pool, rng, advance)
        else:
            allowed[task.tables.observation] = task.tables.mask
            rule = run_on_tables(rule, allowed, task.tables, task.max_steps, log, pool, rng, advance)
    if evaluate:
        return agent, log
    return replace(agent, memory=without_room(rule), allowed=allowed, episodes=agent.episodes + episodes), log
