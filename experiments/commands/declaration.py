"""`@command`, which makes a Python function a command too."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .calls import Function, recorded_as
from .options import Option, options_of


@dataclass(frozen=True)
class Command:
    """A function with its options, by parameter. `command` describes the other fields."""

    function: Callable[..., Any]
    options: Mapping[str, Option]
    metrics: Sequence[str]
    files: Sequence[str]
    default_out: Callable[[], Path] | None
    notes: str

    @property
    def returns_result(self) -> bool:
        """Whether there is a run for `--out` to save."""
        return hasattr(inspect.signature(self.function).return_annotation, "save")


def command(
    *,
    metrics: Sequence[str] = (),
    files: Sequence[str] = (),
    default_out: Callable[[], Path] | None = None,
    notes: str = "",
) -> Callable[[Function], Function]:
    """Declare a command. Each option's help is added to the function's docstring, and its calls are recorded.

    Args:
        metrics: Patterns of the columns that a sweep's report shows by default.
        files: What the result saves beside the files of every run, so that `--out` is checked for them.
        default_out: Gives the folder to save in, for a command that saves without `--out`.
        notes: A further paragraph for `--help`.
    """

    def declare(function: Function) -> Function:
        options = options_of(function)
        function = recorded_as(function.__name__)(function)
        function.command = Command(function, options, metrics, files, default_out, notes)  # type: ignore[attr-defined]
        function.__doc__ = _with_arguments(inspect.getdoc(function) or "", options)
        return function

    return declare


def _with_arguments(docstring: str, options: Mapping[str, Option]) -> str:
    text, prompt, example = docstring.partition("\n\n>>> ")
    lines = [
        textwrap.fill(f"{name}: {option.help}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, option in options.items()
    ]
    return "\n".join([text, "", "Args:", *lines]) + prompt + example
