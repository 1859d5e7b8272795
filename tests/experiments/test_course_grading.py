import csv
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qagents import InputError, course
from qagents.course.answers import as_data
from qagents.course.exercises import EXERCISES
from qagents.course.programs import MAX_GATES
from qagents.course.solutions import solved_answers
from qagents.course.submission import MAX_BYTES, Submission, parsed
from qagents.course.variants import variant_of

HEADER = "OPENQASM 2.0; qreg q[1]; "
ALL_BUT_ONE = round(100 - 100 / len(EXERCISES), 1)


@functools.cache
def right_answers(student, key=""):
    return {name: as_data(answer) for name, answer in solved_answers(variant_of(student, key)).items()}


def hand_in(path, student, answers=None, key=""):
    answers = right_answers(student, key) if answers is None else answers
    Submission(student, variant_of(student, key), answers).write(Path(path))
    return Path(path)


def rows(path="grades.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_grades_have_a_column_for_each_exercise(cli):
    hand_in("class/a/deep/submission.json", "s1")
    hand_in("class/s2_late_submission (1).JSON", "s2", {**right_answers("s2"), "1e": [3.0]})
    assert cli("course init class/blank --student s3").status == 0
    finished = cli("course grade class --out grades.csv")
    assert finished.status == 0
    assert "That is not the value" in finished.out
    table = rows()
    assert list(table[0]) == ["student", *EXERCISES, "percent"]
    assert [(row["student"], row["1e"], float(row["percent"])) for row in table] == [
        ("s1", "1", 100),
        ("s2", "0", ALL_BUT_ONE),
        ("s3", "0", 0),
    ]
    result = course.grade("class", lessons=[2, 3])
    assert result.percent == {"s1": 100, "s2": 100, "s3": 0}
    assert [bar.get_height() for bar in result.plot().axes[0].containers[0]] == [2] * 10
    assert "Problems" in result.report()


def test_a_copied_file_and_a_wrong_key_fail_and_are_reported(cli):
    original = hand_in("class/a.json", "s1", key="spring")
    Path("class/b.json").write_text(original.read_text().replace('"s1"', '"s2"'))
    report = cli("course grade class --key spring --json").json
    assert [row["percent"] < 5 for row in report["students"]] == [False, True]
    assert ["another ID" in problem for problem in report["problems"]] == [True]
    assert "spring" not in json.dumps(report)
    unkeyed = course.grade("class")
    assert max(unkeyed.percent.values()) < 5
    assert "Check --key" in unkeyed.problems[0]


def test_a_claimed_score_is_ignored(tmp_path):
    path = hand_in(tmp_path / "submission.json", "s1", {"1a": {"right": True}})
    path.write_text(json.dumps({**json.loads(path.read_text()), "percent": 100}))
    assert course.grade(tmp_path).percent == {"s1": 0}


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


@pytest.mark.parametrize(
    "answer",
    [
        'OPENQASM 2.0; include "extra.inc"; qreg q[1];',
        HEADER + 'include "extra.inc";',
        HEADER + "gate a q { U(0,0,0) q; } gate b q { a q; a q; } b q[0];",
        HEADER + "U(0,0,0) q[0];" * (MAX_GATES + 1),
        HEADER + "U(1e999,0,0) q[0];",
        HEADER + "U(9^9^9,0,0) q[0];",
        HEADER + "U(0,0,0) q[1];",
        HEADER + "CX q[0],q[0];",
        "OPENQASM 2.0; qreg q[999999999];",
        "OPENQASM 2.0; qreg q[0];",
        "OPENQASM 3.0; qubit q; while (true) { x q; }",
        "open('ran', 'w')",
        [float("nan")],
        [10**400],
        [1e308],
        [True],
        [[1.0]],
        [0.0] * 1000,
    ],
    ids=lambda answer: str(answer)[-30:],
)
def test_an_answer_that_no_check_wrote_costs_only_its_own_point(tmp_path, monkeypatch, answer):
    monkeypatch.chdir(tmp_path)
    Path("extra.inc").write_text("")
    hand_in("submission.json", "s1", {**right_answers("s1"), "1b": answer})
    result = course.grade(".")
    assert result.percent == {"s1": ALL_BUT_ONE}
    assert "unreadable 1b" in result.problems[0]
    assert not Path("ran").exists()


@given(st.lists(st.sampled_from([*"();,q[]019-.e \n", "U(", "CX ", "q[0]", "U(1,2,3) q[0];"])).map("".join))
def test_any_text_is_refused_or_is_a_circuit(text):
    try:
        program = parsed(HEADER + text)
    except InputError:
        return
    assert (abs(program.state()) ** 2).sum() == pytest.approx(1)


def test_duplicates_are_reported_and_the_best_counts(tmp_path):
    hand_in(tmp_path / "a/submission.json", "S1", {})
    hand_in(tmp_path / "b/submission.json", "s1")
    hand_in(tmp_path / "b/.ipynb_checkpoints/submission-checkpoint.json", "s1")
    (tmp_path / "b/settings.json").write_text("{}")
    result = course.grade(tmp_path)
    assert result.percent == {"s1": 100}
    (problem,) = result.problems
    assert all(words in problem for words in ("Duplicate", "(0%)", "(100%)"))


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


def test_names_stay_text(cli):
    for number, name in enumerate(["007", "=1+1", "[red]Zoë, K"]):
        hand_in(f"class/{number}.json", name, {})
    assert cli("course grade class").status == 0
    assert [row["student"] for row in rows()] == ["'007", "'=1+1", "[red]Zoë, K"]


def test_a_file_with_more_than_grades_is_left_alone(cli):
    hand_in("class/submission.json", "s1", {})
    Path("roster.csv").write_text("student,email,percent\n")
    assert "Choose a new name" in cli("course grade class --out roster.csv").err
    assert Path("roster.csv").read_text() == "student,email,percent\n"
    for row in ("s1,0.5,50", "s1,1,90", "s1,1,100,late", "s1,1,100\nS1,0,0"):
        Path("edited.csv").write_text(text := f"student,1a,percent\n{row}\n")
        assert "Choose a new name" in cli("course grade class --out edited.csv").err
        assert Path("edited.csv").read_text() == text


def test_no_earlier_grade_is_lost(cli):
    def percents():
        return {row["student"]: float(row["percent"]) for row in rows()}

    hand_in("class/a.json", "007", key="spring")
    leaver = hand_in("class/b.json", "=b", key="spring")
    assert cli("course grade class --lessons 1").status == 1
    assert not Path("grades.csv").exists()
    assert cli("course grade class --key spring --lessons 3").status == 0
    before = Path("grades.csv").read_bytes()
    for key in ("", "--key autumn"):
        finished = cli(f"course grade class {key}")
        assert (finished.status, "Give the --key" in finished.err) == (1, True)
        assert Path("grades.csv").read_bytes() == before

    leaver.unlink()
    hand_in("class/c.json", "c", {}, key="spring")
    assert cli("course grade class --key spring --lessons 2").status == 0
    assert list(rows()[0])[1:-1] == [name for name in EXERCISES if name[0] in "23"]
    assert percents() == {"'007": 100, "'=b": 50, "c": 0}
    assert [(row["2a"], row["3a"]) for row in rows()] == [("1", "1"), ("", "1"), ("0", "")]

    hand_in("class/a.json", "007", {}, key="spring")
    hand_in("class/b.json", "=b", key="autumn")
    hand_in("class/c.json", "C", key="spring")
    assert "'007' keeps the earlier points for 2a" in cli("course grade class --key spring --lessons 2,3").out
    assert percents() == {"'007": 100, "'=b": 50, "c": 100}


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


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("grade nowhere", "not a folder"),
        ("grade .", "no submission"),
        ("grade . --lessons 9", "from 1 to 8"),
        ("grade . --out .", "is a folder"),
        ("init here --student=", "ID must be"),
    ],
)
def test_bad_input_is_explained(cli, command, words):
    finished = cli(f"course {command}")
    assert finished.status == 2
    assert words in finished.err


