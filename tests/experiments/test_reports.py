"""Every command's report explains itself."""

from pathlib import Path

import pytest

import qagents
from qagents.commands.registry import COMMANDS, find_command
from qagents.runs import Captioned, Code, Table, Terms

EXACT = {"backend": "exact", "seed": 0}
DILEMMA = "prisoners-dilemma"


def race():
    predator = qagents.learn("pursuit", episodes=1, max_steps=5, **EXACT)
    return qagents.race(predator, predator, races=5, max_steps=5)


def grade():
    qagents.course.init("class/a", student="s1")
    return qagents.course.grade("class", lessons=[1])


RUNS = [
    ("demo", lambda: qagents.demo(**EXACT)),  # Its sections are those of learn, team, game, assign and sync.
    ("amplify", lambda: qagents.amplify(4, 1, probability=0.9, shots=1, **EXACT)),
    ("learn", lambda: qagents.learn("maze", episodes=1, **EXACT)),
    ("race", race),
    ("game", lambda: qagents.game(DILEMMA, gamma=1, play=["Q", "C:0.5+D:0.5"], shots=1, **EXACT)),
    ("game", lambda: qagents.game(DILEMMA, gamma=1.5, equilibria=True, strategies="su2", starts=5, **EXACT)),
    ("game", lambda: qagents.game("chicken", gamma=0, equilibria=True, mixed="C,D,Q", **EXACT)),
    ("game", lambda: qagents.game(DILEMMA, gamma=1, landscape=True, play=["Q"], points=2, **EXACT)),
    ("game", lambda: qagents.game(DILEMMA, sweep=True, play=["C", "C"], points=2, **EXACT)),
    ("game", lambda: qagents.game("decision", gamma=1, **EXACT)),
    ("game", lambda: qagents.game("rendezvous", shots=1, **EXACT)),
    ("team", lambda: qagents.team("apart", shots=100, starts=3, **EXACT)),
    ("choose", lambda: qagents.choose([[0.5] * 9] * 9, shots=3, **EXACT)),
    ("assign", lambda: qagents.assign([[0, 0]], [[1, 1]], method="hungarian", runs=1, variance=0)),
    ("sync", lambda: qagents.sync("six", seed=0)),
    ("reproduce", lambda: qagents.reproduce("figure-2.2", quick=True, **EXACT)),
    ("bench", lambda: qagents.bench("course", quick=True)),
    ("sweep", lambda: qagents.sweep({"command": "sync"}, dry_run=True)),
    ("course grade", grade),
    ("jobs list", lambda: qagents.list_jobs(Path())),
]
# Training a controller takes long, and its own tests write its report. Cancelling returns what listing does.
ELSEWHERE = {"control", "jobs cancel"}


def test_no_command_is_left_out():
    with_reports = {name for name in COMMANDS if find_command(name).returns_result}
    assert with_reports == {name for name, _ in RUNS} | ELSEWHERE


@pytest.mark.filterwarnings("ignore:Animation was deleted")
@pytest.mark.parametrize(("name", "run"), RUNS, ids=[name for name, _ in RUNS])
def test_a_report_has_an_introduction_terms_captions_and_a_repeat(cli, name, run):
    result = run()
    assert len(result.introduction()) >= 2
    assert "?" in result.introduction()[0]
    assert result.terms()
    for item in (item for section in result.sections() for item in section.items):
        assert isinstance(item, str | Table | Code | Terms | Captioned)
        assert not isinstance(item, Captioned) or len(item.caption) > 20
    assert result.repeat().python.startswith("qagents.")
    assert "<img" in result._repr_html_()
