"""Running a user's Python file, which a command names as FILE.py or FILE.py:OBJECT."""

import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from classical.errors import InputError, options_spelled


class PythonObject(NamedTuple):
    """Where a user's object is defined. With no `name`, it is the file's only one of its kind."""

    path: Path
    name: str | None


def python_object(text: str) -> PythonObject | None:
    """The parts of FILE.py or FILE.py:OBJECT. None for any other text."""
    if text.lower().endswith(".py"):
        return PythonObject(Path(text), None)
    file, _, name = text.rpartition(":")
    return PythonObject(Path(file), name) if file.lower().endswith(".py") else None


@contextmanager
def objects_in(path: Path, run_name: str) -> Iterator[dict[str, Any]]:
    """Run the file as Python would, and yield its names. Any failure inside the block names the line."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name and folder.")
    # As for a script, modules beside the file can be imported.
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        with options_spelled(None):  # The file is Python, wherever its name was given.
            yield runpy.run_path(str(path), run_name=run_name)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{place}: {kind}{error}") from error
    finally:
        sys.path.remove(folder)


def chosen_name(
    path: Path, name: str | None, objects: dict[str, Any], kind: str, is_of_kind: Callable[[Any], bool]
) -> str:
    """`name`, which the file must define, or without one, that of the file's only object of this kind."""
    names = [key for key, value in objects.items() if is_of_kind(value)]
    if name is None and len(names) == 1:
        name = names[0]
    if name is None or name not in objects:
        cause = f"Name the {kind}" if name is None else f"There is no {name!r}. Name a {kind}"
        own = [
            key for key, value in objects.items() if getattr(value, "__module__", "") == objects["__name__"]
        ]
        listed = ", ".join(names or own) or "none"  # A function of the file may return one.
        raise InputError(f"{cause}, as in {path.name}:NAME. The file defines: {listed}.")
    return name
