"""Calls to an environment's own code, with its answers checked and numbered, and its failures named."""

import math
import reprlib
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from ..checks import Bools
from ..errors import InputError, RunError
from .task import Task, account_of


class Outcome(NamedTuple):
    reward: float
    successor: int
    terminated: bool
    truncated: bool


class Stepper:
    """Steps `task.env` by the numbers of states and actions, and notes each state's mask in `allowed`.

    A mask is the `action_mask` of `info` or of the observation, or else `env.action_masks()`.
    """

    def __init__(self, task: Task, allowed: Bools) -> None:
        self._task, self._allowed = task, allowed
        has_method = task.env.has_wrapper_attr("action_masks")
        self._ask = task.env.get_wrapper_attr("action_masks") if has_method else lambda: None
        self._masked: set[int] = set()
        self._episode = 0
        self.steps = 0
        """Those of the current episode."""

    def reset(self, seed: int | None) -> int:
        self._episode, self.steps = self._episode + 1, 0
        try:
            answer = self._task.env.reset(seed=seed)
        except Exception as error:
            raise self._failure("reset", error) from error
        if not (isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise self._malformed("reset", answer, "observation, info")
        return self._observe(*answer, must_act=True)

    def step(self, action: int) -> Outcome:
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
            raise self._malformed(
                "step", answer, "observation, reward, terminated, truncated, info"
            ) from None
        reward = self._checked_reward(reward)
        successor = self._observe(
            observation, info, must_act=not (terminated or truncated), is_final=terminated
        )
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

    def _observe(self, observation: Any, info: Any, *, must_act: bool, is_final: bool = False) -> int:
        try:
            state = self._task.numbering.state(observation)
        except InputError as error:
            if is_final:
                return (
                    0  # Some environments step off their space as they terminate, where nothing is learned.
                )
            raise InputError(f"{self._task.name} is at fault in episode {self._episode:,}. {error}") from None
        # The mask at a termination must not replace one under which the agent has acted.
        if self._task.use_masks and not (is_final and state in self._masked):
            self._note_mask(state, self._mask(observation, info), must_act)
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
            f"{self._episode:,}. {account_of(error)}"
        )

    def _malformed(self, method: str, answer: Any, parts: str) -> InputError:
        return InputError(
            f"{self._task.name} returned {reprlib.repr(answer)} from {method}(). "
            f"Return ({parts}), where info is a dictionary."
        )
