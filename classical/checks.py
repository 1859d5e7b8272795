"""Checks of users' arguments. Each returns the clean value or raises `InputError`."""

import difflib
import math
import numbers
import secrets
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, option

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def _range_text(low: float, high: float) -> str:
    def show(bound: float) -> str:
        return f"{bound:,}" if isinstance(bound, int) else f"{bound:.10g}"

    if math.isinf(high):
        return "" if math.isinf(low) else f" of at least {show(low)}"
    return f" of at most {show(high)}" if math.isinf(low) else f" from {show(low)} to {show(high)}"


def whole_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """An integer from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise InputError(f"{option(name)} must be a whole number{_range_text(low, high)}, not {value!r}.")
    return int(value)


def real_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    fits_a_float = is_real and (abs(value) < 2**1023 if isinstance(value, int) else math.isfinite(value))
    if not (fits_a_float and low <= value <= high):
        raise InputError(f"{option(name)} must be a finite number{_range_text(low, high)}, not {value!r}.")
    return float(value)


def positive_number(name: str, value: Any) -> float:
    """A finite number above zero."""
    if real_number(name, value) <= 0:
        raise InputError(f"{option(name)} must be above 0, not {value!r}.")
    return float(value)


def finite_array(name: str, value: Any, *, ndim: int | None = None) -> Floats:
    """A new array of finite real numbers, with `ndim` axes if that is given."""
    try:
        array = np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{option(name)} must hold real numbers only, in rows of equal length.") from None
    if ndim is not None and array.ndim != ndim:
        raise InputError(
            f"{option(name)} must be a {ndim}-dimensional array, but its shape is {array.shape}."
        )
    if np.count_nonzero(np.isfinite(array)) < array.size:  # For a control loop, faster than `all`.
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"{name}{list(place) or ''} is {array[place]}. Every entry must be a finite number.")
    return array


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    """One of the named choices. The error suggests the closest."""
    names = list(choices)
    if isinstance(value, str) and value in names:
        return value
    close = difflib.get_close_matches(str(value), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"{option(name)} must be one of {', '.join(names)}, not {value!r}.{hint}")


def resolve_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one for the result to record."""
    return secrets.randbelow(2**31) if seed is None else whole_number("seed", seed, 0, 2**63 - 1)
