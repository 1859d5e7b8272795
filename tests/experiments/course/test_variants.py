"""The numbers that an ID and a key give."""

import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qagents.course.exercises import EXERCISES, exercises_of, question
from qagents.course.variants import student_id, variant_of


@given(st.text(min_size=1, max_size=12).filter(lambda text: text.strip() and text.isprintable()), st.text())
def test_every_student_gets_numbers_that_can_be_typed(student, key):
    for name in list(EXERCISES)[len(key) % 4 :: 4]:
        personal = dict(question(name, variant_of(student_id(student), key)).given)
        assert eval(repr(personal), {}) == personal


@pytest.mark.parametrize(("lessons", "digest"), [(range(1, 9), "d27ace565053"), ([9], "7ff87fd4b173")])
def test_the_numbers_of_this_edition_never_change(lessons, digest):
    """If this fails, submissions that were made before would be graded wrongly."""
    names = exercises_of(lessons)
    text = repr([dict(question(name, variant_of(f"s{k}", "key")).given) for name in names for k in range(5)])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == digest


def test_an_id_is_the_same_however_it_is_typed():
    assert variant_of(student_id(" Zoe\u0308  Ｋ "), "k ") == variant_of(student_id("zoë k"), "k")
    assert len({variant_of("a", ""), variant_of("b", ""), variant_of("a", "k")}) == 3
