"""A command's options, as a sweep's file gives them."""

import contextlib
import json
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from classical.checks import one_of
from classical.errors import InputError, options_spelled

from ..commands import Flag, kinds
from ..commands.options import REQUIRED, read_options
from ..commands.registry import COMMANDS, find_command
from .objects import Objects

if TYPE_CHECKING:
    from ..runs import Result

Options = Mapping[str, Any]
"""Values by option name. A key such as `env-arg.slip` is one entry of an option that takes KEY=JSON."""
OUTPUT_OPTIONS = ("out", "json", "qasm", "draw", "routed")
HARDWARE_OPTIONS = ("yes", "dry-run", "budget", "instance", "dynamical-decoupling", "twirling")


class SweptCommand:
    """A command that takes its options from a sweep. Its errors spell them as the file's `keys` do."""

    def __init__(self, name: str, keys: Iterable[str] = (), objects: Objects | None = None) -> None:
        self.objects = Objects() if objects is None else objects
        self.name = one_of("command", name, [name for name, entry in COMMANDS.items() if entry.can_be_swept])
        self.declared = find_command(name)
        self._written = {_hyphenated(key): key.partition(".")[0] for key in keys}
        self._parameters = {option.name: parameter for parameter, option in self.declared.options.items()}
        for parameter, option in self.declared.options.items():
            if isinstance(option, Flag) and option.default:
                self._parameters[f"no-{option.name}"] = parameter

    def option_name(self, key: str) -> str:
        """The key as the command line spells it, if a sweep may set it."""
        name, (_, dot, entry) = _hyphenated(key), key.partition(".")
        if name == "seed":
            raise InputError(
                "A sweep sets each task's seed. Above every [table], write seeds = 20, or seeds = [1, 2, 3]."
            )
        if name in OUTPUT_OPTIONS + HARDWARE_OPTIONS:
            raise InputError(
                f"{name} is not an option of a single task. Output and QPU time are set for the whole sweep: "
                "see qagents sweep --help."
            )
        one_of(f"An option of {self.name}", name, [name for name in self._parameters if name != "seed"])
        return name + dot + entry

    def arguments(self, options: Options) -> dict[str, Any]:
        """The arguments of the command's function, with each object as its reference."""
        values: dict[str, Any] = {}
        for key, value in options.items():
            name, _, entry = key.partition(".")
            parameter = self._parameters[name]
            if entry:
                value = [*kinds.items(values.get(parameter) or []), {entry: value}]
            elif name != self.declared.options[parameter].name and isinstance(value, bool):
                value = not value
            values[parameter] = value
        for parameter, option in self.declared.options.items():
            if option.default is REQUIRED and parameter not in values:
                raise InputError(f"{self.name} needs {option.name}. Add it to [options] or [grid].")
        references = {name: values.pop(name) for name in list(values) if values[name] in self.objects}
        try:
            with options_spelled(self._spell):
                return read_options(self.declared.options, values) | references
        except InputError as error:
            raise InputError(f"{error} The task had {describe(options)}.") from None

    def run(self, options: Options, seed: int, backend: object = None) -> "Result":
        """One task. `backend` replaces the task's own, for a sweep on hardware."""
        arguments = self.objects.resolved(self.arguments(options))
        if "seed" in arguments:
            arguments["seed"] = seed
        if backend is not None:
            arguments["backend"] = backend
        with contextlib.redirect_stdout(sys.stderr), options_spelled(self._spell):
            result: Result = self.declared.function(**arguments)
        return result

    def _spell(self, name: str, value: Any) -> str | None:
        name = self.declared.options[name].name if name in self.declared.options else name
        if name not in self._parameters:
            return None
        key = self._written.get(name, name)
        return key if value in (None, ...) else f"{key} = {json.dumps(value)}"


def _hyphenated(key: str) -> str:
    return key.partition(".")[0].lstrip("-").replace("_", "-").lower()


def text_of(value: Any) -> str:
    """A value as one would type it, with commas inside a list, and spaces between lists."""
    if isinstance(value, list):
        separator = " " if any(isinstance(item, list) for item in value) else ","
        return separator.join(map(text_of, value))
    return value if isinstance(value, str) else json.dumps(value)


def describe(options: Options) -> str:
    """Such as "rule = paper, episodes = 50"."""
    return ", ".join(f"{name} = {text_of(value)}" for name, value in options.items())
