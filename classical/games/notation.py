"""Angles, strategies and mixtures as users write them."""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..checks import real_number
from ..errors import InputError
from .payoffs import Game
from .strategies import NAMED, Mixture, Profile, Strategy

StrategyLike: TypeAlias = str | Strategy | Mixture | Mapping[Any, float] | ArrayLike

# A whole turn, with room for a rounded 2π. A larger angle is most likely in degrees.
MAX_ANGLE = 6.3
WEIGHT_TOLERANCE = 0.011
_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(rf"([-+]?)({_DECIMAL})?(\*?(?:pi|π))?(?:/({_DECIMAL}))?")
_FORMS = "Write C, D, Q, X, THETA,PHI or THETA,PHI,PSI, or a mixture such as C:0.3+Q:0.7."


def as_angle(name: str, value: float | str) -> float:
    """An angle in radians, from a number or from text such as `3pi/8`."""
    angle = real_number(name, _quantity(name, value) if isinstance(value, str) else value)
    if abs(angle) > MAX_ANGLE:
        raise InputError(f"{name} is {value}, beyond ±2π. Angles are in radians: write pi/2 for 90 degrees.")
    return angle


def as_mixture(value: StrategyLike) -> Mixture:
    """From a name, angles, a 2×2 unitary, a mapping of strategies to weights, or the text of `--play`."""
    if isinstance(value, Mixture):
        return _mixture(list(value.strategies), list(value.weights))
    if isinstance(value, Mapping):
        return _mixture(list(value), list(value.values()))
    if not isinstance(value, str) or value.lstrip().startswith("[["):
        return Mixture((_strategy(value),))
    parts = [part.partition(":") for part in re.split(r"(?<![eE,(])\+", value)]
    if not any(colon for _, colon, _ in parts):
        return _mixture([text for text, _, _ in parts], [1 / len(parts)] * len(parts))
    weights = [_quantity(f"The weight of {text} in {value!r}", weight) for text, _, weight in parts]
    return _mixture([text for text, _, _ in parts], weights)


def as_profile(play: Sequence[StrategyLike], game: Game, *, absent: int = 0) -> Profile:
    """One mixture for each player, apart from `absent` players whose strategies the caller varies."""
    if isinstance(play, str | Mapping | Strategy | Mixture) or not hasattr(play, "__len__"):
        raise InputError(f"play must list one strategy for each player, such as ['Q', 'Q'], not {play!r}.")
    if len(play) != game.players - absent:
        raise InputError(
            f"{game.name} has {game.players} players, so it needs --play {game.players - absent} times, "
            f"once for each {'other ' * absent}player, not {len(play)}."
        )
    return tuple(map(as_mixture, play))


def _quantity(name: str, text: str) -> float:
    match = _QUANTITY.fullmatch(text.strip().lower().replace("\u2212", "-").replace(" pi", "pi"))
    if not match or not (match[2] or match[3]) or (match[4] and float(match[4]) == 0):
        raise InputError(f"{name} must be a number such as 0.7, 1/3 or 3pi/8, not {text!r}.")
    sign, factor, pi, divisor = match.groups()
    return float(sign + (factor or "1")) * (math.pi if pi else 1) / float(divisor or 1)


def _mixture(strategies: list[Any], weights: list[Any]) -> Mixture:
    shares = [real_number("A mixture's weight", weight, 0, 1) for weight in weights]
    total = math.fsum(shares)
    if abs(total - 1) > WEIGHT_TOLERANCE or len(shares) != len(strategies):
        raise InputError(
            f"A mixture needs a weight for each strategy, and a sum of 1. {shares} sum to {total:g}."
        )
    pairs = zip(map(_strategy, strategies), shares, strict=True)
    return Mixture(*zip(*((strategy, share / total) for strategy, share in pairs if share), strict=True))


def _strategy(value: Any) -> Strategy:
    if isinstance(value, str) and (name := value.strip().upper().replace("IX", "X")) in NAMED:
        return NAMED[name]
    try:
        entries = _entries(value) if isinstance(value, str) else value
        shape = np.shape(entries)
        matrix = np.array(entries, dtype=complex) if shape == (2, 2) else None
    except (ValueError, TypeError, SyntaxError):
        shape, matrix = (), None
    if matrix is not None:
        return Strategy.from_matrix(matrix)
    if shape not in ((2,), (3,)):
        raise InputError(f"{value!r} is not a strategy. {_FORMS}")
    angles = zip(Strategy._fields, entries, strict=False)
    return Strategy(*(as_angle(f"The {name} of the strategy {value!r}", angle) for name, angle in angles))


def _entries(text: str) -> Any:
    text = text.strip()
    return ast.literal_eval(text) if text.startswith("[[") else text.lstrip("U(").rstrip(")").split(",")
