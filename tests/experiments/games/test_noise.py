"""Channels, mixed equilibria and measured regrets, through `game`."""

import numpy as np
import pytest
from dense_games import DILEMMA, dense_probabilities
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError

import qagents
from classical.errors import InputError

PLAY = [(0.9, 0.4), (2.1, 1.2)]


def misreading(error):
    model = NoiseModel()
    model.add_all_qubit_readout_error(ReadoutError([[1, 0], [error, 1 - error]]))
    return AerSimulator(noise_model=model)


@pytest.mark.parametrize("entangler", ["yy", "xx"])
@pytest.mark.parametrize("kind", ["dephasing", "depolarizing", "damping"])
def test_shots_and_exact_figures_include_the_channel(kind, entangler):
    options = {"channel": f"{kind}=0.3", "entangler": entangler, "shots": 20_000, "seed": 1}
    result = qagents.game("prisoners-dilemma", gamma=1.2, play=PLAY, **options)
    truth = dense_probabilities(1.2, PLAY, {kind: 0.3}, entangler)
    assert list(result.exact.values()) == pytest.approx(truth)
    assert np.array(list(result.counts.values())) / 20_000 == pytest.approx(truth, abs=0.012)
    assert result.settings["channel"] == {kind: 0.3}
    assert f"{kind} 0.3" in result.title


def test_a_landscape_includes_the_channel():
    channel = {"damping": 0.4}
    result = qagents.game(
        "prisoners-dilemma", gamma=1, landscape=True, play=PLAY[1:], points=3, channel=channel
    )
    truth = dense_probabilities(1, [(np.pi / 2, np.pi / 4), PLAY[1]], channel) @ DILEMMA.payoffs
    assert result.payoffs[1, 1] == pytest.approx(truth)


def test_a_circuit_that_is_too_wide_is_refused_but_the_closed_form_is_not():
    options = {"players": 12, "gamma": 1, "play": ["Q"] * 12, "channel": {"depolarizing": 1}}
    with pytest.raises(InputError, match="36 qubits"):
        qagents.game("minority", **options)
    assert qagents.game("minority", backend="exact", **options).exact["C" * 12] < 0.001


def test_a_sweep_says_what_it_tried():
    assert "named strategies only (C, Q, D)" in qagents.game("chicken", sweep=True, backend="exact").tried


def test_mixed_equilibria_are_measured():
    result = qagents.game("battle-of-the-sexes", gamma=0, equilibria=True, mixed=["C", "D"], seed=1)
    entries = result.to_json()["equilibria"]
    assert [entry["payoffs"] for entry in entries][2] == pytest.approx([1.2, 1.2])
    for entry in entries:
        assert entry["sampled_payoffs"] == pytest.approx(entry["payoffs"], abs=0.08)
    assert "3 equilibria among mixtures of C, D" in result.report()
    with pytest.raises(InputError, match="goes with equilibria"):
        qagents.game("chicken", gamma=0, mixed="C,D")


@pytest.mark.parametrize("mixed", [None, "C,D"])
def test_an_equilibrium_that_the_backends_noise_breaks_has_a_measured_regret(mixed):
    """With D misread as C four times in ten, the hunter of hares meets a hunter of stags that often."""
    game = {"CC": [9, 9], "CD": [0, 3], "DC": [3, 0], "DD": [2, 2]}
    options = {"mixed": mixed, "backend": misreading(0.4), "shots": 20_000, "seed": 3}
    result = qagents.game(game, gamma=0, equilibria=True, **options)
    entries = {"".join(entry["strategies"]): entry for entry in result.to_json()["equilibria"]}
    assert entries["DD"]["regret"] == 0
    assert entries["DD"]["measured_regret"]["regret"] == pytest.approx(0.6 * (0.4 * 6 - 0.6 * 2), abs=0.15)
    assert entries["CC"]["measured_regret"]["regret"] == pytest.approx(0, abs=0.05)
    assert "Regret without the backend's noise" in result.report().replace("&#39;", "'")


def test_equilibria_under_a_noise_model_are_measured_unasked():
    """With one bit in five misread, (D, D) pays 1.56, and Q earns 0.84 + 3·sin²γ against D."""
    options = {"noise_model": {"readout": 0.2}, "mixed": "D,Q", "shots": 50_000, "seed": 1}
    result = qagents.game("prisoners-dilemma", gamma=0.47, equilibria=True, **options)
    assert result.equilibria[0].regret == 0
    assert result.measured_regret[0].gain.mean == pytest.approx(0.72 - 3 * np.sin(0.47) ** 2, abs=0.03)


def test_without_noise_the_measured_regret_is_the_exact_one():
    options = {"channel": {"damping": 0.2}, "backend": "exact", "shots": 10**7, "seed": 1}
    result = qagents.game("chicken", players=3, gamma=1, play=[*PLAY, "C+X"], measure_regret=True, **options)
    for name, regret in result.regret.items():
        assert result.measured_regret[name].gain.mean == pytest.approx(regret, abs=0.005)


def test_hardware_plays_a_channel_and_quotes_the_jobs_of_the_regret(cli, ibm):
    words = "game chicken --gamma 1 --play Q --play D --channel damping=0.3 --measure-regret --shots 200"
    finished = cli(f"{words} --backend ibm --yes --out run --json")
    assert finished.status == 0, finished.err
    assert len(ibm.jobs) == 3
    assert list(finished.json["measured_regret"]) == ["ewl", "su2"]
    assert "measured_regret" in finished.json["figures"]["with_backend_noise"]
