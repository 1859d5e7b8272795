"""Ctrl-C ends the program while compiled code runs that would go on for minutes."""

import signal
import subprocess
import sys

import pytest

PROGRAM = """
import qagents.cli

def main():
    try:
        {work}
    except KeyboardInterrupt:
        print("unwound")
        return 130

{setup}
qagents.cli.main = main
qagents.cli.run()
"""
ENDLESS_KERNEL = """
from classical.compiled import kernel

@kernel
def endless(x):
    print("started")
    while x < 2:
        x = x * 0.5 + 0.25
    return x
"""
LONG_AER_JOB = """
import sys
from qiskit.circuit.library import efficient_su2
from qcircuits import Runner

circuit = efficient_su2(20, reps=2000).assign_parameters([0.3] * 80_040).measure_all(inplace=False)
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("started"))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send to one process")
@pytest.mark.parametrize(
    ("setup", "work", "rest"),
    [(ENDLESS_KERNEL, "endless(0.0)", ""), (LONG_AER_JOB, "Runner().sample(circuit, 1)", "unwound\n")],
    ids=["kernel", "aer"],
)
def test_ctrl_c_stops_compiled_code(tmp_path, setup, work, rest):
    (tmp_path / "program.py").write_text(PROGRAM.format(setup=setup, work=work))
    process = subprocess.Popen(
        [sys.executable, "-u", tmp_path / "program.py"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert process.stdout.readline() == "started\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == rest
        assert process.returncode == 130
    finally:
        process.kill()
