"""Episodes in a Python loop over `env.step`, for any environment. It calls the compiled loop's kernels."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..checks import Bools
from ..errors import InputError
from ..pool import Pool
from ..tasks.task import Task
from .dispatch import KERNELS, Rule, with_room
from .experience import Step
from .table_loop import STEPS_PER_CALL, Episodes


def run_on_env(
    rule: Rule,
    allowed: Bools,
    task: Task,
    episodes: Episodes,
    pool: Pool,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> Rule:
    """Fill `episodes`, keep each state's latest mask in `allowed`, and return the rule that learned."""
    env, first_action, (select, update) = task.env, task.numbering.first_action, KERNELS[type(rule)]
    observe = _Observer(task, allowed)
    seed: int | None = int(rng.integers(2**31))
    uniforms: Iterator[float] = iter(())
    for episode in range(len(episodes.steps)):
        observation, info = env.reset(seed=seed)
        state, seed = observe(observation, info, must_act=True), None
        total, steps, over = 0.0, 0, False
        while not over:
            if (uniform := next(uniforms, None)) is None:
                uniforms, rule = iter(rng.random(STEPS_PER_CALL).tolist()), with_room(rule, STEPS_PER_CALL)
                continue
            while (action := select(rule, allowed, pool.draws, state, uniform)) < 0:
                pool.refill({~action: 1})
            observation, reward, terminated, truncated, info = env.step(action + first_action)
            reward, terminated, steps = _checked_reward(reward, task), bool(terminated), steps + 1
            truncated = bool(truncated) or steps == task.max_steps
            over = terminated or truncated
            successor = observe(observation, info, must_act=not over, is_final=terminated)
            update(rule, allowed, Step(state, action, reward, successor, terminated, truncated))
            state, total = successor, total + reward
        episodes.returns[episode], episodes.steps[episode] = total, steps
        advance(1)
    return rule


def _checked_reward(reward: Any, task: Task) -> float:
    try:
        if math.isfinite(number := float(reward.item() if isinstance(reward, np.ndarray) else reward)):
            return number
    except (TypeError, ValueError):
        pass
    raise InputError(f"{task.name} gave the reward {reward!r}. Each reward must be one finite number.")


class _Observer:
    """Numbers an observation, and notes its mask: `info["action_mask"]`, or else `env.action_masks()`."""

    def __init__(self, task: Task, allowed: Bools) -> None:
        self._task, self._allowed = task, allowed
        has_method = task.env.has_wrapper_attr("action_masks")
        self._ask = task.env.get_wrapper_attr("action_masks") if has_method else lambda: None
        self._masked: set[int] = set()

    def __call__(
        self, observation: Any, info: dict[str, Any], *, must_act: bool, is_final: bool = False
    ) -> int:
        try:
            state = self._task.numbering.state(observation)
        except InputError:
            if not is_final:
                raise
            return 0  # Some environments step off their space as they terminate, where nothing is learned.
        # The mask at a termination must not replace one under which the agent has acted.
        if self._task.use_masks and not (is_final and state in self._masked):
            self._note_mask(state, info["action_mask"] if "action_mask" in info else self._ask(), must_act)
        return state

    def _note_mask(self, state: int, mask: Any, must_act: bool) -> None:
        if mask is None:
            if state in self._masked:
                self._allowed[state] = True
        elif must_act or np.any(mask):
            self._allowed[state] = self._task.numbering.checked_mask(mask, state)
            self._masked.add(state)
