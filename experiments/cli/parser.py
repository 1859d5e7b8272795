"""Builds Typer's parser from the commands' declared options. It only splits the words."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import typer

from classical.errors import options_spelled

from ..commands import Argument, Flag, Option, kinds
from ..commands.options import REQUIRED, as_flags, read_options
from ..commands.registry import COMMANDS, GROUPS, find_command

SETTINGS: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None}


def parser_for(words: Sequence[str]) -> typer.Typer:
    """The whole program, in which only the command that `words` name is imported and has its options."""
    root = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **SETTINGS)
    root.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})(_root)
    groups = {"": root}
    for group, summary in GROUPS.items():
        groups[group] = typer.Typer(help=summary, **SETTINGS)
        root.add_typer(groups[group], name=group)
    for name, entry in COMMANDS.items():
        group, _, last = name.rpartition(" ")
        if name.split() == words[: len(name.split())]:
            groups[group].command(last, help=f"{entry.summary}\n\n{find_command(name).notes}")(
                _callback(name)
            )
        else:
            groups[group].command(last, help=entry.summary)(lambda: None)
    return root


def _show_version(wanted: bool) -> None:
    if wanted:
        from .. import __version__

        print(f"qagents {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Agents that learn, play and coordinate with real Qiskit circuits. Start with: qagents demo"""


def _callback(name: str) -> Callable[..., None]:
    from .running import common_options, run_command

    command = find_command(name)
    common = common_options(command)
    options: Mapping[str, Option] = {**command.options, **common}

    def callback(**words: Any) -> None:
        given = {parameter: word for parameter, word in words.items() if word is not None}
        with options_spelled(as_flags(options)):
            run_command(name, command, read_options(command.options, given), read_options(common, given))

    parameters = [_parameter(parameter, option) for parameter, option in options.items()]
    callback.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    callback.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return callback


def _parameter(name: str, option: Option) -> inspect.Parameter:
    """The option as Typer takes it. Its value is text, or None if it was not given."""
    default = REQUIRED if option.default is REQUIRED else None
    words: Any = list[str] | None if option.kind in kinds.REPEATABLE else str | None
    shown = default is None and option.default not in (None, (), "") and str(option.default)
    if isinstance(option, Flag):
        names = f"--{option.name}/--no-{option.name}" if option.default else f"--{option.name}"
        words, default, declared = (
            bool,
            option.default,
            typer.Option(names, help=option.help, hidden=not option.help),
        )
    else:
        declare: Any = typer.Argument if isinstance(option, Argument) else typer.Option
        flags = [] if isinstance(option, Argument) else [f"--{option.name}"]
        text = f"{option.help} Default: {shown}." if shown else option.help
        declared = declare(*flags, metavar=option.metavar, help=text, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[words, declared]
    )
