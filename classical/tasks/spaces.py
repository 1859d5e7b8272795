"""An environment's observations and actions, numbered from 0."""

import functools
import reprlib
import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ..checks import Bools, positive_number, whole_number
from ..errors import InputError, option
from .finite_sets import MAX_COUNT, NOT_A_MEMBER, Bins, Finite, Integers, Product, Strings, Union, entries

MAX_ACTIONS = 1024
MAX_PAIRS = 10_000_000
ADVISED_BINS, ADVISED_BOUND, ADVISED_PAIRS = 8, 3, 100_000
MAX_BOUND = 1e18
"""Some environments write the largest number of their type for a value that has no bound."""


class Binning(NamedTuple):
    """How a `Box` becomes finite: the `bins` for each entry, and ±`bound` where it has none of its own."""

    bins: int | None = None
    bound: float | None = None

    @classmethod
    def of(cls, bins: Any, bound: Any) -> "Binning":
        """Checked settings, of which either may be None."""
        return cls(
            None if bins is None else whole_number("bins", bins, 2, MAX_PAIRS),
            None if bound is None else positive_number("bound", bound),
        )


NO_BINNING = Binning()


@dataclass(frozen=True, eq=False)
class Numbering:
    """Numbers observations as states, and actions as the columns of a table."""

    observation_set: Finite
    action_set: Finite
    binning: Binning = NO_BINNING

    @classmethod
    def of(cls, observations: Any, actions: Any, binning: Binning = NO_BINNING) -> "Numbering":
        """The numbering of two Gymnasium spaces."""
        try:
            numbering = _numbering(observations, actions, binning)
            if not numbering.fits(MAX_PAIRS):
                sizes = numbering.states, numbering.actions
                states, count = (f"{size:,}" if size < MAX_COUNT else "countless" for size in sizes)
                raise InputError(
                    f"The environment has {states} states and {count} actions. The limits are "
                    f"{MAX_ACTIONS:,} actions and {MAX_PAIRS:,} pairs of a state and an action."
                )
        except InputError as error:
            raise InputError(f"{error} {_remedy(observations, actions, binning.bound)}") from None
        return numbering

    def fits(self, pairs: int) -> bool:
        """Whether the actions are within their limit, and states × actions is at most `pairs`."""
        return self.actions <= MAX_ACTIONS and self.states * self.actions <= pairs

    @functools.cached_property
    def states(self) -> int:
        """How many states there are."""
        return self.observation_set.size

    @functools.cached_property
    def actions(self) -> int:
        """How many actions there are."""
        return self.action_set.size

    @property
    def first_action(self) -> int:
        """What a policy calls the action of column 0. `Discrete` actions keep their own numbers."""
        first = self.action_set.member(0)
        return first if isinstance(first, int) else 0

    def matches(self, other: "Numbering") -> bool:
        """Whether the two give the same numbers to the same values, be they in tuples or in arrays."""
        return str(self) == str(other)

    def state(self, observation: Any) -> int:
        """The number of an observation's state."""
        try:
            return self.observation_set.index(observation)
        except NOT_A_MEMBER:
            raise InputError(
                f"The observation {reprlib.repr(observation)} is outside the observation space: "
                f"{self.observation_set}."
            ) from None

    def checked_mask(self, mask: Any, state: int) -> Bools:
        """A flag for each action, from a mask with a flag for each action or for each value of each part."""
        try:
            flags = _flags(self.action_set, mask)
        except NOT_A_MEMBER:
            raise InputError(
                f"The action mask of state {state} is {reprlib.repr(mask)}. Give a 0 or 1 for each of the "
                f"{self.actions:,} actions, or ignore masks with {option('mask', False)}."
            ) from None
        if not np.count_nonzero(flags):
            raise InputError(
                f"The action mask of state {state} allows no action. Allow one, or end the episode."
            )
        return flags

    def __str__(self) -> str:
        return f"observations {self.observation_set}, actions {self.action_set}"


def _numbering(observations: Any, actions: Any, binning: Binning) -> Numbering:
    observation_set = _finite("observations", observations, binning)
    return Numbering(observation_set, _finite("actions", actions, binning), binning)


