"""The opening of a class's report agrees with its marks."""

from pathlib import Path

import pytest

from qagents.course.grading.result import GradeResult, Marks


@pytest.mark.parametrize(
    ("points", "has_key", "words"),
    [
        ([(1, 0), (1, 1)], True, "of 2 students is 75%. No exercise had fewer right answers than 1b, with 1"),
        ([(1, 1)], True, "Every answer is right"),
        ([(1, 1)], False, "no grade was written"),
        ([], True, "No submission could be graded"),
    ],
)
def test_grades_are_told_only_if_there_are_any(points, has_key, words):
    names = ["1a", "1b"]
    students = [
        Marks(f"s{k}", Path(), dict(zip(names, own, strict=True)), {}, has_key)
        for k, own in enumerate(points)
    ]
    result = GradeResult(
        settings={"keyed": True}, exercises=names, students=students, problems=[], ignored={}
    )
    assert words in result.introduction()[1]
