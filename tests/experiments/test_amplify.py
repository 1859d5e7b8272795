import json
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Statevector

import qagents


@pytest.mark.parametrize("backend", ["aer", "exact"])
@pytest.mark.parametrize("form", ["register", "flag"])
def test_counts_follow_the_closed_form(cli, fits, form, backend):
    run = cli(
        f"amplify --actions 9 --marked 1,6,7 --valid 0,1,3,4,6,7,8 --phi1 0.9 --phi2 2.2 --iterations 2 "
        f"--circuit {form} --backend {backend} --shots 20000 --seed 1 --json"
    ).json
    assert run["invalid"] == 0
    assert fits(run["counts"], run["exact"])
    wrong_sign = qagents.amplify(9, [1, 6, 7], valid=[0, 1, 3, 4, 6, 7, 8], phi1=-0.9, phi2=2.2, iterations=2)
    assert not fits(run["counts"], wrong_sign.exact)


@pytest.mark.parametrize("probability", [0, 0.001, 0.5, 1])
def test_any_probability_among_256_actions(probability, fits):
    result = qagents.amplify(256, [6], probability=probability, circuit="flag", seed=2)
    assert result.exact[6] == pytest.approx(probability, abs=1e-12)
    assert fits([result.counts[6], 4096 - result.counts[6]], [probability, 1 - probability])


def test_the_register_finds_one_action_of_256():
    assert qagents.amplify(256, [6], probability=1, shots=50, seed=0).counts[6] == 50


@pytest.mark.parametrize("actions", [4, 5, 8, 12, 16])
def test_flag_form_fidelity_on_a_device_model(actions):
    result = qagents.amplify(
        actions, [1], probability=0.9, circuit="flag", shots=100_000, backend="fake_kingston", seed=0
    )
    assert result.fidelity >= 0.999


def test_noise_gives_invalid_shots_and_they_are_no_action():
    result = qagents.amplify(6, [1], valid=[0, 1, 2, 4, 5], probability=0.9, backend="fake_kingston", seed=0)
    assert result.invalid > 0
    assert result.counts[3] == 0
    assert result.counts.sum() + result.invalid == 4096


def test_a_drawn_seed_is_recorded_and_repeats_the_run(cli):
    command = "amplify --actions 8 --marked 2 --probability 0.5 --json"
    first = cli(command).json
    assert cli(command, "--seed", first["seed"]).json == first


def test_the_exported_circuit_is_the_one_that_ran(cli):
    run = cli("amplify --actions 6 --marked 1 --probability 0.8 --qasm c.qasm --draw --json")
    circuit = qasm3.loads(Path("c.qasm").read_text()).remove_final_measurements(inplace=False)
    assert Statevector(circuit).probabilities()[:6] == pytest.approx(run.json["exact"], abs=1e-9)
    assert "action_0" in run.err


def test_a_saved_run_is_whole_and_never_overwritten(cli):
    command = "amplify --actions 4 --marked 1 --probability 0.9 --out run --draw c.svg --json"
    counts = cli(command).json["counts"]
    again = cli(command)
    assert (again.status, again.out) == (2, "")
    assert "already holds" in again.err
    assert json.loads(Path("run/run.json").read_bytes())["counts"] == counts
    assert np.array_equal(qagents.load_run("run").arrays["counts"], counts)
    assert Path("run/report.html").read_text(encoding="utf-8").count("data:image/png") == 2
    assert "<svg" in Path("c.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--marked 1", "--probability"),
        ("--marked 1 --probability 0.5 --phi1 1", "either"),
        ("--marked a --probability 0.5", "--marked"),
        ("--marked 1 --probability 1.5", "from 0 to 1, not 1.5"),
        ("--marked 1 --probability nan", "not nan"),
        ("--marked 0,1,2,3 --probability 0.5", "Every valid action is marked"),
        ("--marked 1 --probability 0.5 --circuit flags", "Did you mean 'flag'"),
        ("--marked 1 --phi1 1 --phi2 1 --iterations 99999999", "from 0 to 10,000"),
        ("--marked 1 --probability 0.5 --shots 0", "shots"),
        ("--marked 1 --probability 0.5 --seed -1", "seed"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, options, message):
    run = cli(f"amplify --actions 4 {options}")
    assert run.status == 2
    assert message in run.err


def test_repeated_lists_add_up_and_phases_may_be_fractions_of_pi(cli):
    run = cli(
        "amplify --actions 9 --marked 0 --marked 5 --valid 0,1,2 --valid 3,4,5,6,7 --phi1 pi --phi2 pi --json"
    )
    assert run.json["exact"] == pytest.approx([0.5, 0, 0, 0, 0, 0.5, 0, 0, 0], abs=1e-12)
