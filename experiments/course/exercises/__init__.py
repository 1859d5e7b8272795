"""The exercises, one module for each lesson. Each turns a student's random numbers into a question.

The right answers are worked out here in NumPy, apart from the lessons' solutions, which use Qiskit.
"""

from collections.abc import Callable, Iterable
from string import ascii_lowercase

from classical.arguments import listed
from classical.checks import whole_number
from classical.errors import InputError

from ..questions import Question
from ..variants import PortableRandom
from . import amplitudes, control, games, learning, noise, oracles, phases, targets, teams

MAX_DRAWS = 1000
LESSONS = (amplitudes, oracles, phases, learning, games, targets, noise, control, teams)
EXERCISES: dict[str, Callable[[PortableRandom], Question]] = {
    f"{number}{letter}": exercise
    for number, lesson in enumerate(LESSONS, 1)
    for letter, exercise in zip(ascii_lowercase, lesson.EXERCISES, strict=False)
}


def question(exercise: str, variant: str) -> Question:
    """One student's version. Numbers that let a misconception pass, such as a palindrome, are redrawn."""
    rng = PortableRandom(variant, exercise)
    candidates = (EXERCISES[exercise](rng) for _ in range(MAX_DRAWS))
    return next(candidate for candidate in candidates if candidate.separates_mistakes())


def exercises_of(lessons: Iterable[int] | None) -> list[str]:
    """The names, such as "1a", of these lessons' exercises. None means every lesson."""
    if lessons is None:
        return list(EXERCISES)
    given = listed("lessons", lessons, "[1, 2]")
    numbers = {whole_number("Each lesson", lesson, 1, len(LESSONS)) for lesson in given}
    if not numbers:
        raise InputError(f"lessons lists no lesson. Give at least one, from 1 to {len(LESSONS)}.")
    return [name for name in EXERCISES if lesson_of(name) in numbers]


def lesson_of(exercise: str) -> int:
    """The lesson's number, such as 1 for "1a"."""
    return int(exercise[:-1])
