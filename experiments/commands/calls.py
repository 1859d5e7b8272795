"""Notes how a command's function was called, so that its result can say how to repeat it."""

import functools
import inspect
import math
import os
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
MAX_WRITTEN_VALUES = 200
CONSENT = ("yes", "dry_run")
SECRETS = ("key",)
DEVICE_FLAGS = ("dynamical_decoupling", "twirling")


@dataclass(frozen=True)
class Unwritten:
    """Stands for an argument that has no short literal, or is secret."""

    type_name: str
    is_secret: bool = False


@dataclass(frozen=True)
class Device:
    """Stands for a `qagents.IBM`: its device and the flags that change its shots, without any consent."""

    name: str
    flags: tuple[str, ...]


class Call(NamedTuple):
    """The name of a command's function, and a copy of the arguments that differed from its defaults."""

    function: str
    arguments: Mapping[str, Any]


_current: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call | None:
    """The innermost recorded call that is running."""
    return _current.get()


def recorded_as(name: str, **fixed: Any) -> Callable[[Function], Function]:
    """Record each call of a function as one of the command's function `name`, with `fixed` added."""

    def record(function: Function) -> Function:
        parameters = inspect.signature(function).parameters

        @functools.wraps(function)
        def recording(*positional: Any, **keywords: Any) -> Any:
            given = dict(zip(parameters, positional, strict=False)) | keywords
            arguments = dict(fixed)
            for key, parameter in parameters.items():
                if key in given and key not in CONSENT and (copy := _copy(given[key])) != parameter.default:
                    arguments[key] = Unwritten("str", is_secret=True) if key in SECRETS else copy
            token = _current.set(Call(name, arguments))
            try:
                return function(*positional, **keywords)
            finally:
                _current.reset(token)

        return cast(Function, recording)

    return record


def _copy(value: Any) -> Any:
    """The value in built-in types, or what stands for it. It keeps no object of the caller's alive."""
    # Whoever holds an `IBM` has imported its slow module already.
    if (module := sys.modules.get("qcircuits.hardware.ibm")) and isinstance(value, module.IBM):
        return Device(str(value), tuple(flag for flag in DEVICE_FLAGS if getattr(value, flag)))
    values_left = MAX_WRITTEN_VALUES

    def literal(part: Any) -> Any:
        nonlocal values_left
        values_left -= 1
        if values_left < 0:
            raise ValueError
        if isinstance(part, np.ndarray | np.generic) and part.size <= values_left:
            return literal(part.tolist())
        if isinstance(part, os.PathLike):
            return os.fspath(part)
        if type(part) in (list, tuple, set, range):
            return (tuple if type(part) is tuple else list)(map(literal, part))
        if type(part) is dict:
            return {literal(key): literal(item) for key, item in part.items()}
        if (
            part is None
            or type(part) in (bool, int, str, complex)
            or (type(part) is float and math.isfinite(part))
        ):
            return part
        raise ValueError

    try:
        return literal(value)
    except ValueError:
        return Unwritten(type(value).__name__)
