"""A team game: a prior over the agents' private inputs, and one reward that they share."""

import itertools
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance, listed
from ..checks import Floats, finite_array, whole_number
from ..errors import InputError

MAX_AGENTS = 4
MAX_ACTIONS = 16
MAX_CHOICES = 128
"""Of one agent: its inputs times its actions."""
MAX_ENTRIES = 100_000
MAX_REWARD = 1e100
PRIOR_TOLERANCE = 1e-6

RewardFunction: TypeAlias = Callable[[tuple[Any, ...], tuple[Any, ...]], float]
Names: TypeAlias = int | Sequence[Any]


class TeamGame:
    """Each agent sees only its own input and chooses an action. The team gets one reward.

    Args:
        prior: `prior[x0, x1, …]` is the probability of those inputs. None is uniform.
        reward: `reward[x0, x1, …, a0, a1, …]`, or a function of a tuple of inputs and a tuple of actions.
        inputs: For each agent, a number of inputs or their names. Default: by the prior's shape.
        actions: For each agent, a number of actions, their names, or a mapping from each input to the names
            of the actions that it allows. A shorter list repeats its last action. A function needs this.
        name: The title of a report.

    Attributes:
        weights: W[x, a] = prior[x]·(reward[x, a] − the least reward at x)/`scale`. A strategy that scores w
            from 0 to 1 on these has the value `offset + scale·w`.
        rounding: The floating-point error that such a value may have.

    >>> chsh = TeamGame(None, lambda x, a: a[0] ^ a[1] == x[0] & x[1], inputs=[2, 2], actions=[2, 2])
    >>> chsh.reward[1, 1].tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    def __init__(
        self,
        prior: ArrayLike | None,
        reward: ArrayLike | RewardFunction,
        *,
        inputs: Sequence[Names] | None = None,
        actions: Sequence[Names | Mapping[Any, Sequence[Any]]] | None = None,
        name: str = "Team game",
    ) -> None:
        self.name = instance("name", name, str)
        odds = None if prior is None else finite_array("prior", prior)
        if callable(reward):
            if inputs is None and odds is not None:
                inputs = odds.shape
            if actions is None or inputs is None:
                raise InputError(
                    "A reward function needs actions, such as actions=[2, 2], and a prior or inputs."
                )
            self._name_all(inputs, actions)
            reward = self._tabulate(reward)
        self.reward = finite_array("reward", reward)
        agents, shape = self.reward.ndim // 2, self.reward.shape
        if len(shape) % 2 or (odds is not None and odds.shape != shape[:agents]):
            beside = "" if odds is None else f", and prior has {odds.shape}"
            raise InputError(
                f"reward has the shape {shape}{beside}. It needs an axis for each agent's inputs, as the "
                "prior has, and then one for each agent's actions."
            )
        self._name_all(
            shape[:agents] if inputs is None else inputs, shape[agents:] if actions is None else actions
        )
        if shape != self.inputs + self.actions:
            raise InputError(
                f"reward has the shape {shape}, but inputs and actions give {self.inputs + self.actions}."
            )
        if np.abs(self.reward).max() > MAX_REWARD:
            raise InputError(f"A reward is beyond the limit of ±{MAX_REWARD:g}. Use a larger unit.")
        self.prior = _checked_prior(
            np.full(self.inputs, 1 / math.prod(self.inputs)) if odds is None else odds
        )
        rows = self.reward.reshape(self.prior.size, -1)
        gains = self.prior.reshape(-1, 1) * (rows - rows.min(axis=1, keepdims=True))
        self.offset = math.fsum(self.prior.ravel() * rows.min(axis=1))
        self.scale = math.fsum(gains.max(axis=1))
        self.rounding = 1e-14 * self.scale + 1e-15 * math.fsum(self.prior.ravel() * abs(rows.min(axis=1)))
        self.weights: Floats = gains.reshape(shape) / (self.scale or 1)
        for array in (self.prior, self.reward, self.weights):
            array.flags.writeable = False

    def _name_all(self, inputs: Any, actions: Any) -> None:
        inputs, actions = listed("inputs", inputs, "[2, 2]"), listed("actions", actions, "[2, 2]")
        if not 2 <= len(inputs) <= MAX_AGENTS or len(actions) != len(inputs):
            raise InputError(
                f"A team has 2 to {MAX_AGENTS} agents, each with inputs and actions. This one has inputs for "
                f"{len(inputs)} and actions for {len(actions)}."
            )
        self.agents = len(inputs)
        self.input_names = [_names(f"agent {k}'s inputs", own, MAX_CHOICES) for k, own in enumerate(inputs)]
        self.action_names = [
            _action_names(f"agent {k}'s actions", own, self.input_names[k]) for k, own in enumerate(actions)
        ]
        self.inputs = tuple(map(len, self.input_names))
        self.actions = tuple(len(own[0]) for own in self.action_names)
        choices = [x * a for x, a in zip(self.inputs, self.actions, strict=True)]
        if max(choices) > MAX_CHOICES or math.prod(choices) > MAX_ENTRIES:
            raise InputError(
                f"The game has {self.inputs} inputs and {self.actions} actions. The limit on inputs × "
                f"actions is {MAX_CHOICES} for each agent, and {MAX_ENTRIES:,} for all together. Merge some."
            )

    def _tabulate(self, function: RewardFunction) -> Floats:
        table: list[float] = []
        for place in np.ndindex(self.inputs):
            seen = tuple(names[x] for names, x in zip(self.input_names, place, strict=True))
            allowed = [names[x] for names, x in zip(self.action_names, place, strict=True)]
            for chosen in itertools.product(*allowed):
                paid = function(seen, chosen)
                if not isinstance(paid, numbers.Real | np.bool_) or not math.isfinite(paid):
                    raise InputError(f"reward({seen}, {chosen}) gave {paid!r}. It must give a finite number.")
                table.append(float(paid))
        return np.reshape(table, self.inputs + self.actions)

    @property
    def ceiling(self) -> float:
        """The value of a team that shares all its inputs, which no other team exceeds."""
        return math.fsum(self.prior.ravel() * self.reward.reshape(self.prior.size, -1).max(axis=1))

    def value(self, probabilities: Floats) -> float:
        """The mean reward of P(actions | inputs), which is shaped like `reward`."""
        return min(self.offset + self.scale * math.fsum((self.weights * probabilities).ravel()), self.ceiling)

    def __repr__(self) -> str:
        return f"TeamGame({self.name!r}, inputs={self.inputs}, actions={self.actions})"


def interleaved(table: Floats) -> Floats:
    """From the axes (x0, x1, …, a0, a1, …) to (x0, a0, x1, a1, …)."""
    return table.transpose(np.arange(table.ndim).reshape(2, -1).T.ravel())


def _names(what: str, given: Any, most: int) -> tuple[Any, ...]:
    if isinstance(given, numbers.Number):
        return tuple(range(whole_number(f"The number of {what}", given, 1, most)))
    names = tuple(listed(what, given, '["left", "right"]'))
    whole_number(f"The number of {what}", len(names), 1, most)
    if len(set(map(repr, names))) < len(names):
        raise InputError(f"Two of {what} have the same name: {list(names)}. Rename one.")
    return names


def _action_names(what: str, given: Any, inputs: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The names at each input, all as long."""
    if not isinstance(given, Mapping):
        return [_names(what, given, MAX_ACTIONS)] * len(inputs)
    if missing := [name for name in inputs if name not in given]:
        raise InputError(f"The mapping of {what} lacks the input {missing[0]!r}. Add it.")
    rows = [_names(f"{what} at {name!r}", given[name], MAX_ACTIONS) for name in inputs]
    return [row + row[-1:] * (max(map(len, rows)) - len(row)) for row in rows]


def _checked_prior(prior: Floats) -> Floats:
    if prior.min() < 0:
        place = np.argwhere(prior < 0)[0].tolist()
        raise InputError(f"prior{place} is {prior[tuple(place)]:g}. A probability cannot be negative.")
    total = float(prior.sum())
    if abs(total - 1) > PRIOR_TOLERANCE:
        raise InputError(
            f"prior must sum to 1, but sums to {total:.9g}. Correct it, or divide it by its sum."
        )
    return prior / math.fsum(prior.ravel())
