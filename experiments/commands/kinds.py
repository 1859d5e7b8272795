"""The kinds of value that options take, each read from typed text or from a value in a sweep's file."""

import itertools
import json
import math
import numbers
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Kind = Callable[[Any], Any]
"""Gives the Python argument, or raises `ValueError` with the words that follow "must"."""

PYTHON_WORDS = {"True": True, "False": False, "None": None}


def integer(value: Any) -> int:
    """`12`"""
    return int(_number(value, int, numbers.Integral, "a whole number"))


def number(value: Any) -> float:
    """`0.5` or `1e-3`"""
    return float(_number(value, float, numbers.Real, "a number"))


def flag(value: Any) -> bool:
    """On or off."""
    if not isinstance(value, bool):
        raise ValueError("be true or false, without quotes")
    return value


def path(value: Any) -> Path:
    """A file or a folder. A sweep takes it along to its workers."""
    if not isinstance(value, str | Path):
        raise ValueError("be the name of a file or a folder")
    return Path(value)


def as_given(value: Any) -> Any:
    """A name, or anything else that the command reads itself, such as `pi/2`."""
    return value


def number_or_word(value: Any) -> Any:
    """`0.5` or `auto`"""
    try:
        return number(value) if math.isfinite(number(value)) else value
    except ValueError:
        return value


def indices(value: Any) -> list[int]:
    """`0,3`"""
    try:
        return [integer(item) for item in names(value)]
    except ValueError:
        raise ValueError("list whole numbers, such as 0,3") from None


def vector(value: Any) -> list[float]:
    """`0.7,-0.7`, with or without brackets."""
    try:
        return [number(item) for item in names(value.strip("()[] ") if isinstance(value, str) else value)]
    except ValueError:
        raise ValueError("list numbers, such as 0.7,-0.7") from None


def names(value: Any) -> list[Any]:
    """`auto,hungarian`"""
    if isinstance(value, list):
        return list(itertools.chain.from_iterable(map(names, value)))
    return value.replace(",", " ").split() if isinstance(value, str) else [value]


def items(value: Any) -> list[Any]:
    """One item for each time that the option is given. An item may hold commas."""
    return value if isinstance(value, list) else [value]


def keywords(value: Any) -> dict[str, Any]:
    """`slip=0.2`, with each value as JSON."""
    merged: dict[str, Any] = {}
    for item in items(value):
        merged.update(item if isinstance(item, Mapping) else [_keyword(str(item))])
    return merged


def rates(value: Any) -> Any:
    """`depolarizing=0.01,readout=0.02`. An object of another type, such as Aer's `NoiseModel`, passes."""
    if not isinstance(value, str | list):
        return value
    merged: dict[str, Any] = {}
    for item in items(value):
        if isinstance(item, Mapping):
            pairs = list(item.items())
        else:
            pairs = [part.partition("=")[::2] for part in names(re.sub(r"\s*=\s*", "=", str(item)))]
        for key, rate in pairs:
            if key in merged:
                raise ValueError(f"give {key} once")
            merged[key] = _number(rate, float, numbers.Real, "KIND=P, where P is a number such as 0.1")
    return merged


REPEATABLE = (indices, names, items, keywords, rates)
"""The kinds whose option may be given several times on a command line."""


def _number(value: Any, parse: Callable[[str], Any], kind: type, wanted: str) -> Any:
    try:
        value = parse(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError(f"be {wanted}") from None
    if isinstance(value, bool) or not isinstance(value, kind):
        raise ValueError(f"be {wanted}")
    return value


def _keyword(text: str) -> tuple[str, Any]:
    """Shells strip quotes, so a bare word is text. `False` must not be: as text it would count as true."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise ValueError("look like KEY=JSON, such as slip=0.2")
    if value.capitalize() in PYTHON_WORDS:
        return key, PYTHON_WORDS[value.capitalize()]
    try:
        return key, json.loads(value)
    except ValueError:
        if value[0] in "[{(\"'" or value.lower() in ("yes", "no", "on", "off"):
            raise ValueError('have JSON after the =, such as true, false, 0.2, "text" or [1, 2]') from None
        return key, number_or_word(value)
