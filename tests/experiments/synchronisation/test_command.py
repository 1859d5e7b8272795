import json

import numpy as np
import pytest
from scipy import sparse
from sync_networks import cars, lyapunov_cost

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
    assert data["cost"] < data["textbook_cost"] < data["cost_doing_nothing"]
    assert "Costs estimated" in repr(result)
    assert len(result.plot().axes) == 4


def test_the_plots_last_until_the_worst_agent_has_settled():
    network = cars(10)
    result = qagents.sync(network, seed=1)
    assert result.cost == pytest.approx(lyapunov_cost(network, result.gain))
    assert result.textbook_cost == pytest.approx(lyapunov_cost(network, result.policy.textbook_gain))
    run = result.policy.simulate(2000)
    sizes = np.array([run.largest_error, np.abs(run.states - run.leader[:, None]).max(axis=(1, 2))]).T
    assert result.settling_time == np.flatnonzero((sizes > 0.02 * sizes[0]).any(axis=1))[-1] + 1
    assert result.peak_error == pytest.approx(run.largest_error.max())
    worst = (run.errors**2).sum(axis=(0, 2)).argmax()
    (line,) = (line for line in result.plot().axes[2].lines if line.get_label() == f"worst: agent {worst}")
    assert line.get_xdata()[-1] >= result.settling_time > 60
    np.testing.assert_allclose(line.get_ydata(), run.errors[result.trajectory.steps, worst, 0], atol=1e-9)


def test_a_continuous_file_settles_in_its_own_time_and_an_unfinished_learner_is_named(cli, tmp_path):
    found = []
    for step in (0.01, 0.0001):
        text = f"A = [[0, 1], [0, 0]]\nB = [0, 1]\ngraph = [[0]]\npinning = [1]\nsample_time = {step}\n"
        (tmp_path / "cart.toml").write_text(text)
        found.append(cli("sync cart.toml --iterations 5 --seed 0 --json").json)
    assert found[0]["settling_time"] == pytest.approx(found[1]["settling_time"], rel=0.06)
    assert (found[1]["certified"], found[1]["converged"], found[1]["model"]) == (True, False, "given")
    assert "did NOT converge" in cli("sync cart.toml --iterations 5 --seed 0").out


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