def _finite(role: str, space: Any, binning: Binning) -> Finite:
    if isinstance(space, spaces.Discrete):
        return Integers((int(space.n),), (int(space.start),))
    if isinstance(space, spaces.MultiDiscrete):
        sizes, starts = tuple(entries(space.nvec)), tuple(entries(space.start))
        return Integers(sizes, starts, space.shape, str(space.dtype))
    if isinstance(space, spaces.MultiBinary):
        return _finite(role, spaces.Box(0, 1, space.shape, np.int8), binning)
    if isinstance(space, spaces.Box):
        return _finite_box(role, space, binning)
    if isinstance(space, spaces.Text):
        return Strings(space.characters, space.min_length, space.max_length)
    if isinstance(space, spaces.Dict):
        return Product(tuple(_finite(role, part, binning) for part in space.values()), tuple(space.keys()))
    if isinstance(space, spaces.Tuple | spaces.OneOf):
        parts = tuple(_finite(role, part, binning) for part in space.spaces)
        return Product(parts) if isinstance(space, spaces.Tuple) else Union(parts)
    raise InputError(f"The {role} must be finite, and {_shown(space)} is no finite Gymnasium space.")


def _finite_box(role: str, box: spaces.Box, binning: Binning) -> Finite:
    bins, bound = binning
    lows, highs = box.low.astype(float), box.high.astype(float)
    has_low, has_high = box.bounded_below & (lows > -MAX_BOUND), box.bounded_above & (highs < MAX_BOUND)
    if not (has_low & has_high).all():
        if bound is None:
            raise InputError(f"The {role} must be finite, and some in {_shown(box)} have no bound.")
        lows, highs = np.where(has_low, lows, -bound), np.where(has_high, highs, bound)
        if (lows >= highs)[~(has_low & has_high)].any():
            raise InputError(f"None of the {role} in {_shown(box)} lie within a bound of {bound:g}.")
    is_whole = box.dtype is not None and box.dtype.kind != "f"
    if is_whole:
        lows, highs = np.ceil(lows), np.floor(highs)
        sizes = [int(size) for size in entries(highs - lows + 1)]
        if (has_low & has_high).all() and max(sizes, default=0) <= (bins or MAX_COUNT):
            return Integers(tuple(sizes), tuple(map(int, entries(box.low))), box.shape, str(box.dtype))
        lows, highs, sizes = lows - 0.5, highs + 0.5, [min(size, bins or size) for size in sizes]
    elif bins is None:
        raise InputError(f"The {role} must be finite, and those in {_shown(box)} are real numbers.")
    else:
        sizes = entries(np.where(lows < highs, bins, 1))
    return Bins(tuple(sizes), tuple(entries(lows)), tuple(entries(highs)), box.shape, str(box.dtype))


def _remedy(observations: Any, actions: Any, given_bound: float | None) -> str:
    """Options that are known to be accepted, since they are tried here. Failing those, a wrapper."""
    for bound in (None, given_bound or ADVISED_BOUND, *(10**power for power in range(1, 6))):
        try:
            if not _numbering(observations, actions, Binning(2, bound)).fits(MAX_PAIRS):
                break
        except InputError:
            continue
        bins = ADVISED_BINS
        while bins > 2 and not _numbering(observations, actions, Binning(bins, bound)).fits(ADVISED_PAIRS):
            bins -= 1
        if bound is None:
            return f"Put each value in bins with {option('bins', bins)}."
        return (
            f"Clip the values that have no bound to ±{bound:g}, and put each value in bins, with "
            f"{option('bins', bins)} and {option('bound', bound)}."
        )
    return (
        "From Python, map them to a small finite space with gymnasium.wrappers.TransformObservation(env, "
        "function, space) or TransformAction(env, function, space), and pass that to qagents.learn."
    )


def _flags(actions: Finite, mask: Any) -> Bools:
    """Masks of the parts may be nested, as for Gymnasium's `sample`, or for an array be joined end to end."""
    if isinstance(actions, Product) and isinstance(mask, tuple | dict):
        parts = [_flags(part, own) for part, own in zip(actions.parts, actions.split(mask), strict=True)]
    elif isinstance(actions, Union) and isinstance(mask, tuple):
        return np.concatenate([_flags(part, own) for part, own in zip(actions.parts, mask, strict=True)])
    else:
        flags = np.asarray(mask if isinstance(mask, np.ndarray) else entries(mask))
        flags = flags.astype(float, casting="same_kind").ravel() != 0
        sizes = actions.sizes if isinstance(actions, Integers) else ()
        if len(sizes) < 2 or len(flags) != sum(sizes):
            return np.reshape(flags, actions.size)
        parts = np.split(flags, np.cumsum(sizes)[:-1])
    return np.ravel(functools.reduce(np.logical_and.outer, parts))


def _shown(space: Any) -> str:
    return textwrap.shorten(repr(space), 160, placeholder=" …")
