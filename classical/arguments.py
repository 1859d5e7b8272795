"""Checks of arguments that are not numbers. Each returns the clean value or raises `InputError`."""

import os
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .errors import InputError, option

Kind = TypeVar("Kind")


def flag(name: str, value: Any) -> bool:
    """True or False. Text is refused, because "no" would count as true."""
    if not (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        raise InputError(f"{option(name)} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def path_of(name: str, value: Any) -> Path:
    """The name of a file or a folder, which need not exist."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise InputError(
            f"{option(name)} must be a path, as text or a pathlib.Path, not {reprlib.repr(value)}."
        )
    return Path(text)


def listed(name: str, value: Any, example: str) -> list[Any]:
    """The items of a list, a range, an array and the like. Text and mappings are no lists."""
    if isinstance(value, str | bytes | Mapping) or not np.iterable(value):
        raise InputError(f"{option(name)} must be a list, such as {example}, not {reprlib.repr(value)}.")
    return list(value)


def instance(name: str, value: Any, kind: type[Kind]) -> Kind:
    """An object of the class `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"{option(name)} must be a {kind.__name__}, not {type(value).__name__}.")
    return value
