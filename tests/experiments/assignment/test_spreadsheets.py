"""`assignment.csv` and `paths.csv`."""

import csv
from pathlib import Path

import pytest

import qagents


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_files_carry_the_users_names_as_text(cli):
    Path("A.csv").write_text(
        "name;north (m);east (m)\n=1+1;0;0\nZoë, jr;0;9\nspare;50;50\n", encoding="utf-8"
    )
    Path("T.csv").write_text("id,east,north\n007,9,1\n@dock,0,1\n")
    answer = cli("assign --agents A.csv --targets T.csv --variance 0 --dt 5 --runs 1 --out run --json").json
    assert answer["assignment"] == [1, 0, None]
    header, *assignment = rows("run/assignment.csv")
    assert header == ["agent", "target", "miss"]
    assert [row[:2] for row in assignment] == [["'=1+1", "'@dock"], ["Zoë, jr", "'007"], ["spare", ""]]
    assert float(assignment[0][2]) == pytest.approx(answer["worst_miss"])
    header, *paths = rows("run/paths.csv")
    assert header == ["agent", "time", "east (m)", "north (m)"]
    assert paths[3] == ["Zoë, jr", "0.0", "9.0", "0.0"]
    assert paths[6:] == [["spare", time, "50.0", "50.0"] for time in ("0.0", "5.0", "10.0")]


def test_points_without_names_are_numbered_and_no_file_is_replaced(cli):
    qagents.assign([[0, 0, 0], [5, 0, 0]], [[5, 1, 0], [0, 1, 0]], method="auto", dt=5, variance=0).save(
        "run"
    )
    assert [row[:2] for row in rows("run/assignment.csv")[1:]] == [["0", "1"], ["1", "0"]]
    assert rows("run/paths.csv")[0] == ["agent", "time", "x", "y", "z"]
    Path("mine").mkdir()
    Path("mine/paths.csv").write_text("kept")
    assert cli("assign --case I --out mine").status == 2
    assert Path("mine/paths.csv").read_text() == "kept"
