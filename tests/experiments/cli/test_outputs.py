"""No command replaces a user's file, shares its folder, or finds out late that it cannot save."""

import contextlib
import io
import subprocess
import sys
from pathlib import Path

import pytest

import qagents

AMPLIFY = "amplify --actions 4 --marked 1 --probability 0.9 --shots 50"


@pytest.fixture
def _no_work(monkeypatch):
    monkeypatch.setattr("qcircuits.running.Runner.run", None)


@pytest.mark.usefixtures("_no_work")
@pytest.mark.parametrize("option", ["--qasm", "--draw"])
@pytest.mark.parametrize("name", ["P.csv", "link.csv", "notes.txt", "paper.pdf", "photo.png"])
def test_an_export_replaces_no_file_of_the_users(cli, option, name):
    for each in ("P.csv", "notes.txt", "paper.pdf", "photo.png"):
        Path(each).write_text("0.5,0.5\n0.5,0.5\n")
    Path("link.csv").symlink_to("P.csv")
    run = cli("choose P.csv", option, name)
    assert (run.status, run.out) == (2, "")
    assert f"would replace {name}" in run.err
    assert Path(name).read_text() == "0.5,0.5\n0.5,0.5\n"


@pytest.mark.parametrize(
    "words", ["--qasm c.qasm", "--draw c.txt", "--draw c.png", "--draw c.svg", "--draw c.pdf", "--draw c.jpg"]
)
def test_an_export_replaces_an_earlier_export(cli, words):
    assert cli(f"{AMPLIFY} {words}").status == 0
    first = Path(words.split()[1]).read_bytes()
    assert cli(f"{AMPLIFY} {words} --actions 2").status == 0
    assert Path(words.split()[1]).read_bytes() != first


@pytest.mark.usefixtures("_no_work")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--qasm c --draw ./c", "both name"),
        ("--qasm run/run.json --out run", "--out needs"),
        ("--draw run --out run/one", "--out needs"),
        ("--out file", "is a file"),
        ("--out file/run", "is a file"),
        ("--qasm file/c.qasm", "is a file"),
        ("--qasm .", "is a folder"),
    ],
)
def test_outputs_that_cannot_be_written_are_refused_before_the_work(cli, words, message):
    Path("file").write_text("mine")
    run = cli(f"{AMPLIFY} {words}")
    assert run.status == 2
    assert message in run.err
    assert [path.name for path in Path().iterdir()] == ["file"]


@pytest.mark.usefixtures("_no_work")
@pytest.mark.parametrize(
    ("words", "name"),
    [
        (AMPLIFY, "report.html"),
        (AMPLIFY, "run.npz"),
        ("learn maze", "agent.npz"),
        ("sync six", "gain.npz"),
        ("reproduce figure-2.2", "findings.csv"),
    ],
)
def test_out_replaces_no_file_of_the_users(cli, words, name):
    Path(name).write_text("mine")
    run = cli(f"{words} --out .")
    assert (run.status, run.out) == (2, "")
    assert f"already holds {name}" in run.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: "mine"}


def test_out_may_hold_other_files_and_an_export(cli):
    Path("notes.txt").write_text("mine")
    assert cli(f"{AMPLIFY} --out . --qasm c.qasm").status == 0
    assert {path.name for path in Path().iterdir()} == {
        "notes.txt",
        "c.qasm",
        "run.json",
        "run.npz",
        "report.html",
    }


def test_two_runs_cannot_share_a_folder_unless_one_is_killed(cli):
    hold = "from classical.storage import reserved\nwith reserved('run'): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        run = cli(f"{AMPLIFY} --out run")
        other.kill()
    assert (run.status, run.out) == (2, "")
    assert "Another run" in run.err
    assert cli(f"{AMPLIFY} --out run").status == 0


def test_a_refused_run_leaves_no_folder(cli):
    assert cli(f"{AMPLIFY} --marked 9 --out runs/one").status == 2
    assert not Path("runs").exists()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "latin-1"])
def test_a_result_prints_on_a_stream_without_greek_letters(encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(stream):
        print(qagents.amplify(4, [1], probability=0.9, backend="exact"))
        print(qagents.game("prisoners-dilemma", gamma=1, play=["Q", "D"], backend="exact"))
    stream.seek(0)
    text = stream.read()
    assert "phi1" in text
    assert "gamma" in text
    assert "\\u" not in text


@pytest.mark.parametrize(
    ("words", "work"),
    [
        ("learn maze --rule ucb --qasm c.qasm", "qagents.learning.command.run_pooled"),
        ("assign --case I --method auto,hungarian --draw", "qagents.assignment.command.run_method"),
        ("reproduce sync figure-2.3 --qasm c.qasm", "qagents.reproduction.command.Setup"),
    ],
)
def test_a_classical_method_refuses_an_export_before_its_work(cli, monkeypatch, words, work):
    monkeypatch.setattr(work, None)
    run = cli(f"{words} --out run")
    assert (run.status, run.out) == (2, "")
    assert "is classical" in run.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", ["--qasm c.qasm", "--draw c.txt", "--draw c.svg"])
@pytest.mark.parametrize("edit", ["{}// my notes\n", "// my notes\n{}"], ids=["below", "above"])
def test_an_export_that_was_edited_is_kept(cli, words, edit):
    assert cli(f"{AMPLIFY} {words}").status == 0
    file = Path(words.split()[1])
    file.write_text(edited := edit.format(file.read_text("utf-8")), "utf-8")
    assert "was edited" in cli(f"{AMPLIFY} {words}").err
    assert file.read_text("utf-8") == edited
