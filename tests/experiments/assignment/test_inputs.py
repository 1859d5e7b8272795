"""What `assign`, `choose` and `sync` say of their files, and the inputs that they refuse."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import qagents
from classical.sync import Network

PAIR = [[0.0, 0.0], [1.0, 0.0]]
ASSIGN = "assign --agents A.csv --targets T.csv --method hungarian --variance 0 --runs 1 --dt 1"


def test_assign_matches_columns_by_name_and_says_what_it_read(cli):
    Path("A.csv").write_text("name,east,north\nAda,0,9\nBo,9,0\n")
    Path("T.csv").write_text("north,east\n1,9\n9,1\n")
    lines = ["A.csv: 2 agents from the columns east, north; ignored: name (kept as labels)"]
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


@pytest.mark.parametrize("wrong", [object(), 1j, [[1], [2, 3]], np.array(1j), sparse.eye_array(2) * 1j])
@pytest.mark.parametrize(
    ("call", "good", "others"),
    [
        (qagents.choose, {"probabilities": np.eye(2)}, "circuit shots backend seed"),
        (
            qagents.assign,
            {"agents": PAIR, "targets": PAIR, "backend": "exact"},
            "case method runs dt beta max_speed",
        ),
        (qagents.Coordinator, {"agents": PAIR, "targets": PAIR}, "method variance horizon gain shots seed"),
        (qagents.sync, {"network": "ring"}, "method agents leader noise iterations steps simulator seed"),
        (Network, {"A": 1, "B": 1, "graph": nx.path_graph(2), "pinning": [1, 0]}, "Q R R_neighbours names"),
    ],
)
def test_wrong_types_are_input_errors(call, good, others, wrong):
    for name in [*good, *others.split()]:
        with pytest.raises(qagents.InputError):
            call(**good | {name: wrong})
