import json

import numpy as np
import pytest
from numpy import pi
from qiskit_aer import AerSimulator

import qagents
from qcircuits import Runner

DILEMMA = "game prisoners-dilemma"
ASYMMETRIC = "name = '<b>$Deal$</b>'\n[payoffs]\nCC = [4, 1]\nCD = [0, 7]\nDC = [6, -2]\nDD = [1, 2]\n"


@pytest.fixture
def jobs(monkeypatch):
    """The requests of each call of the runner."""
    calls, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda self, requests: calls.append(requests) or run(self, requests))
    return calls


@pytest.mark.parametrize("backend", ["aer", "exact"])
def test_the_reference_profile_on_the_command_line(cli, fits, backend):
    words = f"{DILEMMA} --gamma 0.7 --play 0.9,0.4 --play 2.1,1.2 --seed 1 --json --backend {backend}"
    result = cli(words).json
    assert result["exact"] == pytest.approx(
        {"CC": 0.117499, "CD": 0.401585, "DC": 0.037615, "DD": 0.443302}, abs=1e-6
    )
    assert result["payoffs"] == pytest.approx([0.983871, 2.803722], abs=1e-6)
    counts = result["counts"]
    assert fits(list(counts.values()), list(result["exact"].values()))
    assert result["sampled_payoffs"][0] == pytest.approx(
        (3 * counts["CC"] + 5 * counts["DC"] + counts["DD"]) / 4096
    )
    assert cli(words).json == result


def test_a_users_asymmetric_game_and_its_report(cli, tmp_path):
    (tmp_path / "deal.toml").write_text(ASYMMETRIC)
    result = cli("game deal.toml --gamma 1 --play C --play D --json --out run --qasm game.qasm").json
    assert (result["payoffs"], result["counts"]["CD"]) == ([0, 7], 4096)
    assert "<b>" not in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "run/run.json").read_bytes())["settings"]["payoff_table"]["DC"] == [6, -2]
    assert "input" not in (tmp_path / "game.qasm").read_text()


@pytest.mark.parametrize("shots", [7, 20_000])
def test_every_shot_of_a_mixture_comes_from_one_job(fits, jobs, shots):
    play = ["C:0.9+X:0.1", {"D": 0.2, "Q": 0.5, (1, 2, 3): 0.3}, "Q"]
    result = qagents.game("chicken", players=3, gamma=1.1, play=play, shots=shots, seed=3)
    assert sum(result.counts.values()) == shots
    assert fits(list(result.counts.values()), list(result.exact.values()))
    assert list(map(len, jobs)) == [1]


def test_equilibria_on_the_command_line(cli):
    found = cli(f"{DILEMMA} --gamma 0.55 --equilibria --json").json["equilibria"]
    assert [(entry["strategies"], entry["regret"]) for entry in found] == [(["D", "Q"], 0), (["Q", "D"], 0)]
    assert found[1]["payoffs"][0] == pytest.approx(5 * np.sin(0.55) ** 2)
    none = f"{DILEMMA} --gamma pi/2 --equilibria --strategies su2"
    assert cli(none, "--json").json["equilibria"] == []
    assert "no pure equilibrium" in cli(none).out


def test_a_landscape_is_one_job_whose_intervals_cover(jobs):
    result = qagents.game(
        "battle-of-the-sexes", gamma=0.9, landscape=True, play=["1,1"], player=1, points=21, seed=1
    )
    assert list(map(len, jobs)) == [1]
    point = qagents.game("battle-of-the-sexes", gamma=0.9, play=["1,1", (result.rows[5], result.columns[13])])
    assert result.payoffs[5, 13] == pytest.approx(point.payoffs)
    assert 0.92 < np.mean(np.abs(result.sampled - result.payoffs) <= result.margins) < 0.98


def test_the_landscape_of_both_players_runs_from_q_through_c_to_d():
    result = qagents.game("prisoners-dilemma", gamma=pi / 2, landscape=True, points=3)
    expected = np.array([[3, 1, 5], [1, 3, 0], [0, 5, 1]])
    assert result.payoffs[..., 0] == pytest.approx(expected)
    assert result.sampled[..., 1] == pytest.approx(expected.T)


def test_a_sweep_is_one_job_and_gives_the_thresholds(cli, jobs):
    result = cli(f"{DILEMMA} --sweep --json --seed 1").json
    assert result["thresholds"] == pytest.approx(np.arcsin(np.sqrt([0.2, 0.4])), abs=1e-11, rel=0)
    assert list(map(len, jobs)) == [1]
    for curve in result["curves"]:
        assert (
            np.abs(np.subtract(curve["sampled_payoffs"], curve["payoffs"])) < 2 * np.array(curve["margins"])
        ).all()


