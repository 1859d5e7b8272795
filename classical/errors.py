"""The two errors that every layer raises, and how their messages name an option."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the file or option, the bad value and the remedy. Commands exit 2."""


class RunError(RuntimeError):
    """Good input, but the run failed. Commands exit 1."""


Spelling = Callable[[str, Any], str | None]
"""Gives an option's name and value as some caller writes them, or None if it has no such option."""
_spellings: ContextVar[tuple[Spelling, ...]] = ContextVar("spellings", default=())


def option(name: str, value: Any = None) -> str:
    """A parameter as the caller writes it: `max_steps=5` in Python, or `--max-steps 5` on the command line.

    >>> option("max_steps"), option("max_steps", 5), option("max_steps", ...)
    ('max_steps', 'max_steps=5', 'max_steps=...')
    """
    for spell in _spellings.get():
        if spelled := spell(name, value):
            return spelled
    return name if value is None else f"{name}={'...' if value is ... else repr(value)}"


@contextmanager
def options_spelled(spelling: Spelling | None) -> Iterator[None]:
    """Inside this block, `option` writes names in this way, or with None, as Python does.

    A name that this spelling lacks is written as in the enclosing block.
    """
    token = _spellings.set(() if spelling is None else (spelling, *_spellings.get()))
    try:
        yield
    finally:
        _spellings.reset(token)


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        raise InputError(
            f'This needs {error.name}. In the qagents folder, run: pip install ".[{extra}]"'
        ) from None
