"""Steps of a task from Python: through the environment's own code, with checks, or from its tables."""

import bisect
import math
import reprlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from ..checks import Bools
from ..errors import InputError, RunError
from .tables import Tables
from .task import Task, describe_error


class Outcome(NamedTuple):
    """What `env.step` returned, with the next observation as the number of its state."""

    reward: float
    successor: int
    terminated: bool
    truncated: bool


class Stepper:
    """Steps `task.env` by the numbers of states and actions, and notes each state's mask in `allowed`.

    A mask is the `action_mask` of `info` or of the observation, or else `env.action_masks()`. `seed` goes
    to the first reset.
    """

    def __init__(self, task: Task, allowed: Bools, seed: int) -> None:
        self._task, self._allowed, self._seed = task, allowed, seed
        has_method = task.env.has_wrapper_attr("action_masks")
        self._ask = task.env.get_wrapper_attr("action_masks") if has_method else lambda: None
        self._masked: set[int] = set()
        self._episode = 0
        self.steps = 0
        """Those of the current episode."""

    def reset(self) -> int:
        """Start an episode, and return its first state."""
        self._episode, self.steps = self._episode + 1, 0
        try:
            answer = self._task.env.reset(seed=self._seed if self._episode == 1 else None)
        except Exception as error:
            raise self._failure("reset", error) from error
        if not (isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise self._malformed("reset", answer, "observation, info")
        return self._observe(answer[0], answer[1], terminated=False, truncated=False)

    def step(self, action: int) -> Outcome:
        """Take the action with this number. The task's step limit truncates the episode."""
        member = self._task.numbering.action_set.member(action)
        try:
            answer = self._task.env.step(member)
        except Exception as error:
            raise self._failure("step", error) from error
        self.steps += 1
        try:
            observation, reward, terminated, truncated, info = answer
            terminated, truncated = bool(terminated), bool(truncated) or self.steps == self._task.max_steps
            if not isinstance(info, dict):
                raise TypeError
        except (TypeError, ValueError):
            parts = "observation, reward, terminated, truncated, info"
            raise self._malformed("step", answer, parts) from None
        reward = self._checked_reward(reward)
        successor = self._observe(observation, info, terminated, truncated)
        return Outcome(reward, successor, terminated, truncated)

    def _checked_reward(self, reward: Any) -> float:
        try:
            if math.isfinite(number := float(reward.item() if isinstance(reward, np.ndarray) else reward)):
                return number
        except (TypeError, ValueError):
            pass
        raise InputError(
            f"{self._task.name} gave the reward {reward!r}. Each reward must be one finite number."
        )

    def _observe(self, observation: Any, info: Any, terminated: bool, truncated: bool) -> int:
        try:
            state = self._task.numbering.state(observation)
        except InputError as error:
            if terminated:  # Some environments step off their space as they end, where nothing is learned.
                return 0
            raise InputError(f"{self._task.name} is at fault in episode {self._episode:,}. {error}") from None
        # The mask at a termination must not replace one under which the agent has acted.
        if self._task.use_masks and not (terminated and state in self._masked):
            self._note_mask(state, self._mask(observation, info), must_act=not (terminated or truncated))
        return state

    def _mask(self, observation: Any, info: Any) -> Any:
        for holder in (info, observation):
            if isinstance(holder, dict) and "action_mask" in holder:
                return holder["action_mask"]
        try:
            return self._ask()
        except Exception as error:
            raise self._failure("action_masks", error) from error

    def _note_mask(self, state: int, mask: Any, must_act: bool) -> None:
        if mask is None:
            if state in self._masked:
                self._allowed[state] = True
            return
        try:
            self._allowed[state] = self._task.numbering.checked_mask(mask, state)
            self._masked.add(state)
        except InputError:
            if must_act:
                raise

    def _failure(self, method: str, error: Exception) -> Exception:
        if isinstance(error, gymnasium.error.DependencyNotInstalled):
            return InputError(f"{self._task.name} misses a package: {error}.")
        return RunError(
            f"{self._task.name} failed in {method}(), after {self.steps:,} steps of episode "
            f"{self._episode:,}. {describe_error(error)}"
        )

    def _malformed(self, method: str, answer: Any, parts: str) -> InputError:
        return InputError(
            f"{self._task.name} returned {reprlib.repr(answer)} from {method}(). "
            f"Return ({parts}), where info is a dictionary."
        )


class TableStepper:
    """The same from a task's tables, which is several times faster. `uniforms` are random in [0, 1)."""

    def __init__(self, tables: Tables, max_steps: int, uniforms: Iterator[float]) -> None:
        self._tables, self._max_steps, self._uniforms = tables, max_steps, uniforms
        self._observations: list[int] = tables.observation.tolist()
        self._branches: dict[int, list[list[tuple[float, float, int, bool]]]] = {}
        self._state = self.steps = 0

    def reset(self) -> int:
        """Start an episode, and return its first observation."""
        self._state, self.steps = bisect.bisect(self._tables.start_cumulative, next(self._uniforms)), 0
        return self._observations[self._state]

    def step(self, action: int) -> tuple[float, int, bool, bool]:
        """The fields of an `Outcome`."""
        if (branches := self._branches.get(self._state)) is None:
            branches = self._branches[self._state] = self._tables.branches[self._state].tolist()
        outcomes = branches[action]
        _, reward, self._state, ends = outcomes[bisect.bisect(outcomes, (next(self._uniforms), math.inf))]
        self.steps += 1
        return reward, self._observations[self._state], ends, self.steps == self._max_steps
