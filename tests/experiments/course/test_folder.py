"""Renamed, split and older submissions."""

import csv
from pathlib import Path

import pytest
from submissions import hand_in, right_answers

from qagents import course
from qagents.course.exercises import exercises_of
from qagents.course.submission import Submission
from qagents.course.variants import variant_of

VARIANT = variant_of("s1", "")


def older(path):
    answers = {name: right_answers("s1")[name] for name in exercises_of(range(1, 9))}
    Submission("s1", VARIANT, answers, edition=1).write(Path(path))


@pytest.mark.parametrize("name", ["Ada (1).JSON", "week1.txt"])
def test_a_renamed_file_gets_the_later_answers(tmp_path, name):
    notebook = course.init(tmp_path, student="s1")[0]
    workbook = course.Workbook(student="s1", variant=VARIANT, folder=tmp_path)
    workbook.submit("1e", 1)
    workbook.path.rename(tmp_path / name)
    hand_in(tmp_path / "0-friend.json", "s2", {"1a": [1], "1d": [1]})
    workbook.submit("4a", 2)
    notebook.unlink()
    course.init(tmp_path, student="s1")
    assert Submission.read(tmp_path / name).answers == {"1e": [1], "4a": [2]}
    assert not (tmp_path / "submission.json").exists()


def test_split_files_lose_nothing(tmp_path, capsys):
    right = right_answers("s1")
    renamed = hand_in(tmp_path / "ada.json", "s1", {"1a": right["1a"], "1b": right["1b"], "1e": [3.0]})
    usual = hand_in(tmp_path / "submission.json", "s1", {"1a": [0.0], "1e": right["1e"]})
    assert course.grade(tmp_path, lessons=[1]).percent == {"s1": 50}
    before = renamed.read_bytes()
    course.Workbook(student="s1", variant=VARIANT, folder=tmp_path)
    assert "Hand in submission.json" in capsys.readouterr().out
    assert Submission.read(usual).answers == {name: right[name] for name in ("1a", "1b", "1e")}
    assert renamed.read_bytes() == before


def test_an_older_edition_is_graded_on_its_own_lessons(cli):
    older("class/a.json")
    assert cli("course grade class --json").json["exercises"] == exercises_of(range(1, 9))
    hand_in("class/b.json", "s2")
    for lessons in ("--lessons 9", "", ""):
        assert "without lesson 9" in cli(f"course grade class {lessons}").out
        rows = csv.DictReader(Path("grades.csv").read_text("utf-8-sig").splitlines())
        old, new = ((row["9a"], float(row["percent"])) for row in rows)
        assert (old, new[0]) == (("n/a", 100), "1")
    assert course.grade("class").percent == {"s1": 100, "s2": 100}


def test_an_older_folder_keeps_its_edition_until_it_gets_the_new_lesson(tmp_path):
    *_, ninth = course.init(tmp_path, student="s1")
    ninth.unlink()
    older(path := tmp_path / "submission.json")
    course.Workbook(student="s1", variant=VARIANT, folder=tmp_path).submit("1e", 3)
    before = Submission.read(path)
    assert (before.edition, before.answers["1e"]) == (1, [3])
    assert course.init(tmp_path, student="s1") == [ninth]
    assert Submission.read(path) == before._replace(edition=2)


def test_a_whole_working_folder_is_graded_without_a_problem(cli):
    course.init("class/s1", student="s1")
    course.Workbook(student="s1", variant=VARIANT, folder=Path("class/s1")).submit("1e", 1)
    assert cli("course grade class --json").json["problems"] == []
