"""Finds the problem that a command names: a built-in one, or an object in a user's Python file."""

import dataclasses
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from classical.checks import one_of
from classical.control import Problem, examples
from classical.errors import InputError


def find_problem(problem: str | Problem, dimension: int | None) -> Problem:
    if dimension is not None:
        if problem != "double-well":
            raise InputError("dimension applies to the built-in problem double-well only. Leave it out.")
        return examples.double_well(dimension)
    if isinstance(problem, Problem):
        return problem
    file, _, name = str(problem).rpartition(":")
    if str(problem).lower().endswith(".py"):
        return _from_file(Path(problem), None)
    if file.lower().endswith(".py"):
        return _from_file(Path(file), name)
    return examples.PROBLEMS[one_of("problem, unless it is FILE.py:OBJECT,", problem, examples.PROBLEMS)]()


def _from_file(path: Path, name: str | None) -> Problem:
    """Runs the file, as Python would. The object is a problem, or a function that returns one."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name and folder.")
    # As for a script, modules beside the file can be imported.
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        name, found = _pick(runpy.run_path(str(path), run_name="qagents_problem"), name, path)
        found = found() if callable(found) else found
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{place}: {kind}{error}") from error
    finally:
        sys.path.remove(folder)
    if not isinstance(found, Problem):
        raise InputError(f"{path}:{name} must be a classical.control.Problem, not {type(found).__name__}.")
    return dataclasses.replace(found, name=f"{path.name}:{name}") if found.name == "problem" else found


def _pick(objects: dict[str, Any], name: str | None, path: Path) -> tuple[str, Any]:
    problems = [key for key, value in objects.items() if isinstance(value, Problem)]
    if name is None and len(problems) == 1:
        name = problems[0]
    if name is None or name not in objects:
        cause = "Name the problem" if name is None else f"There is no {name!r}. Name a problem"
        raise InputError(
            f"{cause}, as in {path.name}:NAME. The file defines: {', '.join(problems) or 'none'}."
        )
    return name, objects[name]
