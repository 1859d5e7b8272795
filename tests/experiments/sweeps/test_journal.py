"""Resuming after a kill, a failure, damage or an upgrade."""

import json
import subprocess
import sys
import time
from pathlib import Path

import filelock
from sweep_files import (
    JOURNAL,
    SWEEP,
    amplify_file,
    assert_each_row_is_its_own_run,
    first_release_journal,
    game_sweep,
    rows,
    write,
)

from qagents.sweeps import journal
from qagents.sweeps.releases import releases


def test_a_killed_sweep_resumes_and_can_grow(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    amplify_file(seeds=100, backends=("exact",))
    journal = Path("run/tasks.jsonl")
    with subprocess.Popen(
        [sys.executable, "-m", "qagents", "sweep", "sweep.toml", "--out", "run", "--workers", "1"]
    ) as run:
        while run.poll() is None and not (journal.exists() and journal.stat().st_size > 5000):
            time.sleep(0.005)
        run.kill()
    saved = journal.read_bytes().count(b"\n") - 1
    with journal.open("ab") as file:
        file.write(b'{"key": "cut sh')
    amplify_file(seeds=101, probabilities=(0.7, 0.6, 0.9), backends=("exact",))
    resumed = cli("sweep sweep.toml --out run --workers 1 --json").json
    assert saved > 0
    assert resumed["ran"] == 303 - saved
    assert_each_row_is_its_own_run(rows("run/results.csv"))
    again = cli("sweep sweep.toml --out run --json").json
    assert (again["ran"], again["rows"]) == (0, resumed["rows"])

    before = Path("run/results.csv").read_bytes()
    assert "holds another sweep" in cli("sweep sweep.toml --out run --seed 1").err
    with filelock.FileLock("run/.lock"):
        assert "Another sweep is running" in cli("sweep sweep.toml --out run").err
    assert Path("run/results.csv").read_bytes() == before


def test_a_failed_task_is_reported_and_tried_again_and_changed_input_is_noticed(cli, monkeypatch):
    write("data/good.csv", "0,1\n1,0\n".replace("1", "1.0"))
    write("data/bad.csv", "0.5,7\n0.5,0.5\n")
    write("data/s.toml", 'command = "choose"\nkeep = true\ngrid.probabilities = ["bad.csv", "good.csv"]')
    finished = cli("sweep data/s.toml --out run --workers 1")
    assert finished.status == 1
    assert "1 of 2 tasks failed" in finished.err
    bad, good = rows("run/results.csv")
    assert (bad["status"], good["status"], good["counts.1,0"]) == ("failed", "ok", "4096")
    assert "has 7" in bad["error"]
    assert json.loads(Path("run/tasks.jsonl").read_text().splitlines()[-1])["result"]["counts"]["1,0"] == 4096
    write("data/bad.csv", "0.5,0.7\n0.5,0.5\n")
    assert cli("sweep data/s.toml --out run --json").json["ran"] == 1
    write("data/good.csv", "1.0,0\n1.0,0\n")
    assert "holds another sweep" in cli("sweep data/s.toml --out run").err


def test_the_first_releases_rows_are_kept_whole_and_marked(cli):
    saved = first_release_journal()
    game_sweep(2)
    opened = cli(SWEEP, "--json").json
    assert opened["read"] == ["s.toml: game, 1 point, 2 seeds, 1 input file"]
    assert (opened["ran"], "release" in opened["rows"][0]) == (0, False)
    game_sweep(3)
    finished = cli(SWEEP, "--json")
    found = finished.json["rows"]
    assert (finished.json["ran"], "ran on qagents 0.1.0, not" in finished.err) == (1, True)
    for row, line in zip(found, saved, strict=False):
        assert row.items() >= {"seed": line["seed"], **line["values"]}.items()
    made_by = [row["release"].split(", ")[0].removeprefix("qagents ") for row in found]
    assert made_by == ["0.1.0", "0.1.0", releases()["qagents"]]
    assert not [name for name in found[2] if name.startswith("read")]
    assert "several releases" in cli(SWEEP).out


def test_other_numerical_packages_open_the_rows_but_add_none(cli, monkeypatch):
    game_sweep(1)
    found = cli(SWEEP, "--json").json["rows"]
    monkeypatch.setattr(journal, "releases", lambda: releases() | {"numpy": "99"})
    assert cli(SWEEP, "--json").json["rows"] == found
    game_sweep(2)
    finished = cli(SWEEP)
    assert (finished.status, ", not 99. Its rows would not match" in finished.err) == (2, True)


def test_a_damaged_line_costs_only_its_own_task(cli):
    game_sweep(8)
    found = cli(SWEEP, "--json").json["rows"]
    lines = JOURNAL.read_bytes().splitlines(keepends=True)
    lines[0] = lines[0][9:]
    lines[2] = b"\xff\0" + lines[2][40:]
    lines[3] = b"[]\n"
    lines[4] = lines[4].replace(b'"counts.CD": 3', b'"counts.CD": 4')
    lines[5] = lines[5].replace(b'"values"', b'"valves"')
    JOURNAL.write_bytes(b"".join(lines))
    finished = cli(SWEEP, "--json")
    assert "damaged at line 1, 3, 4, 5, 6." in finished.err
    assert (finished.json["ran"], finished.json["rows"]) == (4, found)
    again = cli(SWEEP, "--json")
    assert (again.json["ran"], "damaged" in again.err) == (0, False)