def test_a_sweep_of_a_mixture_keeps_its_points_apart(jobs):
    [curve] = qagents.game("prisoners-dilemma", sweep=True, play=["Q:0.8+C:0.2", "D"], seed=1).curves
    assert curve.payoffs[:, 0] == pytest.approx(4 * np.sin(curve.gammas) ** 2)
    assert (np.abs(curve.sampled - curve.payoffs) < 2 * curve.margins).all()
    assert list(map(len, jobs)) == [1]


def test_the_decision_model(cli, fits):
    result = cli("game decision --gamma 1 --theta 0.8 --seed 1 --json").json
    assert result["probability"] == pytest.approx(np.sin(0.5) ** 2)
    assert fits(list(result["counts"].values()), list(result["exact"].values()))
    swept = cli("game decision --sweep --points 3 --json").json
    assert swept["probability"] == pytest.approx(np.sin([0, pi / 8, pi / 4]) ** 2)


def test_different_targets_beats_the_classical_bound_on_a_device_model(cli):
    result = cli("game different-targets --backend fake_kingston --seed 1 --json").json
    assert result["classical"] == 0.75
    assert 0.84 <= result["sampled"] < result["quantum"]
    assert result["beats_classical"]


def test_rendezvous_on_a_users_own_backend():
    result = qagents.game("rendezvous", backend=AerSimulator(), seed=1)
    assert abs(result.sampled.mean - 7 / 12) < 2 * result.sampled.margin
    assert result.beats_classical
    assert not qagents.game("different-targets", shots=2, seed=1).beats_classical


@pytest.mark.parametrize(
    "options",
    [
        {"game": "Minority", "players": 10, "gamma": 1, "play": ["1,1"] * 10},
        {"game": "stag_hunt", "gamma": 1, "equilibria": True},
        {"game": "chicken", "gamma": 1, "equilibria": True, "strategies": "su2"},
        {"game": "chicken", "gamma": 1, "landscape": True, "points": 2},
        {"game": "minority", "gamma": 1, "landscape": True, "points": 2, "play": ["C+Q"] * 3},
        {"game": "chicken", "sweep": True},
        {"game": "chicken", "sweep": True, "play": ["C", "C"]},
        {"game": [[1, -1], [-1, 1], [-1, 1], [1, -1]], "sweep": True},
        {"game": "decision", "gamma": 3},
        {"game": "rendezvous"},
    ],
)
def test_every_result_prints_plots_and_is_strict_json_even_from_one_shot(options):
    result = qagents.game(**options, shots=1, backend="exact")
    assert "no circuit run" in " ".join(str(result).split())
    assert result.plot().axes
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["backend"] == "exact"
    assert result.logical_circuit().num_clbits >= 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"{DILEMMA} --gamma 1 --play C", "has 2 players"),
        (f"{DILEMMA} --gamma 1 --play C --play [[1,1],[0,1]]", "not unitary"),
        (f"{DILEMMA} --gamma 1", "--play S"),
        (f"{DILEMMA} --equilibria", "--gamma G"),
        (f"{DILEMMA} --gamma 90 --equilibria", "radians"),
        (f"{DILEMMA} --gamma 1 --equilibria --play C", "--play does not apply to --equilibria"),
        (f"{DILEMMA} --gamma 1 --equilibria --sweep", "Choose one"),
        (f"{DILEMMA} --gamma 1 --equilibria --strategies su3", "Did you mean 'su2'"),
        (f"{DILEMMA} --gamma 1 --landscape --play C --play C", "other player"),
        (f"{DILEMMA} --gamma 1 --landscape --points 100000", "from 2 to 301"),
        (f"{DILEMMA} --gamma 1 --landscape --shots 1000000", "over the limit"),
        (f"{DILEMMA} --gamma 1 --landscape --players 16" + " --play C" * 15, "over the limit"),
        (f"{DILEMMA} --gamma 1 --equilibria --players 99", "from 2 to 16"),
        ("game battle-of-the-sexes --sweep --players 3", "has 2 players, not 3"),
        ("game chiken --sweep", "Did you mean 'chicken'"),
        ("game absent.toml --sweep", "absent.toml does not exist"),
        ("game rendezvous --gamma 1", "--gamma does not apply"),
        ("game decision", "either --gamma"),
    ],
)
def test_bad_input_names_its_cause(cli, words, message):
    status, out, err = cli(words)
    assert (status, out) == (2, "")
    assert message in err
