"""The lessons' own answers, for the student s1."""

import pytest

from qagents.course.solutions import solved_answers
from qagents.course.variants import variant_of


@pytest.fixture(scope="session")
def solved():
    return solved_answers(variant_of("s1", ""))
