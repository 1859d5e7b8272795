"""Finds the problem that a command names: a built-in one, or an object in a user's Python file."""

import dataclasses
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from classical.checks import one_of
from classical.control import Problem, examples, linear
from classical.errors import InputError, options_spelled


class ProblemFile(NamedTuple):
    """Where a user's problem is defined."""

    path: Path
    name: str | None
    """The object in it, or None for its only problem."""


def find_problem(problem: str | Problem, dimension: int | None) -> Problem:
    """The problem itself, from a `Problem`, a built-in name or FILE.py:OBJECT."""
    if not isinstance(problem, str | os.PathLike | Problem):
        raise _not_a_problem("problem, unless it is a name or FILE.py:OBJECT,", problem)
    if dimension is not None:
        if problem != "double-well":
            raise InputError("dimension applies to the built-in problem double-well only. Leave it out.")
        return examples.double_well(dimension)
    if isinstance(problem, Problem):
        return problem
    if file := problem_file(problem):
        return _from_file(*file)
    return examples.PROBLEMS[one_of("problem, unless it is FILE.py:OBJECT,", problem, examples.PROBLEMS)]()


def problem_file(problem: str | Problem) -> ProblemFile | None:
    """The parts of FILE.py or FILE.py:OBJECT. None for any other problem."""
    if isinstance(problem, Problem):
        return None
    if str(problem).lower().endswith(".py"):
        return ProblemFile(Path(problem), None)
    file, _, name = str(problem).rpartition(":")
    return ProblemFile(Path(file), name) if file.lower().endswith(".py") else None


def _not_a_problem(name: str, found: object) -> InputError:
    advice = " Give its .as_problem(box)." if isinstance(found, linear.LinearProblem) else ""
    return InputError(f"{name} must be a classical.control.Problem, not {type(found).__name__}.{advice}")


def _from_file(path: Path, name: str | None) -> Problem:
    """Runs the file, as Python would. The object is a problem, or a function that returns one."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name and folder.")
    # As for a script, modules beside the file can be imported.
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        with options_spelled(None):  # The file is Python, wherever its name was given.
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
        raise _not_a_problem(f"{path}:{name}", found)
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
