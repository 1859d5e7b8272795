"""The command and the Python call that repeat a run."""

import html
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit_aer import AerSimulator

import qagents
from qagents.commands import kinds
from qagents.commands.calls import Call
from qagents.commands.repeating import repeat_of

AWKWARD = "-it's $(a) `b` <i>;.csv"
DILEMMA = "prisoners-dilemma"
CALLS = [
    lambda: qagents.amplify(4, np.array([1, 2]), phi1=-1.5, phi2="pi/2", weights=(1, 2, 3, 4), shots=50),
    lambda: qagents.amplify(4, 1, probability=0.9, noise_model={"readout": 0.1}, mitigate=True, shots=50),
    lambda: qagents.choose(Path(AWKWARD), backend="exact"),
    lambda: qagents.assign(case="I", method=["hungarian", "approach1"], runs=2, dt=0.5, backend="exact"),
    lambda: qagents.learn("maze", env_args={"slip": 0.2}, episodes=2, mask=False, backend="exact"),
    lambda: qagents.game(DILEMMA, gamma=0.7, play=["Q", (-0.9, 0.4)], channel={"damping": 0.1}, shots=50),
    lambda: qagents.games.enumerate_equilibria("chicken", gamma=0, mixed="C,D", backend="exact"),
    lambda: qagents.games.payoff_landscape(DILEMMA, gamma=1, points=3, backend="exact"),
    lambda: qagents.games.decide(sweep=True, points=3, backend="exact"),
    lambda: qagents.games.play_coordination("rendezvous", backend="exact"),
    lambda: qagents.reproduce(["figure-2.2"], quick=True, backend="exact"),
]


def timeless(data):
    if isinstance(data, dict):
        return {key: timeless(value) for key, value in data.items() if "seconds" not in key}
    return data


@pytest.mark.parametrize("call", CALLS)
def test_both_repeats_give_the_same_result_even_from_a_drawn_seed(cli, call):
    Path(AWKWARD).write_text("0.3,0.7\n0.5,0.5\n")
    result = call()
    command, python, remarks = result.repeat()
    expected = timeless(result.to_json())
    _, name, *words = shlex.split(command)
    assert timeless(cli(name, "--json", *words).json) == expected
    assert timeless(eval(python).to_json()) == expected
    assert not remarks


@given(st.text(), st.text())
def test_any_text_stays_one_word_and_one_literal(name, value):
    command, python, _ = repeat_of(Call("learn", {"env": name, "env_args": {"a": value}}), {})
    words = shlex.split(command)[2:]
    assert name in words
    assert kinds.keywords([word for word in words if word.startswith("a=") and word != name]) == {"a": value}
    echo = eval(python.replace("qagents.learn", "(lambda env, env_args: (env, env_args))", 1))
    assert echo == (name, {"a": value})


def test_a_python_object_is_named_as_one():
    result = qagents.amplify(4, 1, probability=0.9, backend=AerSimulator(), shots=10, seed=1)
    command, python, remarks = result.repeat()
    assert command is None
    assert "backend=BACKEND" in python
    assert "given in Python as backend" in remarks[0]
    assert "your own AerSimulator object" in remarks[1]


def test_a_small_array_is_written_as_it_was_and_a_large_one_is_not():
    chances = np.full((2, 2), 0.5)
    result = qagents.choose(chances, backend="exact", seed=1)
    chances[:] = 0
    assert result.repeat().python.startswith("qagents.choose([[0.5, 0.5], [0.5, 0.5]],")
    assert "PROBABILITIES" in qagents.choose(np.eye(20), backend="exact", shots=1).repeat().python


def test_a_repeat_on_hardware_asks_again(ibm, cli):
    cli("game rendezvous --shots 64 --backend ibm --yes --twirling --seed 1 --out run")
    page = html.unescape(Path("run/report.html").read_text(encoding="utf-8"))
    assert "--shots 64 --backend ibm --twirling --seed 1" in re.sub("</?span>", "", page)
    assert "backend=qagents.IBM('ibm', twirling=True)" in page
    assert "--yes" not in page
    assert "yes=" not in page


def test_a_sweep_repeats_without_its_consent(cli):
    Path("s.toml").write_text('command = "game"\n[options]\ngame = "rendezvous"\nbackend = "exact"\n')
    command, python, _ = qagents.sweep("s.toml", workers=1, yes=True).repeat()
    assert command == "qagents sweep s.toml --out DIR --workers 1 --seed 0"
    assert python == "qagents.sweep('s.toml', workers=1, seed=0)"


def test_a_courses_key_is_never_shown(cli):
    qagents.course.init("class/a", student="s1", key="hush-hush")
    repeat = qagents.course.grade("class", key="hush-hush").repeat()
    assert repeat.command.startswith("qagents course grade class --key KEY")
    assert "hush" not in json.dumps(repeat)
