"""Real worker processes, whose tasks raise or crash."""

import json
from pathlib import Path

from sweep_files import REAL_REPORT, rows, write

from qagents.runs import Result

TROUBLE = """
import os, gymnasium

def make(how):
    print("chatter")
    if how == "crash":
        os._exit(7)
    names = ("QISKIT_IBM_TOKEN", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
    raise RuntimeError("=<b>" + repr([os.environ.get(name) for name in names]))

gymnasium.register("Trouble-v0", make)
"""


def test_a_task_that_raises_or_kills_its_worker_loses_no_other(cli, monkeypatch):
    monkeypatch.setenv("QISKIT_IBM_TOKEN", "a made-up token")
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    write("trouble.py", TROUBLE)
    write(
        "s.toml",
        'command = "learn"\noptions.env = "trouble:Trouble-v0"\ngrid.env-arg.how = ["crash", "=raise"]',
    )
    finished = cli("sweep s.toml --out run --workers 1 --json")
    assert finished.status == 1
    crashed, raised = json.loads(finished.out)["rows"]
    assert "with status 7" in crashed["error"]
    assert "[None, '1', '1']" in raised["error"]
    assert rows("run/results.csv")[1]["env-arg.how"] == "'=raise"
    assert "<b>" not in Path("run/report.html").read_text(encoding="utf-8")
