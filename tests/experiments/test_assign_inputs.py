"""What `assign`, `choose` and `sync` say of their files, and the inputs that they refuse."""

import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import qagents
from classical.assignment.simulation import simulate
from classical.assignment.swarm import checked_swarm
from classical.sync import Network

PAIR = [[0.0, 0.0], [1.0, 0.0]]
ASSIGN = "assign --agents A.csv --targets T.csv --method hungarian --variance 0 --runs 1 --dt 1"


def test_assign_matches_columns_by_name_and_says_what_it_read(cli):
    Path("A.csv").write_text("name,east,north\nAda,0,9\nBo,9,0\n")
    Path("T.csv").write_text("north,east\n1,9\n9,1\n")
    lines = ["A.csv: 2 agents from the columns east, north; ignored: name"]
    lines += ["T.csv: 2 targets from the columns east, north"]
    answer = cli(f"{ASSIGN} --json").json
    assert (answer["assignment"], answer["read"]) == ([1, 0], lines)
    assert lines[0] in cli(ASSIGN).out


def test_degrees_are_steered_in_metres_but_not_step_by_step(cli):
    Path("A.csv").write_text("lat,lon\n-16,179.9\n-16,179\n")
    Path("T.csv").write_text("lon,lat\n179.2,-16\n-179.9,-16\n")
    answer = cli(f"{ASSIGN} --json").json
    assert answer["assignment"] == [1, 0]
    assert "projected to metres" in answer["read"][0]
    with pytest.raises(qagents.InputError, match="no plane"):
        qagents.Coordinator("A.csv", "T.csv")


def test_choose_and_sync_say_what_they_read(cli):
    Path("P.csv").write_text("agent,A,B\nAda,0.5,0.5\nBo,1,0\n")
    assert cli("choose P.csv --backend exact --json").json["read"] == [
        "P.csv: 2 agents × 2 targets from the columns A, B; ignored: agent"
    ]
    nx.write_gml(nx.karate_club_graph(), "club.gml")
    Path("club.toml").write_text('A = [[0.5]]\nB = [1]\ngraph = "club.gml"\npinning = { 0 = 1 }')
    assert cli("sync club.toml --method least-squares --iterations 2 --seed 0 --json").json["read"] == [
        "club.toml: 34 agents, 156 edges, 1 pinned",
        "club.gml: 34 agents, 156 edges, two-way, from GML",
    ]


@pytest.mark.parametrize("variance", [0, 0.1])
def test_close_targets_are_distinct_unless_agents_share_one(variance):
    rng = np.random.default_rng(0)
    agents, targets = 10 * rng.random((300, 2)), rng.random((300, 2)) / 10
    targets[0] = (2, 2)
    swarm = checked_swarm(agents, targets, variance=variance)

    class Fixed:
        def __init__(self, choices):
            self.choices = choices

        def aims(self, positions, remaining, dt):
            return np.broadcast_to(targets[self.choices], positions.shape)

    assert simulate(swarm, lambda _: Fixed(np.arange(300)), 1, seed=0).distinct.all()
    assert not simulate(swarm, lambda _: Fixed(np.arange(300).clip(1)), 1, seed=0).distinct.any()


@pytest.mark.parametrize(
    ("agents", "form", "shots", "backend"),
    [
        (200, None, 4096, "aer"),
        (200, None, 4096, "fake_kingston"),
        (200, None, 100_000, "exact"),
        (8, None, 10**8, "exact"),
        (7, "swap", 10**6, "aer"),
        (7, "rank", 10**8, "aer"),
        (3, "swap", 10**8, "fake_kingston"),
    ],
)
def test_a_slow_choice_is_refused_and_the_advice_is_accepted(monkeypatch, agents, form, shots, backend):
    monkeypatch.setattr("qagents.target_choice.command._tally", lambda batches: 1 / 0)
    options = {"probabilities": np.full((agents, agents), 0.3), "circuit": form, "backend": backend}
    with pytest.raises(qagents.InputError, match="over 20 seconds") as error:
        qagents.choose(**options, shots=shots)
    with pytest.raises(ZeroDivisionError):  # It got as far as the work.
        qagents.choose(**options, shots=int(re.search(r"--shots (\d+)", str(error.value))[1]))


def test_pairs_that_are_measured_in_groups_keep_their_places(monkeypatch):
    monkeypatch.setattr("qcircuits.assignment.choice.BATCH_SHOTS", 50)
    assert qagents.choose(np.eye(5)[[3, 0, 4, 1, 2]], circuit="chained", shots=25).counts["3,0,4,1,2"] == 25


@pytest.mark.parametrize("wrong", [object(), 1j, [[1], [2, 3]], np.array(1j), sparse.eye_array(2) * 1j])
@pytest.mark.parametrize(
    ("call", "good", "others"),
    [
        (qagents.choose, {"probabilities": np.eye(2)}, "circuit shots backend seed"),
        (qagents.assign, {"agents": PAIR, "targets": PAIR, "backend": "exact"}, "case method runs dt beta"),
        (qagents.Coordinator, {"agents": PAIR, "targets": PAIR}, "method variance horizon gain shots seed"),
        (qagents.sync, {"network": "ring"}, "method agents leader noise iterations steps simulator seed"),
        (Network, {"A": 1, "B": 1, "graph": nx.path_graph(2), "pinning": [1, 0]}, "Q R R_neighbours names"),
    ],
)
def test_wrong_types_are_input_errors(call, good, others, wrong):
    for name in [*good, *others.split()]:
        with pytest.raises(qagents.InputError):
            call(**good | {name: wrong})
