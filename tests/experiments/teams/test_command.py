"""The command `team`."""

from pathlib import Path

import numpy as np
import pytest

import qagents


def test_counts_on_aer_follow_the_prior_and_the_closed_form(fits):
    chsh = qagents.team("chsh-mod-3", dimension=1, shots=1, backend="exact").game
    prior = np.array([[2, 1, 1], [1, 1, 0], [1, 1, 1]]) / 9
    result = qagents.team(qagents.TeamGame(prior, 5 * chsh.reward - 2), dimension=3, shots=20_000, seed=0)
    assert result.counts.sum() == result.shots_used == 20_000
    assert fits(result.counts, prior[..., None, None] * result.exact)
    assert not fits(result.counts, prior[..., None, None] * result.exact[::-1])
    assert abs(result.measured - result.quantum) < 2 * result.measured_margin
    assert result.state.shape == (9,)
    assert result.measurements[1][2][0].shape == (3, 3)


def test_noise_drops_no_round_and_mitigation_leaves_the_evidence_raw(cli):
    words = "team chsh --dimension 3 --shots 200000 --seed 0 --noise-model readout=0.15 --mitigate --json"
    run = cli(words).json
    assert np.sum(run["counts"]) == 200_000
    assert run["measured"] < 0.75
    assert run["p_value"] > 0.5
    assert run["mitigated_value"] == pytest.approx(run["quantum"], abs=0.03)
    assert np.array(run["mitigated"]) == pytest.approx(np.array(run["exact"]), abs=0.05)


def test_a_users_graph_is_solved_saved_and_exported(cli):
    Path("roads.csv").write_text("from,to\n$a,<b>\n<b>,c\nc,$a\n")
    run = cli("team rendezvous --graph roads.csv --shots 30000 --seed 0 --out run --qasm c.qasm --json").json
    assert run["read"] == ["roads.csv: 3 vertices, 3 two-way edges"]
    assert [run["classical"], run["quantum"], run["upper_bound"]] == pytest.approx([5 / 9, 7 / 12, 7 / 12])
    assert run["noise_tolerance"] == pytest.approx(1 / 9)
    assert run["p_value"] < 1e-3
    assert qagents.load_run("run").arrays["measurements_0"].shape == (3, 2, 2, 2)
    assert "OPENQASM 3" in Path("c.qasm").read_text()


def test_agents_learn_on_aer_with_one_circuit():
    result = qagents.team("chsh", learn=True, rounds=8000, shots=2000, seed=0)
    assert result.learned > 0.84 > 0.75 >= result.learned_classical
    assert [each.shots for each in result.executed] == [result.shots_used] == [10_000]


@pytest.mark.usefixtures("quick")
def test_hardware_takes_one_job_and_refuses_to_learn(ibm, cli):
    refused = cli("team chsh --learn --backend ibm --yes")
    assert (refused.status, ibm.jobs) == (2, [])
    assert "queue" in refused.err
    run = cli("team apart --shots 3000 --backend ibm --yes --seed 0 --json").json
    assert (len(ibm.jobs), np.sum(run["counts"])) == (1, 3000)
    assert run["measured"] > 0.85


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("chhs", "Did you mean 'chsh'"),
        ("chsh --dimension 5", "--dimension must be"),
        ("chsh --rounds 5000", "--rounds applies only with --learn"),
        ("chsh --graph cube", "--graph does not apply"),
        ("apart --targets 9 --reach 3", "limit"),
        ("missing.toml", "missing.toml"),
    ],
)
def test_bad_input_names_its_cause(cli, words, cause):
    finished = cli(f"team {words}")
    assert finished.status == 2
    assert cause in finished.err
