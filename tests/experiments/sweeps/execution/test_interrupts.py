"""Ctrl-C ends tasks that are stuck, here and on a cluster."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from qagents.benchmarks.suites._cluster import loopback_cluster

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
needs_ps = pytest.mark.skipif(os.name != "posix" or not shutil.which("ps"), reason="needs signals and ps")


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


@needs_ps
def test_ctrl_c_ends_the_workers_and_their_children(cli):
    interrupt_a_stuck_sweep("--workers", "1")


@needs_ps
def test_ctrl_c_ends_the_tasks_on_a_cluster(cli):
    pytest.importorskip("distributed")
    with loopback_cluster(1) as cluster:
        interrupt_a_stuck_sweep("--scheduler", cluster.client.scheduler.address)
