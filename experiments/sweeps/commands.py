"""A command of the command line, driven by options from a file. Its own parser reads them."""

import contextlib
import functools
import inspect
import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import typer
from typer.exceptions import TyperException

from classical.checks import one_of
from classical.errors import InputError

from ..cli import app
from ..cli.command import COMMANDS

if TYPE_CHECKING:
    from ..runs import Result

Options = Mapping[str, Any]
"""Values by option name. A key such as `env-arg.slip` is one entry of an option that takes KEY=JSON."""


class Command:
    def __init__(self, name: str) -> None:
        group: Any = typer.main.get_command(app)
        self.name = one_of("command", name, [name for name in group.commands if _can_be_swept(name)])
        self._parser, self._function = group.commands[name], COMMANDS[name]
        self._own = inspect.signature(self._function).parameters
        self._parameters = {
            spelling.lstrip("-").replace("_", "-"): parameter
            for parameter in self._parser.params
            for spelling in (*parameter.opts, *parameter.secondary_opts)
        }

    def option_name(self, key: str) -> str:
        """The key as the command line spells it, if a sweep may set it."""
        name, dot, entry = key.partition(".")
        name = name.lstrip("-").replace("_", "-").lower()
        if name == "seed":
            raise InputError(
                "A sweep sets each task's seed. Above every [table], write seeds = 20, or seeds = [1, 2, 3]."
            )
        allowed = [name for name, parameter in self._parameters.items() if parameter.name in self._own]
        if name in self._parameters and name not in allowed:
            raise InputError(
                f"{name} is not an option of a single task. Output and QPU time are set for the whole sweep: "
                "see qagents sweep --help."
            )
        one_of(f"An option of {self.name}", name, [name for name in allowed if name != "seed"])
        return name + dot + entry

    def parse(self, options: Options) -> dict[str, Any]:
        """The arguments of the command's function."""
        words, positional = [], {}
        for key, value in options.items():
            parameter = self._parameters[key.partition(".")[0]]
            if parameter.param_type_name == "argument":
                positional[parameter.name] = _texts(key, value, is_repeatable=parameter.nargs != 1)
            else:
                words += _option_words(parameter, key, value)
        words.append("--")
        for name, parameter in self._parameters.items():
            if parameter.param_type_name == "argument":
                if parameter.required and parameter.name not in positional:
                    raise InputError(f"{self.name} needs {name}. Add it to [options] or [grid].")
                words += positional.get(parameter.name, [])
        try:
            parsed = self._parser.make_context(self.name, words).params
        except TyperException as error:
            raise InputError(f"{error.format_message()}. The task had {describe(options)}.") from None
        return {name: parsed[name] for name in self._own}

    def run(self, options: Options, seed: int, backend: object = None) -> "Result":
        arguments = self.parse(options)
        if "seed" in arguments:
            arguments["seed"] = seed
        if backend is not None:
            arguments["backend"] = backend
        with contextlib.redirect_stdout(sys.stderr):
            return self._function(**arguments)


def _can_be_swept(name: str) -> bool:
    """It must return a result, and not save it itself."""
    return name in COMMANDS and "out" not in inspect.signature(COMMANDS[name]).parameters


@functools.cache
def find_command(name: str) -> Command:
    return Command(name)


def _option_words(parameter: Any, key: str, value: Any) -> list[str]:
    if not parameter.is_flag:
        return [
            f"{parameter.opts[0]}={text}" for text in _texts(key, value, is_repeatable=parameter.multiple)
        ]
    if not isinstance(value, bool) or "." in key:
        raise InputError(f"{key} must be true or false, without quotes, not {value!r}.")
    is_on = value == (f"--{key}" in parameter.opts)
    return list(parameter.opts[:1] if is_on else parameter.secondary_opts[:1])


def _texts(key: str, value: Any, *, is_repeatable: bool) -> list[str]:
    if entry := key.partition(".")[2]:
        return [f"{entry}={json.dumps(value)}"]
    return [text_of(item) for item in (value if is_repeatable and isinstance(value, list) else [value])]


def text_of(value: Any) -> str:
    """A value as one would type it, with commas inside a list, and spaces between lists."""
    if isinstance(value, list):
        return (" " if any(isinstance(item, list) for item in value) else ",").join(map(text_of, value))
    return value if isinstance(value, str) else json.dumps(value)


def describe(options: Options) -> str:
    return ", ".join(f"{name} = {text_of(value)}" for name, value in options.items())
