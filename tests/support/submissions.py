"""Submissions for the tests of grading."""

import functools
from pathlib import Path

from qagents.course.answers import as_data
from qagents.course.exercises import EXERCISES
from qagents.course.solutions import solved_answers
from qagents.course.submission import Submission
from qagents.course.variants import variant_of

ALL_BUT_ONE = round(100 - 100 / len(EXERCISES), 1)
"""The percentage that one wrong answer leaves."""


@functools.cache
def right_answers(student, key=""):
    return {name: as_data(answer) for name, answer in solved_answers(variant_of(student, key)).items()}


def hand_in(path, student, answers=None, key=""):
    answers = right_answers(student, key) if answers is None else answers
    Submission(student, variant_of(student, key), answers).write(Path(path))
    return Path(path)
