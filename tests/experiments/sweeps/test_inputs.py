"""The files that tasks read: which travel, and which are watched in place."""

import json
import os
import time
from pathlib import Path

import pytest
from sweep_files import (
    JOURNAL,
    SWEEP,
    game_sweep,
    write,
)

import qagents
from qagents.sweeps.inputs import unpack
from qagents.sweeps.plan import read_plan

CORRIDOR = """
import gymnasium
from pathlib import Path

def make():
    with open(LOG, "a") as log:
        print(len(Path(LOG).read_text()), file=log)
    return gymnasium.make("FrozenLake-v1", desc=[(Path(MAPS) / f"{1}.txt").read_text()], is_slippery=False)

gymnasium.register("Corridor-v0", make)
"""


def test_every_file_that_a_task_reads_travels_with_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("study/nets/net.toml", 'graph = "../../edges.csv"')
    write(
        "study/code/problem.py",
        "import math, helper\nfrom kit.parts import x\nopen('table.txt'), open('.env')",
    )
    travelling = [
        "edges.csv",
        "study/code/helper.py",
        "study/code/kit/__init__.py",
        "study/code/kit/parts.py",
    ]
    travelling += [
        "study/code/table.txt",
        "study/envs.py",
        "study/map.txt",
        "study/old/agent.json",
        "study/d/1.bin",
    ]
    for name in [
        *travelling,
        "study/code/.env",
        "study/d/.env",
        "study/secret.txt",
        "study/old/report.html",
        "study/maze/run.json",
    ]:
        write(name, "")

    def sent(command, top="", **options):
        lines = "\n".join(f"{name} = {json.dumps(value)}" for name, value in options.items())
        plan = read_plan(write("study/s.toml", f'command = "{command}"\n{top}\n[options]\n{lines}'))
        return plan, set(plan.inputs.contents)

    plan, names = sent("sync", network=str(tmp_path / "study/nets/net.toml"))
    assert names == {"nets/net.toml", "../edges.csv"}
    assert plan.tasks[0].options["network"] == "nets/net.toml"
    folder = unpack(plan.inputs.contents, tmp_path / "worker")
    assert (folder / "nets/../../edges.csv").resolve().is_relative_to(tmp_path / "worker")
    assert (folder / "nets/../../edges.csv").is_file()
    code = {"problem.py", "helper.py", "kit/__init__.py", "kit/parts.py", "table.txt"}
    assert sent("control", problem="code/problem.py:p")[1] == {f"code/{name}" for name in code}
    assert sent("learn", env="envs:My-v0", env_arg=["map=map.txt"])[1] == {"envs.py", "map.txt"}
    assert sent("learn", 'files = ["d"]', env="maze", load="old")[1] == {"old/agent.json", "d/1.bin"}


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


def test_a_pattern_does_not_take_the_outputs_for_inputs(cli):
    game_sweep(1, 'files = ["*.csv"]')
    Path("data.csv").write_text("1")
    assert [cli("sweep s.toml --out . --workers 1 --json").json["ran"] for _ in range(2)] == [1, 0]
