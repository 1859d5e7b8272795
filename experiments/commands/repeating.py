"""The command line and the Python call that repeat a run, from the command's declared options."""

import json
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import kinds
from .calls import Call, Device, Unwritten
from .options import REQUIRED, Argument, Flag, Option
from .registry import COMMANDS, find_command

LONGEST_LINE = 90


class Repeat(NamedTuple):
    """How to run something again. `command` is quoted for a POSIX shell."""

    command: str | None
    """None if an argument was a Python object that no command can name."""
    python: str
    remarks: list[str]


def repeat_of(call: Call, settings: Mapping[str, Any]) -> Repeat:
    """`settings` are the result's, which hold the seed if one was drawn.

    >>> repeat_of(Call("choose", {"probabilities": "my file.csv", "shots": 10}), {"seed": 3})[:2]
    ("qagents choose 'my file.csv' --shots 10 --seed 3", "qagents.choose('my file.csv', shots=10, seed=3)")
    """
    name = next(name for name, entry in COMMANDS.items() if entry.location.endswith(f":{call.function}"))
    options, arguments = find_command(name).options, dict(call.arguments)
    if "seed" in options and settings.get("seed") is not None:
        arguments["seed"] = settings["seed"]
    words = {key: _words(options.get(key), value) for key, value in arguments.items()}
    unnamed = [key for key in words if words[key] is None]
    remarks = []
    if unnamed:
        remarks.append(
            f"No command repeats this run, because none can name what was given in Python as "
            f"{', '.join(unnamed)}."
        )
    for key, value in arguments.items():
        if isinstance(value, Unwritten):
            own = f"{key}, which is never shown" if value.is_secret else f"{value.type_name} object"
            remarks.append(f"In place of {key.upper()}, put your own {own}.")
        elif isinstance(value, Device):
            remarks.append(
                "A repeat asks before it spends QPU time, and a device gives new shots whatever the seed."
            )
    command = (
        None if unnamed else _command_line(name, options, {key: each or [] for key, each in words.items()})
    )
    module = "qagents.course" if name.startswith("course ") else "qagents"
    return Repeat(command, _python_call(f"{module}.{call.function}", options, arguments), remarks)


def _command_line(name: str, options: Mapping[str, Option], words: Mapping[str, list[str]]) -> str:
    placed: list[str] = []
    flags: list[str] = []
    for key, option in options.items():
        missing = [f"--{option.name}", option.metavar] if option.default is REQUIRED else []
        (placed if isinstance(option, Argument) else flags).extend(words.get(key, missing))
    looks_like_flag = any(word.startswith("-") for word in placed)
    return (
        f"qagents {name} {shlex.join([*flags, '--', *placed] if looks_like_flag else placed + flags)}".strip()
    )


def _python_call(function: str, options: Mapping[str, Option], arguments: Mapping[str, Any]) -> str:
    parts = []
    for key, value in sorted(
        arguments.items(), key=lambda pair: not isinstance(options.get(pair[0]), Argument)
    ):
        text = key.upper() if isinstance(value, Unwritten) else repr(value)
        if isinstance(value, Device):
            text = f"qagents.IBM({', '.join([repr(value.name), *(f'{flag}=True' for flag in value.flags)])})"
        parts.append(text if isinstance(options.get(key), Argument) else f"{key}={text}")
    line = f"{function}({', '.join(parts)})"
    return (
        line
        if len(line) <= LONGEST_LINE
        else "\n    ".join([f"{function}(", *(f"{part}," for part in parts)]) + "\n)"
    )


def _words(option: Option | None, value: Any) -> list[str] | None:
    """What a command line says for this argument, or None if it cannot say it."""
    if option is None:
        return None
    if isinstance(value, Device):
        return [f"--{option.name}", value.name, *(f"--{flag.replace('_', '-')}" for flag in value.flags)]
    if isinstance(value, Unwritten):
        return [f"--{option.name}", option.name.upper()] if value.is_secret else None
    if isinstance(option, Flag):
        return [f"--{option.name}" if value else f"--no-{option.name}"]
    try:
        texts = _texts(option, value)
    except (TypeError, ValueError):
        return None
    if isinstance(option, Argument):
        return texts
    flag = f"--{option.name}"
    return [word for text in texts for word in ([f"{flag}={text}"] if text.startswith("-") else [flag, text])]


def _texts(option: Option, value: Any) -> list[str]:
    """The inverse of the option's kind: one text for each time that the option is given."""
    if isinstance(value, dict) and option.kind is kinds.keywords:
        texts = [f"{key}={json.dumps(item, ensure_ascii=False)}" for key, item in value.items()]
        if kinds.keywords(texts) != value:
            raise ValueError
        return texts
    if isinstance(value, dict) and option.kind in (kinds.rates, kinds.items):
        return [f"{key}={_text(rate)}" for key, rate in value.items()]
    if isinstance(value, list | tuple) and option.kind in (*kinds.REPEATABLE, kinds.vector):
        is_one_each = option.kind in (kinds.items, kinds.rates) or isinstance(option, Argument)
        groups = value if is_one_each else [value]
        return [
            ",".join(map(_text, each)) if isinstance(each, list | tuple) else _text(each) for each in groups
        ]
    return [_text(value)]


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError
    return str(value)
