"""The exercises, one module for each lesson. Each is a function from a student's draws to a question.

The right answers are worked out here in NumPy, apart from the lessons' solutions, which use Qiskit.
"""

import itertools
from collections.abc import Callable, Iterable
from string import ascii_lowercase

from classical.arguments import listed
from classical.checks import whole_number
from classical.errors import InputError

from ..questions import Question
from ..variants import Draw
from . import amplitudes, control, games, learning, noise, oracles, phases, targets

LESSONS = (amplitudes, oracles, phases, learning, games, targets, noise, control)
EXERCISES: dict[str, Callable[[Draw], Question]] = {
    f"{number}{letter}": exercise
    for number, lesson in enumerate(LESSONS, 1)
    for letter, exercise in zip(ascii_lowercase, lesson.EXERCISES, strict=False)
}


def question(exercise: str, variant: str) -> Question:
    """Numbers that would let a misconception pass, such as a palindromic code, are redrawn."""
    draw = Draw(variant, exercise)
    return next(filter(Question.is_telling, map(EXERCISES[exercise], itertools.repeat(draw, 1000))))


def exercises_of(lessons: Iterable[int] | None) -> list[str]:
    if lessons is None:
        return list(EXERCISES)
    numbers = {
        whole_number("Each lesson", lesson, 1, len(LESSONS))
        for lesson in listed("lessons", lessons, "[1, 2]")
    }
    if not numbers:
        raise InputError(f"lessons lists no lesson. Give at least one, from 1 to {len(LESSONS)}.")
    return [name for name in EXERCISES if int(name[:-1]) in numbers]
