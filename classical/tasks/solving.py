"""Exact answers for a task whose tables are known: the yardstick for learners, which never see them."""

import numpy as np

from ..checks import Floats, Ints
from .tables import Tables


class Solver:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        chance = np.diff(tables.branches["up_to"], prepend=0)
        self._reward = (chance * tables.branches["reward"]).sum(-1)
        self._onward = chance * ~tables.branches["ends"]
        self._successor = tables.branches["successor"].astype(np.intp)

    def optimal_actions(self, gamma: float) -> Ints:
        """The best action in each true state, by value iteration. `gamma` must be below 1."""
        values = np.zeros(len(self._reward))
        while True:
            returns = self._reward + gamma * np.einsum("sab,sab->sa", self._onward, values[self._successor])
            returns[~self._tables.mask] = -np.inf
            previous, values = values, returns.max(1)
            if np.abs(values - previous).max() <= 1e-10 * np.abs(values).max():
                return np.asarray(returns.argmax(1), np.int64)

    def expected_return(self, actions: Ints, max_steps: int) -> float:
        """The mean undiscounted return of an episode, given the action in each true state."""
        taken = np.arange(len(actions)), actions
        reward, onward, successor = self._reward[taken], self._onward[taken], self._successor[taken]
        values: Floats = np.zeros(len(actions))
        for _ in range(max_steps):
            previous, values = values, reward + np.einsum("sb,sb->s", onward, values[successor])
            if np.abs(values - previous).max() <= 1e-14 * np.abs(values).max():
                break
        return float(np.diff(self._tables.start_up_to, prepend=0) @ values)

    def policy_return(self, policy: Ints, max_steps: int) -> float:
        """`expected_return`, for a policy that maps observations to actions."""
        return self.expected_return(policy[self._tables.observation], max_steps)
