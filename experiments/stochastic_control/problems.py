"""Finds the problem that a command names: a built-in one, or an object in a user's Python file."""

import dataclasses
import os
from pathlib import Path

from classical.checks import one_of
from classical.control import Problem, examples, linear
from classical.errors import InputError

from ..python_files import PythonObject, chosen_name, objects_in, python_object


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


def problem_file(problem: str | Problem) -> PythonObject | None:
    """The parts of FILE.py or FILE.py:OBJECT. None for any other problem."""
    return None if isinstance(problem, Problem) else python_object(str(problem))


def _not_a_problem(name: str, found: object) -> InputError:
    advice = " Give its .as_problem(box)." if isinstance(found, linear.LinearProblem) else ""
    return InputError(f"{name} must be a classical.control.Problem, not {type(found).__name__}.{advice}")


def _from_file(path: Path, name: str | None) -> Problem:
    """Runs the file, as Python would. The object is a problem, or a function that returns one."""
    with objects_in(path, "qagents_problem") as objects:
        name = chosen_name(path, name, objects, "problem", lambda value: isinstance(value, Problem))
        found = objects[name]() if callable(objects[name]) else objects[name]
    if not isinstance(found, Problem):
        raise _not_a_problem(f"{path}:{name}", found)
    return dataclasses.replace(found, name=f"{path.name}:{name}") if found.name == "problem" else found