def test_init_never_replaces_work(cli):
    first, *others = map(Path, cli("course init mine --student s1 --json").json["notebooks"])
    assert len(others) == 7
    first.write_text("my work")
    answers = hand_in("mine/submission.json", "s1").read_bytes()
    assert cli("course init mine --student s1 --solutions").status == 2
    others[0].unlink()
    assert "another ID" in cli("course init mine --student s2").err
    assert cli("course init mine --student s1 --json").json["notebooks"] == [str(others[0])]
    assert (first.read_text(), Path("mine/submission.json").read_bytes()) == ("my work", answers)


def test_init_without_the_extra_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    assert ".[course]" in cli("course init mine --student s1").err
    assert not Path("mine").exists()


def test_grading_needs_neither_qiskit_nor_jupyter(tmp_path):
    hand_in(tmp_path / "submission.json", "s1")
    script = (
        "import sys; from qagents import course; print(course.grade('.').percent, "
        "sorted({'qiskit', 'jupytext', 'IPython'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "{'s1': 100.0} []"


def test_a_submission_saved_as_text_is_graded(cli):
    hand_in("class/s1_submission.txt", "s1")
    hand_in("class/s2/submission", "s2")
    Path("class/notes.txt").write_text("Late: s3")
    report = cli("course grade class --json").json
    assert ([row["percent"] for row in report["students"]], report["problems"]) == ([100, 100], [])
    assert "End the name in .csv" in cli("course grade class --out grades.xlsx").err
    assert not Path("grades.xlsx").exists()
