"""A TOML file, checked against a pydantic model."""

import difflib
import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

import pydantic

from ..errors import InputError
from ..storage import PathLike
from .text import read_text

MAX_TOML_BYTES = 10_000_000
MAX_FAULTS_SHOWN = 5
SYNTAX_HINTS = {
    r'"[^"]*\\': "Write a path with forward slashes, or between single quotes.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    "": "Use plain spaces, straight quotes around text, and decimal points.",
}


class TomlModel(pydantic.BaseModel):
    """The base of every table's model: it refuses unknown keys, NaN and infinity."""

    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


Model = TypeVar("Model", bound=TomlModel)


def read_toml(path: PathLike, model: type[Model]) -> Model:
    """The file as an instance of `model`. Errors name the file, the key and the bad value."""
    text = read_text(path, max_bytes=MAX_TOML_BYTES)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
        hint = next(hint for pattern, hint in SYNTAX_HINTS.items() if re.search(pattern, line))
        raise InputError(f"{path} is not valid TOML: {error}: {line[:80]!r}. {hint}") from None
    try:
        return model.model_validate(document)
    except pydantic.ValidationError as error:
        raise InputError(f"{path}: {_describe_all(error.errors(), document, model)}") from None


def _describe_all(faults: Sequence[Mapping[str, Any]], document: Any, model: type[TomlModel]) -> str:
    # A misspelt key is also a missing one, and the misspelling is the cause.
    ordered = sorted(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    sentences: dict[str, str] = {}
    for fault in ordered:
        # Each arm of a union reports the same value, so keep one fault for each key.
        key = _key_in(document, fault)
        sentences.setdefault(key, _describe(fault, key, model))
        if len(sentences) == MAX_FAULTS_SHOWN:
            break
    return "\n".join(sentences.values())


def _describe(fault: Mapping[str, Any], key: str, model: type[TomlModel]) -> str:
    if fault["type"] == "extra_forbidden":
        known = {name.casefold(): name for name in _keys_of(model)}
        close = difflib.get_close_matches(str(fault["loc"][-1]).casefold(), known, n=1)
        if close and known[close[0]] == fault["loc"][-1]:
            return f"the key {key} belongs in another table. Keys of the top level go above every [table]."
        hint = f"Did you mean {known[close[0]]}?" if close else f"The keys are {', '.join(known.values())}."
        return f"unknown key {key}. {hint}"
    if fault["type"] == "missing":
        return f"the key {key} is missing. Add it."
    reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{key} = {reprlib.repr(fault['input'])} is not valid. {reason}." if key else f"{reason}."


def _key_in(document: Any, fault: Mapping[str, Any]) -> str:
    """The fault's place as the user wrote it, without the names that pydantic gives the arms of a union."""
    key, place = "", document
    for step in fault["loc"]:
        if isinstance(place, list) and isinstance(step, int) and step < len(place):
            key, place = f"{key}[{step}]", place[step]
        elif isinstance(place, dict) and step in place:
            key, place = f"{key}.{step}", place[step]
    if fault["type"] == "missing":
        key = f"{key}.{fault['loc'][-1]}"
    return key.removeprefix(".")


def _keys_of(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, TomlModel):
        for name, field in annotation.model_fields.items():
            yield field.alias or name
            yield from _keys_of(field.annotation)
    for argument in get_args(annotation):
        yield from _keys_of(argument)
