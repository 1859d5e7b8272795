"""`choose`, as users call it."""

import re
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3

import qagents

MATRIX = "0.5,0.2,0.3\n0.3,0.6,0.1\n0.2,0.2,0.6\n"
BY_HAND = {"0,1,2": 0.30, "0,2,1": 0.20, "1,0,2": 0.03, "1,2,0": 0.07, "2,0,1": 0.12, "2,1,0": 0.28}


@pytest.mark.parametrize("backend", ["aer", "exact"])
@pytest.mark.parametrize("form", ["swap", "rank", "chained"])
def test_choose_counts_follow_the_closed_form(cli, fits, form, backend):
    Path("P.csv").write_text(MATRIX)
    answer = cli(f"choose P.csv --circuit {form} --backend {backend} --seed 0 --json").json
    assert answer["exact"] == pytest.approx(BY_HAND)
    assert fits([answer["counts"][key] for key in BY_HAND], [*BY_HAND.values()])
    assert (answer["invalid"], answer["entangled"]) == (0, form != "chained")
    assert answer["two_qubit_gates"] == {"swap": 20, "rank": 4, "chained": 4}[form]


def test_choose_says_when_many_agents_use_chained_pairs():
    result = qagents.choose(np.full((12, 12), 0.3), shots=50, seed=0)
    assert "not one entangled state" in str(result).replace("\n", " ")
    assert sum(result.counts.values()) == 50
    assert all(sorted(map(int, key.split(","))) == list(range(12)) for key in result.counts)


def test_choose_counts_invalid_shots_under_noise():
    weights = np.random.default_rng(0).uniform(0.2, 1, (4, 4))
    for form in (None, "chained"):
        result = qagents.choose(
            weights / weights.sum(axis=0), circuit=form, shots=8000, backend="fake_kingston", seed=0
        )
        assert result.form == (form or "rank")
        assert result.invalid == 8000 - sum(result.counts.values()) > 0
        assert result.fidelity >= 0.97 > result.random_fidelity


def test_choose_saves_a_report_and_its_circuit(cli):
    Path("P.csv").write_text(MATRIX)
    assert cli("choose P.csv --out run --qasm choice.qasm").status == 0
    assert "one entangled state" in Path("run/report.html").read_text(encoding="utf-8")
    assert Path("choice.qasm").read_text() == qasm3.dumps(qagents.choose("P.csv").circuit)


@pytest.mark.parametrize(
    ("agents", "form", "remedy"), [(4, "swap", r"shots=\d{3} "), (6, "rank", r"shots=\d{2} ")]
)
def test_a_noisy_simulation_of_many_minutes_is_refused(monkeypatch, agents, form, remedy):
    monkeypatch.setattr("qcircuits.running.device_model.sample", None)
    with pytest.raises(qagents.InputError, match=f"over 20 seconds.*{remedy}"):
        qagents.choose(np.full((agents, agents), 0.4), circuit=form, backend="fake_kingston")


def test_the_drawing_of_many_chained_pairs_is_cut_and_its_qasm_is_whole(cli):
    np.savetxt("P.csv", np.full((12, 12), 0.3), delimiter=",")
    assert cli("choose P.csv --backend exact --shots 5 --draw pairs.txt --qasm pairs.qasm").status == 0
    drawing = Path("pairs.txt").read_text(encoding="utf-8")
    assert drawing.startswith("The first 75 of 605 operations")
    assert drawing.count("Rx") == 25
    assert Path("pairs.qasm").read_text().count("rx(") == 121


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
        qagents.choose(**options, shots=int(re.search(r"shots=(\d+)", str(error.value))[1]))


def test_pairs_that_are_measured_in_groups_keep_their_places(monkeypatch):
    monkeypatch.setattr("qcircuits.assignment.choice.BATCH_SHOTS", 50)
    assert qagents.choose(np.eye(5)[[3, 0, 4, 1, 2]], circuit="chained", shots=25).counts["3,0,4,1,2"] == 25
