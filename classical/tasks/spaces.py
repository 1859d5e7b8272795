"""Gymnasium's discrete spaces, numbered from 0."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from ..checks import Bools
from ..errors import InputError

MAX_ACTIONS = 1024
MAX_PAIRS = 10_000_000


@dataclass(frozen=True)
class Numbering:
    """Numbers observations as states, with the last part of a tuple changing fastest."""

    sizes: tuple[int, ...]
    starts: tuple[int, ...]
    actions: int
    first_action: int

    @classmethod
    def of(cls, observations: spaces.Space[Any], actions: spaces.Space[Any]) -> "Numbering":
        if not isinstance(actions, spaces.Discrete):
            raise InputError(f"The actions must be Discrete, but they are {actions}. Discretise them first.")
        parts = list(_parts(observations, observations))
        numbering = cls(
            tuple(size for size, _ in parts),
            tuple(start for _, start in parts),
            int(actions.n),
            int(actions.start),
        )
        if numbering.actions > MAX_ACTIONS or numbering.states * numbering.actions > MAX_PAIRS:
            raise InputError(
                f"The environment has {numbering.states:,} states and {numbering.actions:,} actions. "
                f"The limits are {MAX_ACTIONS:,} actions and {MAX_PAIRS:,} pairs of a state and an action."
            )
        return numbering

    @property
    def states(self) -> int:
        return math.prod(self.sizes)

    def state(self, observation: Any) -> int:
        if (
            type(observation) is int
            and len(self.sizes) == 1
            and 0 <= observation - self.starts[0] < self.sizes[0]
        ):
            return observation - self.starts[0]
        state = 0
        try:
            for value, size, start in zip(_flat(observation), self.sizes, self.starts, strict=True):
                if value != int(value) or not 0 <= int(value) - start < size:
                    raise ValueError
                state = state * size + int(value) - start
        except (TypeError, ValueError):
            raise InputError(
                f"The observation {observation!r} is outside the observation space: {self}."
            ) from None
        return state

    def checked_mask(self, mask: Any, state: int) -> Bools:
        flags = np.asarray(mask, bool)
        if flags.shape != (self.actions,):
            raise InputError(
                f"The action mask of state {state} has shape {flags.shape}, not ({self.actions},). "
                "Give one entry for each action, or use --no-mask."
            )
        if not np.count_nonzero(flags):
            raise InputError(
                f"The action mask of state {state} allows no action. Allow one, or end the episode."
            )
        return flags

    def __str__(self) -> str:
        ranges = " × ".join(
            f"{start}…{start + size - 1}" for size, start in zip(self.sizes, self.starts, strict=True)
        )
        return f"observations {ranges}, actions {self.first_action}…{self.first_action + self.actions - 1}"


def _parts(space: spaces.Space[Any], whole: spaces.Space[Any]) -> Iterator[tuple[int, int]]:
    if isinstance(space, spaces.Discrete):
        yield int(space.n), int(space.start)
    elif isinstance(space, spaces.MultiDiscrete):
        yield from zip(space.nvec.ravel().tolist(), space.start.ravel().tolist(), strict=True)
    elif isinstance(space, spaces.MultiBinary):
        yield from [(2, 0)] * math.prod(space.shape)
    elif isinstance(space, spaces.Tuple):
        for part in space:
            yield from _parts(part, whole)
    else:
        raise InputError(
            f"The observations must be Discrete, MultiDiscrete or a Tuple of those, but they are {whole}. "
            "Put them in bins, for example with gymnasium.wrappers.DiscretizeObservation."
        )


def _flat(observation: Any) -> list[Any]:
    if isinstance(observation, np.ndarray):
        return observation.ravel().tolist()
    if isinstance(observation, tuple | list):
        if {*map(type, observation)} <= {int, bool}:
            return list(observation)
        return [value for part in observation for value in _flat(part)]
    return [observation]
