"""Angles, strategies and mixtures as users write them."""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..checks import real_number
from ..errors import InputError, option
from ..quantities import quantity
from .payoffs import Game
from .strategies import Mixture, Profile, Strategy

StrategyLike: TypeAlias = str | Strategy | Mixture | Mapping[Any, float] | ArrayLike

PERIOD = 4 * math.pi
WEIGHT_TOLERANCE = 0.011
_LISTED = re.compile(r"\[\[.*?\]\]|U?\([^)]*\)|[^,\s]+")
_FORMS = "Write C, D, Q, X, THETA,PHI or THETA,PHI,PSI, or a mixture such as C:0.3+Q:0.7."


def as_angle(name: str, value: float | str) -> float:
    """An angle in radians, from a number or from text such as `3pi/8`."""
    angle = quantity(name, value)
    if abs(angle) > PERIOD and angle % 0.5 == 0:
        raise InputError(
            f"{name} is {value}, which looks like degrees. Angles are in radians: write pi/2 for 90 degrees. "
            f"If it is in radians, write {math.remainder(angle, PERIOD):.12g}, which is the same."
        )
    return angle


def as_mixture(value: StrategyLike, kind: type[Strategy] = Strategy) -> Mixture:
    """From a name, angles, a 2×2 unitary, a mapping of strategies to weights, or the text of `--play`.

    `kind` is the referee's `strategy_type`, which says what names and angles mean.
    """
    if isinstance(value, Mixture):
        return _mixture(list(value.strategies), list(value.weights), kind)
    if isinstance(value, Mapping):
        return _mixture(list(value), list(value.values()), kind)
    if not isinstance(value, str) or value.lstrip().startswith("[["):
        return Mixture((_strategy(value, kind),))
    parts = [part.partition(":") for part in re.split(r"(?<![eE,(])\+", value)]
    if not any(colon for _, colon, _ in parts):
        return _mixture([text for text, _, _ in parts], [1 / len(parts)] * len(parts), kind)
    weights = [quantity(f"The weight of {text} in {value!r}", weight) for text, _, weight in parts]
    return _mixture([text for text, _, _ in parts], weights, kind)


def as_profile(play: Sequence[StrategyLike], game: Game, *, absent: int = 0) -> Profile:
    """One mixture for each player, apart from `absent` players whose strategies the caller varies."""
    is_ordered = isinstance(play, Sequence | np.ndarray) and np.iterable(play)
    if not is_ordered or isinstance(play, str | Strategy | Mixture):
        raise InputError(f"play must list one strategy for each player, such as ['Q', 'Q'], not {play!r}.")
    if len(play) != game.players - absent:
        who = "other player" if absent else "player"
        raise InputError(
            f"{game.name} has {game.players} players, so it needs {option('play')} once for each "
            f"{who}: {game.players - absent} in all, not {len(play)}."
        )
    return tuple(as_mixture(each, game.referee.strategy_type) for each in play)


def as_strategies(values: str | Sequence[StrategyLike], kind: type[Strategy] = Strategy) -> list[Strategy]:
    """Pure strategies, from a list or from text such as `C,D,U(pi/2,0)`."""
    if not isinstance(values, Sequence | np.ndarray) or not np.iterable(values):
        raise InputError(f"{option('mixed')} must list strategies, such as C,D,Q, not {values!r}.")
    listed: list[Any] = []
    for value in [values] if isinstance(values, str | Strategy) else values:
        parts = _LISTED.findall(value) if isinstance(value, str) else []
        # Bare angles are one strategy, whose commas do not separate.
        is_list = any(part.upper() in kind.named() or part.startswith(("U(", "(", "[[")) for part in parts)
        listed += parts if is_list else [value]
    return [_strategy(value, kind) for value in listed]


def _mixture(strategies: list[Any], weights: list[Any], kind: type[Strategy]) -> Mixture:
    shares = [real_number("A mixture's weight", weight, 0, 1) for weight in weights]
    total = math.fsum(shares)
    if abs(total - 1) > WEIGHT_TOLERANCE or len(shares) != len(strategies):
        raise InputError(
            f"A mixture needs a weight for each strategy, and a sum of 1. {shares} sum to {total:g}."
        )
    parsed = [_strategy(strategy, kind) for strategy in strategies]
    used = np.flatnonzero(shares)
    return Mixture(tuple(parsed[index] for index in used), tuple(shares[index] / total for index in used))


def _strategy(value: Any, kind: type[Strategy]) -> Strategy:
    if isinstance(value, str) and (name := value.strip().upper().replace("IX", "X")) in kind.named():
        return kind.named()[name]
    try:
        entries = _entries(value) if isinstance(value, str) else value
        shape = np.shape(entries)
        matrix = np.array(entries, dtype=complex) if shape == (2, 2) else None
    except (ValueError, TypeError, SyntaxError):
        shape, matrix = (), None
    if matrix is not None:
        return kind.from_matrix(matrix)
    if shape not in ((2,), (3,)):
        raise InputError(f"{value!r} is not a strategy. {_FORMS}")
    angles = zip(Strategy._fields, entries, strict=False)
    return kind(*(as_angle(f"The {name} of the strategy {value!r}", angle) for name, angle in angles))


def _entries(text: str) -> Any:
    text = text.strip()
    return ast.literal_eval(text) if text.startswith("[[") else text.lstrip("U(").rstrip(")").split(",")
