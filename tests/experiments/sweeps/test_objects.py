"""Backends, noise models, rules and circuits as a sweep's values."""

import runpy
import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

import pytest
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from sweep_files import write

import qagents
from classical.errors import InputError
from qagents.sweeps.plan import read_plan
from qcircuits.running.noise import standard_noise

pytestmark = pytest.mark.usefixtures("cli")
AMPLIFY = {"actions": 4, "marked": [2], "probability": 1.0}
KEYS = """
from dataclasses import dataclass, field
import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import MCXGate
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from qagents.sweeps.objects import Objects
from qcircuits.running.noise import standard_noise

SCALE = {scale}

@dataclass
class Rule:
    names: set = field(default_factory=lambda: set("abcdef"))
    table = np.eye(2)

    def mark(self, state, valid):
        return valid, SCALE

inner, circuit = QuantumCircuit(4), QuantumCircuit(4)
inner.append(MCXGate(3, ctrl_state={scale}), range(4))
circuit.append(inner.to_gate(), range(4))
device = FakeManilaV2()
device.target["x"][0,].error *= SCALE
noise = standard_noise(0.1 + 1e-9 * SCALE, 0.1)
values = [Rule(), circuit, device, AerSimulator.from_backend(device), noise, AerSimulator(noise_model=noise)]
print(*Objects().referenced(values), sep="\\n")
"""


class Fixed:
    def __init__(self, action):
        self.action = action

    def mark(self, state, valid):
        return [self.action], 1.0

    def update(self, state, action, reward, next_state, terminated):
        pass


def test_tasks_run_on_the_backend_objects_themselves():
    backends = [AerSimulator(noise_model=standard_noise(0, rate)) for rate in (0.2, 0.201)] + [FakeManilaV2()]
    sweep = {"command": "amplify", "seeds": [5], "options": AMPLIFY, "grid": {"backend": backends}}
    result = qagents.sweep(sweep, out="run", workers=1)
    alone = [qagents.amplify(**AMPLIFY, backend=backend, seed=5).counts[2] for backend in backends]
    assert [row["counts.2"] for row in result.rows] == alone
    first, second, third = (row["backend"] for row in result.rows)
    assert first != second
    assert first.startswith("aer_simulator with noise(measure 0.2) #")
    assert third == "fake_manila"
    assert qagents.sweep(sweep, out="run").ran == 0
    assert not [file for file in Path("run").rglob("*") if b"qiskit_aer.noise" in file.read_bytes()]
    sweep["grid"] = {"backend": [AerSimulator(noise_model=standard_noise(0, 0.2001)), *backends[1:]]}
    with pytest.raises(InputError, match="holds another sweep"):
        qagents.sweep(sweep, out="run")


def test_a_rule_and_a_noise_model_reach_the_workers():
    """The lake's goal is one step to the right."""
    lake = {"desc": ["SG"], "is_slippery": False}
    options = {"env": "FrozenLake-v1", "env-arg": lake, "episodes": 40, "max_steps": 1}
    write("mine.py", "class Right:\n    def mark(s, *_): return [2], 1\n    def update(s, *_): pass\n")
    cases = [{"rule": Fixed(0)}, {"rule": Fixed(2)}, {"rule": "mine.py:Right"}]
    cases.append({"rule": Fixed(2), "noise_model": standard_noise(0, 0.3)})
    result = qagents.sweep({"command": "learn", "options": options, "cases": cases}, workers=1)
    *clean, noisy = (row.get("returns.mean") for row in result.rows)
    assert clean == [0, 1, 1], result.failure
    assert 0.2 < noisy < 0.9
    assert result.rows[1]["rule"] == "Fixed(action=2)"


def test_a_reference_depends_on_content_and_not_on_the_process(capsys):
    def references(scale):
        runpy.run_path(write("here.py", KEYS.format(scale=scale)), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    first, changed = references(1), references(2)
    script = write("elsewhere.py", KEYS.format(scale=1))
    again = subprocess.check_output([sys.executable, script], text=True).splitlines()
    assert len(first) == len(changed) == 6
    assert first == again
    assert not set(first) & set(changed)


def test_an_oracle_travels_as_a_file_or_as_a_circuit():
    write("o.qasm", "")
    grid = {"oracle": ["o.qasm", QuantumCircuit(3)]}
    plan = read_plan({"command": "amplify", "options": {"actions": 4}, "grid": grid})
    assert list(plan.inputs.contents) == ["o.qasm"]
    assert plan.command.objects.resolved(plan.tasks[1].options) == {"actions": 4, "oracle": QuantumCircuit(3)}
    assert plan.points[1] == {"oracle": "circuit"}


def test_paths_and_fractions_are_still_text():
    write("g.toml", "")
    plan = read_plan({"command": "game", "options": {"game": Path("g.toml"), "gamma": Fraction(1, 2)}})
    assert plan.tasks[0].options == {"game": "g.toml", "gamma": "1/2"}


def test_what_cannot_travel_is_refused_at_once():
    with pytest.raises(InputError, match=r"Fixed\(\) cannot be sent"):
        read_plan({"command": "learn", "options": {"env": "maze", "rule": Fixed(threading.Lock())}})
    with pytest.raises(InputError, match="may cost money"):
        read_plan({"command": "amplify", "options": AMPLIFY | {"backend": qagents.IBM.__new__(qagents.IBM)}})
