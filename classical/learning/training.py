"""Running an agent for some episodes, on whichever loop suits the task."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ..errors import InputError, RunError
from ..pool import Pool
from ..progress import progress
from ..tasks.task import Task
from .agent import Agent
from .env_loop import run_on_env
from .rules.frozen import Frozen
from .rules.users import UsersRule
from .table_loop import Episodes, Run, run_on_tables

MAX_EPISODES = 10_000_000


class Training:
    """Trains a copy of an agent, or with `evaluate` follows its best actions and learns nothing."""

    def __init__(self, agent: Agent, task: Task, episodes: int, seed: int, *, evaluate: bool = False) -> None:
        if not agent.numbering.matches(task.numbering):
            raise InputError(
                f"The agent has {agent.numbering}, but {task.name} has {task.numbering}. "
                "Use the environment and the arguments that it was trained with."
            )
        self._agent, self._task, self._episodes = agent, task, episodes
        self._seed, self._evaluate = seed, evaluate
        self._run: Run | None = None

    def run(self, pool: Pool) -> tuple[Agent, Episodes]:
        """The agent after all the episodes, and their log. Each call starts afresh."""
        agent, task = self._agent, self._task
        self._run = run = Run(
            Frozen(agent.values) if self._evaluate else agent.working_copy(self._seed),
            agent.allowed.copy() if task.use_masks else np.ones_like(agent.allowed),
            Episodes(np.zeros(self._episodes), np.zeros(self._episodes, np.int64)),
        )
        if task.tables is not None:
            run.allowed[task.tables.observation] = task.tables.mask
        rng = np.random.default_rng([self._seed, agent.episodes])
        with progress("Evaluating" if self._evaluate else "Learning", self._episodes) as advance:
            if task.tables is None or isinstance(run.rule, UsersRule):
                run_on_env(run, task, pool, rng, advance)
            else:
                run_on_tables(run, task.tables, task.max_steps, pool, rng, advance)
        return self.learned() or agent, run.episodes

    def learned(self) -> Agent | None:
        """The agent as it stands, even in the middle of an episode. None if it has learned from no step."""
        run = self._run
        if run is None or self._evaluate or not run.episodes.steps[0]:
            return None
        episodes = self._agent.episodes + run.finished
        return Agent(self._agent.settings, self._task.numbering, run.settled_rule(), run.allowed, episodes)


@contextmanager
def agent_on_failure(learned: Callable[[], Agent | None]) -> Iterator[None]:
    """Whatever ends the block, Ctrl-C included, carries what was learned as its `agent`, or else None."""
    try:
        yield
    except BaseException as error:
        agent = None
        with suppress(InputError, RunError):  # A user's rule may fail to give its values, too.
            agent = learned()
        error.agent = agent  # type: ignore[attr-defined]
        if agent is not None:
            error.add_note(
                f"What was learned in {agent.episodes:,} episodes is this exception's `agent` (at a prompt, "
                "sys.last_value.agent). Pass that to learn as `load`, or `save` it."
            )
        raise
