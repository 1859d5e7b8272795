"""Every file in a class's folder is graded, reported or listed as ignored."""

import os
from pathlib import Path

import pytest
from submissions import hand_in

from qagents import course
from qagents.course.exercises import EXERCISES
from qagents.course.submission import MAX_BYTES


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not JSON"),
        (b'{"format": "qagents-sub', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"9" * 100_000, "not JSON"),
        (b"\xff\xfe{", "not JSON"),
        (b" " * (MAX_BYTES + 1), "limit"),
        (b"[]", "not a submission"),
        (b'{"format": "qagents-submission", "format_version": 99}', "edition 99"),
        (b'{"format": "qagents-submission", "format_version": 1, "answers": []}', "table of answers"),
        (b'{"format": "qagents-submission", "format_version": 1, "answers": {}, "student": "\\u001b"}', "ID"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_reported_and_stops_no_other(tmp_path, content, words):
    (tmp_path / "a-submission.json").write_bytes(content)
    hand_in(tmp_path / "b.json", "s1")
    result = course.grade(tmp_path)
    assert result.percent == {"s1": 100}
    (problem,) = result.problems
    assert "a-submission.json" in problem
    assert words in problem
    assert problem in str(result)


def test_what_was_handed_in_wrongly_is_reported(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1.ipynb").write_text("{}")
    (tmp_path / "b.zip").write_bytes(b"PK")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "submission.json")
    result = course.grade(tmp_path, out=tmp_path / "grades.csv")
    assert "archive" in result.problems[0]
    assert any("no submission.json" in problem for problem in result.problems)
    assert result.failure
    assert not (tmp_path / "grades.csv").exists()


def test_a_file_that_windows_saved_again_grades_the_same(tmp_path):
    path = hand_in(tmp_path / "submission.json", "s1")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert course.grade(tmp_path).percent == {"s1": 100}


def test_every_file_is_accounted_for(cli):
    hand_in("class/ada.json", "ada")
    hand_in("class/ben final.docx", "ben")
    hand_in("class/cy/.submission.json", "cy")
    Path("class/dee").mkdir()
    unmarked = ["eve.ipynb", "fay.pdf", "gus.json", "hal/answers.py", "ida/settings.json", "jo/.DS_Store"]
    harmless = ["cy/1.ipynb", "cy/plot.png", "roster.csv", "._ada.json"]
    for name in unmarked + harmless:
        Path("class", name).parent.mkdir(exist_ok=True)
        Path("class", name).write_text("{}")
    report = cli("course grade class --json").json
    assert [(row["student"], row["percent"]) for row in report["students"]] == [
        (name, 100) for name in ("ada", "ben", "cy")
    ]
    assert report["read"][0] == f"{Path('class/ada.json')}: student ada, {len(EXERCISES)} answered"
    problems = " ".join(report["problems"])
    assert all(Path(name).parts[0] in problems for name in ["dee", *unmarked])
    assert {Path(name) for name in report["ignored"]} == {
        Path("class", name) for name in [*harmless, "jo/.DS_Store"]
    }
    printed = cli("course grade class").out
    assert all(path.name in printed for path in Path("class").rglob("*"))


def test_a_submission_saved_as_text_is_graded(cli):
    hand_in("class/s1_submission.txt", "s1")
    hand_in("class/s2/submission", "s2")
    Path("class/notes.txt").write_text("Late: s3")
    report = cli("course grade class --json").json
    assert ([row["percent"] for row in report["students"]], report["problems"]) == ([100, 100], [])
    assert "End it in .csv" in cli("course grade class --out grades.xlsx").err
    assert not Path("grades.xlsx").exists()
