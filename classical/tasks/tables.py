"""A Markov decision process as arrays, which compiled loops can step and dynamic programming can solve."""

from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Bools, Floats, Ints
from ..compiled import step_kernel
from ..errors import InputError

Env: TypeAlias = gymnasium.Env[Any, Any]
BRANCH = np.dtype([("cumulative", "f8"), ("reward", "f8"), ("successor", "i4"), ("ends", "?")], align=True)


class Tables(NamedTuple):
    """The transitions T(s, a, s′) and rewards R(s, a, s′) of Rajagopal's Eq. 21.

    Attributes:
        branches: Of shape (states, actions, outcomes): what can follow, with cumulative probabilities.
        start_cumulative: The cumulative probabilities of the starting states, of shape (states,).
        observation: What the agent sees in each state, which may hide part of it.
        mask: The allowed actions, of shape (states, actions).
    """

    branches: NDArray[Any]
    start_cumulative: Floats
    observation: Ints
    mask: Bools


def make_tables(
    probability: ArrayLike,
    successor: ArrayLike,
    reward: ArrayLike,
    ends: ArrayLike,
    start: ArrayLike,
    *,
    observation: Ints | None = None,
    mask: Bools | None = None,
) -> Tables:
    """Tables from arrays that broadcast to (states, actions, branches), and each state's starting weight."""
    branches = np.zeros(np.broadcast(probability, successor, reward).shape, BRANCH)
    weights = np.broadcast_to(probability, branches.shape)
    branches["cumulative"] = _cumulative("chances of the outcomes of a step", weights)
    if not np.isfinite(reward).all():
        raise InputError("The environment has a reward that is not a finite number. Check its arguments.")
    branches["successor"], branches["reward"], branches["ends"] = successor, reward, ends
    return Tables(
        branches,
        _cumulative("chances of the starting states", start),
        np.arange(len(branches), dtype=np.int64) if observation is None else observation.astype(np.int64),
        np.ones(branches.shape[:2], bool) if mask is None else mask,
    )


def _cumulative(name: str, weights: ArrayLike) -> Floats:
    totals = np.cumsum(weights, axis=-1, dtype=float)
    if not (np.min(weights) >= 0 and np.isfinite(totals).all() and totals[..., -1].all()):
        raise InputError(f"The {name} are not probabilities. Check the environment's arguments.")
    shares: Floats = totals / totals[..., -1:]
    return shares


@step_kernel
def draw_start(tables: Tables, uniform: float) -> int:
    """A starting state, by inverse transform sampling from a `uniform` number in [0, 1)."""
    return int(np.searchsorted(tables.start_cumulative, uniform, side="right"))


@step_kernel
def draw_branch(tables: Tables, state: int, action: int, uniform: float) -> int:
    """An index into `branches[state, action]`, drawn in the same way."""
    branch = 0
    while tables.branches[state, action, branch].cumulative <= uniform:
        branch += 1
    return branch


class TableEnv(Env):
    """A Gymnasium environment that is nothing but its tables."""

    def __init__(self, tables: Tables) -> None:
        if not isinstance(tables, Tables):
            raise InputError(f"tables must come from make_tables, not be a {type(tables).__name__}.")
        self.tables = tables
        self.action_space = gymnasium.spaces.Discrete(tables.branches.shape[1])
        self.observation_space = gymnasium.spaces.Discrete(int(tables.observation.max()) + 1)
        self.state = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Gymnasium's `reset`: the observation of a random starting state, and an empty `info`."""
        super().reset(seed=seed)
        self.state = draw_start(self.tables, self.np_random.random())
        return int(self.tables.observation[self.state]), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Gymnasium's `step`. It never truncates, which is left to a `TimeLimit`."""
        if getattr(action, "ndim", 0) or action not in range(self.tables.branches.shape[1]):
            raise InputError(f"The action must be in {self.action_space}, not {action!r}.")
        branch = draw_branch(self.tables, self.state, int(action), self.np_random.random())
        _, reward, self.state, ends = self.tables.branches[self.state, action, branch].item()
        return int(self.tables.observation[self.state]), reward, ends, False, {}
