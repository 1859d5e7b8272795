"""What a parameter's annotation says about it as an option, and the options that commands share."""

import inspect
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any

from classical.errors import InputError, Spelling, option

from . import kinds

REQUIRED = inspect.Parameter.empty
_KINDS = {int: kinds.integer, float: kinds.number, bool: kinds.flag}


@dataclass(frozen=True)
class Option:
    """An option with a value, such as `--max-steps N`. A parameter without one is for Python only."""

    metavar: str
    help: str
    kind: kinds.Kind | None = None
    """Default: by the parameter's type if that is `int`, `float` or `bool`, or else `kinds.as_given`."""
    _: KW_ONLY
    name: str = ""
    """On the command line and in sweeps. Default: the parameter's name, with hyphens."""
    default: Any = None
    """On the command line, if it is not the parameter's. It may be `REQUIRED`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.metavar})"

    def read(self, value: Any) -> Any:
        """The Python argument, from text or from a value in a file."""
        assert self.kind is not None
        try:
            return None if value is None else self.kind(value)
        except ValueError as wanted:
            typed = value[0] if isinstance(value, list) and len(value) == 1 else value
            raise InputError(f"{option(self.name)} must {wanted}, not {typed!r}.") from None


class Argument(Option):
    """An option that the command line gives by its place, such as the ENV of `qagents learn ENV`."""


class Flag(Option):
    """An option without a value. If it is on by default, `--no-NAME` turns it off."""

    def __init__(self, help: str, **fields: Any) -> None:
        super().__init__(**{"metavar": "", "help": help, **fields})


Seed = Annotated[int | None, Option("N", "Same seed, same result. Without it, one is drawn and recorded.")]
Shots = Annotated[int, Option("N", "Samples of the circuit, for each estimate.")]
Json = Annotated[bool, Flag("Print one JSON object and nothing else.", name="json")]
Yes = Annotated[bool, Flag("Spend QPU time without asking.")]
DryRun = Annotated[bool, Flag("Show the cost in QPU time, and stop.")]


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The options of a function or a dataclass by parameter, each with its name, kind and default."""
    options = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if typing.get_origin(parameter.annotation) is Annotated:
            annotation, declared = typing.get_args(parameter.annotation)
            options[name] = replace(
                declared,
                name=declared.name or name.replace("_", "-"),
                kind=declared.kind or _kind_of(annotation),
                default=parameter.default if declared.default is None else declared.default,
            )
    return options


def read_options(options: Mapping[str, Option], values: Mapping[str, Any]) -> dict[str, Any]:
    """A Python argument for each option, from `values` by parameter, or else its default."""
    return {
        name: each.read(values[name]) if name in values else each.default for name, each in options.items()
    }


def as_flags(options: Mapping[str, Option]) -> Spelling:
    """How the command line writes these options."""
    known = {**options, **{each.name: each for each in options.values()}}

    def spell(name: str, value: Any) -> str | None:
        if name not in known or isinstance(known[name], Argument):
            return None
        if value is ...:
            value = known[name].metavar
        if value is False:
            return f"--no-{known[name].name}"
        return f"--{known[name].name}" if value is None or value is True else f"--{known[name].name} {value}"

    return spell


def _kind_of(annotation: Any) -> kinds.Kind:
    members = typing.get_args(annotation) if isinstance(annotation, types.UnionType) else (annotation,)
    first, *others = (member for member in members if member is not types.NoneType)
    return kinds.as_given if others else _KINDS.get(first, kinds.as_given)
