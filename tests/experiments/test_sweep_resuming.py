"""What a sweep does when its inputs, its journal, its folder or the installed code have changed."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import qagents
from qagents.benchmarks.suites._cluster import loopback_cluster
from qagents.runs import Result
from qagents.sweeps import journal
from qagents.sweeps.releases import releases

JOURNAL = Path("run/tasks.jsonl")
SWEEP = "sweep s.toml --out run --workers 1"
CORRIDOR = """
import gymnasium
from pathlib import Path

def make():
    with open(LOG, "a") as log:
        print(len(Path(LOG).read_text()), file=log)
    return gymnasium.make("FrozenLake-v1", desc=[(Path(MAPS) / f"{1}.txt").read_text()], is_slippery=False)

gymnasium.register("Corridor-v0", make)
"""
STUCK = """
import os, subprocess, sys, gymnasium
from pathlib import Path

def make():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    Path(PIDS + ".new").write_text(f"{os.getpid()} {child.pid}")
    os.rename(PIDS + ".new", PIDS)
    sum(range(10**10))  # One call, which never lets go of the interpreter's lock.

gymnasium.register("Stuck-v0", make)
"""


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(Result, "report", lambda self: "report")


def game_sweep(seeds, top=""):
    """The sweep that wrote saved/game-sweep-1, with two seeds."""
    Path("duel.toml").write_bytes(b"[payoffs]\nCC = [4, 1]\nCD = [0, 7]\nDC = [6, -2]\nDD = [1, 2]\n")
    options = 'game = "duel.toml"\nplay = ["Q", "D"]\nbackend = "exact"'
    Path("s.toml").write_text(
        f'command = "game"\nseeds = {seeds}\n{top}\n[options]\n{options}\n[grid]\ngamma = [0.5]'
    )


def first_release_journal():
    shutil.copytree(Path(__file__).with_name("saved") / "game-sweep-1", "run")
    return [json.loads(line) for line in JOURNAL.read_text().splitlines()[1:]]


def test_the_first_releases_rows_are_kept_whole_and_marked(cli):
    saved = first_release_journal()
    game_sweep(2)
    opened = cli(SWEEP, "--json").json
    assert opened["read"] == ["s.toml: game, 1 point, 2 seeds, 1 input file"]
    assert (opened["ran"], "release" in opened["rows"][0]) == (0, False)
    game_sweep(3)
    finished = cli(SWEEP, "--json")
    rows = finished.json["rows"]
    assert (finished.json["ran"], "ran on qagents 0.1.0, not" in finished.err) == (1, True)
    for row, line in zip(rows, saved, strict=False):
        assert row.items() >= {"seed": line["seed"], **line["values"]}.items()
    made_by = [row["release"].split(", ")[0].removeprefix("qagents ") for row in rows]
    assert made_by == ["0.1.0", "0.1.0", releases()["qagents"]]
    assert not [name for name in rows[2] if name.startswith("read")]
    assert "several releases" in cli(SWEEP).out


def test_other_numerical_packages_open_the_rows_but_add_none(cli, monkeypatch):
    game_sweep(1)
    rows = cli(SWEEP, "--json").json["rows"]
    monkeypatch.setattr(journal, "releases", lambda: releases() | {"numpy": "99"})
    assert cli(SWEEP, "--json").json["rows"] == rows
    game_sweep(2)
    finished = cli(SWEEP)
    assert (finished.status, ", not 99. Its rows would not match" in finished.err) == (2, True)


def test_a_damaged_line_costs_only_its_own_task(cli):
    game_sweep(8)
    rows = cli(SWEEP, "--json").json["rows"]
    lines = JOURNAL.read_bytes().splitlines(keepends=True)
    lines[0] = lines[0][9:]
    lines[2] = b"\xff\0" + lines[2][40:]
    lines[3] = b"[]\n"
    lines[4] = lines[4].replace(b'"counts.CD": 3', b'"counts.CD": 4')
    lines[5] = lines[5].replace(b'"values"', b'"valves"')
    JOURNAL.write_bytes(b"".join(lines))
    finished = cli(SWEEP, "--json")
    assert "damaged at line 1, 3, 4, 5, 6." in finished.err
    assert (finished.json["ran"], finished.json["rows"]) == (4, rows)
    again = cli(SWEEP, "--json")
    assert (again.json["ran"], "damaged" in again.err) == (0, False)


def test_a_file_that_code_reads_by_an_absolute_path_is_watched(cli, tmp_path):
    def sweep(seeds, **keywords):
        options = {"env": "corridor:Corridor-v0", "episodes": 2, "backend": "exact", "rule": "epsilon"}
        return qagents.sweep({"command": "learn", "seeds": seeds, "options": options}, out="run", **keywords)

    Path("maps").mkdir()
    Path("maps/1.txt").write_text("SFG")
    Path("corridor.py").write_text(
        f"MAPS, LOG = {str(tmp_path / 'maps')!r}, {str(tmp_path / 'log')!r}{CORRIDOR}"
    )
    first = sweep(2, workers=1)
    assert first.failure is None
    assert [list(outcome.reads) for outcome in first.outcomes] == [[str(tmp_path / "maps/1.txt")]] * 2
    Path("maps/1.txt").write_text("SFFG")
    with pytest.raises(qagents.InputError, match=r"1\.txt has changed"):
        sweep(3)
    Path("maps/1.txt").write_text("SFG")
    assert sweep(2).ran == 0

    changed = first.outcomes[1]._replace(reads={str(tmp_path / "maps/1.txt"): "another digest"})
    outcomes = dict(zip((task.key for task in first.plan.tasks), (first.outcomes[0], changed), strict=True))
    assert "not the same for all tasks" in first.of(first.plan, outcomes, ran=2, seconds=0, read=()).failure


def test_rows_with_no_digests_go_by_the_times_of_files(cli, tmp_path):
    Path("maps").mkdir()
    Path("maps/edges.csv").write_text("0,1")
    Path("maps/inner.toml").write_text('graph = "edges.csv"')
    Path("net.toml").write_text(f"more = {json.dumps(str(tmp_path / 'maps/inner.toml'))}")
    game_sweep(1, 'files = ["net.toml"]')
    assert cli(SWEEP).status == 0
    header, line = map(json.loads, JOURNAL.read_text().splitlines())
    line = {name: value for name, value in line.items() if name not in ("reads", "releases", "crc32")}
    JOURNAL.write_text(f"{json.dumps(header)}\n{json.dumps(line)}\n")
    assert cli(SWEEP, "--json").json["ran"] == 0
    os.utime("maps/edges.csv", (time.time() + 5,) * 2)
    assert "edges.csv has changed" in cli(SWEEP).err


def test_a_sweep_replaces_only_what_it_wrote(cli):
    first_release_journal()
    game_sweep(2)
    for _ in ("a file of the user's", "an output that the user has edited"):
        with Path("run/results.csv").open("a") as file:
            file.write("my notes")
        assert "Rename that file" in cli(SWEEP).err
        assert Path("run/results.csv").replace("run/mine.csv").read_text().endswith("my notes")
        assert cli(SWEEP).status == 0
    Path("run/.outputs.json").unlink()
    Path("run/summary.csv").write_text("my notes")
    assert cli(SWEEP).status == 0
    assert [path.read_text() for path in Path("run").glob("earlier-*/summary.csv")] == ["my notes"]

    game_sweep(2, 'files = ["run/results.csv"]')
    assert "would also write there" in cli(SWEEP).err
    for name in ("tasks.jsonl", ".lock", "report.html"):
        (mine := Path(f"has{name}", name)).parent.mkdir()
        mine.write_text('{"todo": "shop"}\n')
        assert "already holds" in cli("sweep s.toml --out", mine.parent).err
        assert mine.read_text() == '{"todo": "shop"}\n'


def test_a_fault_in_the_report_costs_no_table(cli, monkeypatch):
    game_sweep(1)
    with monkeypatch.context() as patch:
        patch.setattr(Result, "report", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli(SWEEP)
    assert "counts.CD" in Path("run/results.csv").read_text()
    assert cli(SWEEP, "--json").json["ran"] == 0


def test_a_pattern_does_not_take_the_outputs_for_inputs(cli):
    game_sweep(1, 'files = ["*.csv"]')
    Path("data.csv").write_text("1")
    assert [cli("sweep s.toml --out . --workers 1 --json").json["ran"] for _ in range(2)] == [1, 0]


def is_running(pid):
    status = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    return bool(status.stdout.strip()) and "Z" not in status.stdout


def interrupt_a_stuck_sweep(*options):
    """Its worker would need minutes, so a generous wait still shows that it was ended."""
    pids = Path("pids").absolute()
    Path("stuck.py").write_text(f"PIDS = {str(pids)!r}{STUCK}")
    Path("s.toml").write_text('command = "learn"\nseeds = 3\noptions.env = "stuck:Stuck-v0"')
    command = [sys.executable, "-m", "qagents", "sweep", "s.toml", "--out", "run", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sweep:
        while sweep.poll() is None and not pids.exists():
            time.sleep(0.02)
        sweep.send_signal(signal.SIGINT)
        assert "The same command resumes" in sweep.communicate(timeout=15)[1]
    deadline = time.monotonic() + 10
    while any(map(is_running, pids.read_text().split())):
        assert time.monotonic() < deadline


needs_ps = pytest.mark.skipif(os.name != "posix" or not shutil.which("ps"), reason="needs signals and ps")


@needs_ps
def test_ctrl_c_ends_the_workers_and_their_children(cli):
    interrupt_a_stuck_sweep("--workers", "1")


@needs_ps
def test_ctrl_c_ends_the_tasks_on_a_cluster(cli):
    pytest.importorskip("distributed")
    with loopback_cluster(1) as cluster:
        interrupt_a_stuck_sweep("--scheduler", cluster.client.scheduler.address)
