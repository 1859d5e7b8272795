import json

import numpy as np
import pytest
from scipy import sparse

import qagents
from classical.sync import Network, example


def test_the_command_reports_what_the_call_returns(cli):
    printed, result = cli("sync six --seed 0 --json").json, qagents.sync("six", seed=0)
    assert (printed["certified"], printed["stage"], printed["seed"]) == (True, "refined", 0)
    assert printed["cost"] == result.cost == pytest.approx(378.29542, abs=1e-3)
    assert printed["comparison"]["nothing"]["cost"] == pytest.approx(2002.2023)
    np.testing.assert_array_equal(printed["gain"], result.gain.toarray())


def test_a_file_gives_a_report_in_which_names_stay_text(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n<b>$x^$,second\n")
    (tmp_path / "pair.toml").write_text('A = 1.1\nB = 1\ngraph = "edges.csv"\npinning = { "<b>$x^$" = 1 }\n')
    assert cli("sync pair.toml --seed 0 --out run").status == 0
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x^$" in page
    assert "<b>" not in page
    gain = sparse.load_npz(tmp_path / "run/gain.npz").toarray()
    assert np.abs(np.linalg.eigvals(1.1 * np.eye(2) - np.array([[1, 0], [-1, 1]]) @ gain)).max() < 1


def test_an_uncertified_run_exits_1_and_is_still_saved(cli, tmp_path):
    finished = cli("sync six --method printed-actor-critic --seed 0 --json --out run")
    assert finished.status == 1
    assert "not certified" in finished.err
    assert json.loads(finished.out)["certified"] is False
    assert "NOT certified" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert [path.name for path in tmp_path.glob("run/*gain.npz")] == ["uncertified-gain.npz"]


def test_a_large_network_has_a_certificate_and_plots_but_no_references():
    result = qagents.sync("random", agents=1500, seed=0)
    data = result.to_json()
    assert (data["certified"], data["certificate"]["method"], data["comparison"]) == (True, "rollout", None)
    assert result.trajectory.largest_error[-1] < 1e-2 * result.trajectory.largest_error[0]
    assert data["run_cost"] < data["run_cost_doing_nothing"] / 2
    assert len(result.plot().axes) == 4


def test_the_plot_shows_the_trajectory():
    result = qagents.sync(example("six"), steps=20, seed=0)
    _, _, errors, states = result.plot().axes
    np.testing.assert_array_equal(errors.lines[2].get_ydata(), result.trajectory.errors[:, 2, 0])
    np.testing.assert_array_equal(states.lines[-1].get_ydata(), result.trajectory.leader[:, 0])


def test_a_network_that_costs_nothing_is_still_reported():
    result = qagents.sync(Network(A=0.5, B=1, graph=[[0]], pinning=[1], Q=0), seed=0)
    assert (result.certified, result.cost) == (True, 0)
    assert "Doing nothing" in repr(result)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sync sx", "one of the networks six"),
        ("sync absent.toml", "does not exist"),
        ("sync edges.csv", "only a graph"),
        ("sync six --agents 7", "has 6 agents"),
        ("sync own.toml --leader rotating", "built-in networks only"),
        ("sync ring --leader rotate", "Did you mean 'rotating'"),
        ("sync six --steps 0", "steps must be"),
    ],
)
def test_bad_input_exits_2(cli, words, message):
    finished = cli(words)
    assert finished.status == 2
    assert message in finished.err
