"""Grading marks the recorded answers, and trusts nothing else in a submission."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from submissions import ALL_BUT_ONE, hand_in, right_answers

from qagents import InputError, course
from qagents.course.programs import MAX_GATES
from qagents.course.submission import parse_answer

HEADER = "OPENQASM 2.0; qreg q[1]; "


def test_a_copied_file_and_a_wrong_key_fail_and_are_reported(cli):
    original = hand_in("class/a.json", "s1", key="spring")
    Path("class/b.json").write_text(original.read_text().replace('"s1"', '"s2"'))
    report = cli("course grade class --key spring --json").json
    assert [row["percent"] < 5 for row in report["students"]] == [False, True]
    assert ["another ID" in problem and "Check the --key" in problem for problem in report["problems"]] == [
        True
    ]
    assert "spring" not in json.dumps(report)
    unkeyed = course.grade("class")
    assert max(unkeyed.percent.values()) < 5
    assert "Check the key" in unkeyed.problems[0]


def test_a_claimed_score_is_ignored(tmp_path):
    path = hand_in(tmp_path / "submission.json", "s1", {"1a": {"right": True}})
    path.write_text(json.dumps({**json.loads(path.read_text()), "percent": 100}))
    assert course.grade(tmp_path).percent == {"s1": 0}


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
        program = parse_answer(HEADER + text)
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


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("grade nowhere", "not a folder"),
        ("grade .", "no submission"),
        ("grade . --lessons 10", "from 1 to 9"),
        ("grade . --out .", "is a folder"),
        ("init here --student=", "ID must be"),
    ],
)
def test_bad_input_is_explained(cli, command, words):
    finished = cli(f"course {command}")
    assert finished.status == 2
    assert words in finished.err


def test_grading_needs_neither_qiskit_nor_jupyter(tmp_path):
    hand_in(tmp_path / "submission.json", "s1")
    script = (
        "import sys; from qagents import course; print(course.grade('.').percent, "
        "sorted({'qiskit', 'jupytext', 'IPython'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "{'s1': 100.0} []"
