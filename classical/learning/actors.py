"""A rule called from Python, one step at a time. Built-in rules run the kernels of the compiled loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..checks import Bools
from ..compiled import specialised
from ..pool import Pool
from .experience import Step
from .rules.paper import Paper, no_previous_step
from .rules.users import UsersRule, has_method
from .selection import draw_rank

STEPS_PER_BATCH = 16_384
"""Random numbers are drawn, and room in the model is made, for this many steps at a time."""


@dataclass
class Memory:
    """A rule that is learning, and the latest mask of each state, of shape (states, actions)."""

    rule: Any
    allowed: Bools

    def make_room(self) -> None:
        """Let the rule's model, if it has one, record another batch of steps."""
        if hasattr(self.rule, "model"):
            self.rule = self.rule._replace(model=self.rule.model.with_room(STEPS_PER_BATCH))

    def break_off(self) -> None:
        """Keep an episode that has not ended from running into the next."""
        if isinstance(self.rule, Paper):
            self.rule = self.rule._replace(previous=no_previous_step())

    def settled_rule(self) -> Any:
        """The rule as an agent holds it: between episodes, and without spare room. It shares its arrays."""
        if isinstance(self.rule, UsersRule):
            return self.rule.with_values()
        settled = Memory(self.rule, self.allowed)
        settled.break_off()
        rule = settled.rule
        return rule._replace(model=rule.model.trimmed()) if hasattr(rule, "model") else rule


def uniform_numbers(rng: np.random.Generator) -> Iterator[float]:
    """Random numbers in [0, 1) without end, drawn in batches."""
    while True:
        yield from rng.random(STEPS_PER_BATCH).tolist()


class CompiledActor:
    """Calls a built-in rule's kernels. They check nothing, so states and actions must be in range."""

    def __init__(self, memory: Memory, pool: Pool, rng: np.random.Generator) -> None:
        self._memory, self._pool, self._uniforms, self._room = memory, pool, uniform_numbers(rng), 0
        rule, allowed = memory.rule, memory.allowed
        self._select = specialised(type(rule).select, rule, allowed, pool.draws, 0, 0.0)
        self._update = specialised(type(rule).update, rule, allowed, Step(0, 0, 0.0, 0, False, False))

    def select(self, state: int) -> int:
        """The action in `state`. The pool is refilled as needed."""
        memory, uniform = self._memory, next(self._uniforms)
        while (action := self._select(memory.rule, memory.allowed, self._pool.draws, state, uniform)) < 0:
            self._pool.refill({~action: 1})
        return int(action)

    def update(self, step: Step) -> None:
        """Learn from one step."""
        if not self._room:
            self._memory.make_room()
            self._room = STEPS_PER_BATCH
        self._room -= 1
        self._update(self._memory.rule, self._memory.allowed, step)


class UsersActor:
    """Calls a user's rule, and draws each action from the same pool of selections as the built-in rules."""

    def __init__(self, memory: Memory, pool: Pool, rng: np.random.Generator) -> None:
        self._users: UsersRule = memory.rule
        self._allowed, self._pool, self._uniforms = memory.allowed, pool, uniform_numbers(rng)
        self._draw_rank = specialised(draw_rank, pool.draws, 1, 1, 0.0, 0.0)
        self._ends_episodes = has_method(self._users.rule, "end_episode")

    def select(self, state: int) -> int:
        """The action in `state`. The rule is asked once, even if the pool must be refilled."""
        marked, valid, probability = self._users.mark(state, self._allowed[state].nonzero()[0].tolist())
        count, uniform = len(marked), next(self._uniforms)
        while (rank := self._draw_rank(self._pool.draws, len(valid), count, probability, uniform)) < 0:
            self._pool.refill({~rank: 1})
        return int(marked[rank] if rank < count else sorted({*valid} - {*marked})[rank - count])

    def update(self, step: Step) -> None:
        """Tell the rule of one step."""
        try:
            self._users.rule.update(*step[:5])
        except Exception as error:
            raise self._users.failure(f"update{step[:5]}", error) from error
        if self._ends_episodes and (step.terminated or step.truncated):
            self._users.call_optional("end_episode")


Actor: TypeAlias = CompiledActor | UsersActor


def actor_for(memory: Memory, pool: Pool, rng: np.random.Generator) -> Actor:
    """The actor that suits the rule."""
    return (UsersActor if isinstance(memory.rule, UsersRule) else CompiledActor)(memory, pool, rng)
