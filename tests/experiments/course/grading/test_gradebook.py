"""The CSV file of grades, which loses nothing."""

import csv
from pathlib import Path

from submissions import ALL_BUT_ONE, hand_in, right_answers

from qagents import course
from qagents.course.exercises import EXERCISES


def rows(path="grades.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_grades_have_a_column_for_each_exercise(cli):
    hand_in("class/a/deep/submission.json", "s1")
    hand_in("class/s2_late_submission (1).JSON", "s2", {**right_answers("s2"), "1e": [3.0]})
    assert cli("course init class/blank --student s3").status == 0
    finished = cli("course grade class --out grades.csv")
    assert finished.status == 0
    assert "Your value is too low" in finished.out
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
