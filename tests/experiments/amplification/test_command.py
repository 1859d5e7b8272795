import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import qasm3
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator

import qagents
from qcircuits.running.device_model import device_model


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
    assert Path("run/report.html").read_text(encoding="utf-8").count("<img") == 2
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


@st.composite
def selections(draw, most):
    """The arguments of `amplify`: a size, a mask, a marked set, a form, and a probability or phases."""
    actions = draw(st.integers(2, most))
    valid = draw(st.none() | st.lists(st.integers(0, actions - 1), min_size=2, unique=True))
    allowed = valid or range(actions)
    marked = draw(st.lists(st.sampled_from(allowed), min_size=1, max_size=len(allowed) - 1, unique=True))
    phase = st.floats(-7, 7)
    schedule = draw(
        st.fixed_dictionaries({"probability": st.floats(0.02, 0.98) | st.sampled_from([0, 1])})
        | st.fixed_dictionaries({"phi1": phase, "phi2": phase, "iterations": st.integers(0, 3)})
    )
    form = draw(st.sampled_from(["register", "flag"]))
    return {"actions": actions, "marked": marked, "valid": valid, "circuit": form, **schedule}


def dense_distribution(call):
    """Eq. 44 as matrices on all the actions, or else the probability that was asked for."""
    everything = np.arange(call["actions"])
    valid, marked = np.isin(everything, call["valid"] or everything), np.isin(everything, call["marked"])
    if "probability" in call:
        rest = valid & ~marked
        return call["probability"] * marked / marked.sum() + (1 - call["probability"]) * rest / rest.sum()
    start = valid / np.sqrt(valid.sum())
    oracle = np.diag(np.exp(1j * call["phi1"] * marked))
    diffusion = (1 - np.exp(1j * call["phi2"])) * np.outer(start, start) - np.eye(len(start))
    return np.abs(np.linalg.matrix_power(diffusion @ oracle, call["iterations"]) @ start) ** 2


@settings(max_examples=150)
@given(selections(40))
def test_any_selection_on_aer_has_the_dense_distribution(fits, call):
    result = qagents.amplify(**call, shots=20_000, seed=0)
    assert result.invalid == 0
    assert fits(result.counts, dense_distribution(call))


@given(selections(12))
def test_any_selection_routed_for_a_device_has_the_dense_distribution(fits, call):
    noiseless = AerSimulator.from_backend(device_model("fake_cairo"), noise_model=None)
    assert fits(
        qagents.amplify(**call, shots=5000, backend=noiseless, seed=0).counts, dense_distribution(call)
    )


@settings(max_examples=20)
@given(selections(8))
def test_any_selection_on_a_device_model_is_as_close_as_its_gates_allow(call):
    result = qagents.amplify(**call, shots=4000, backend="fake_kingston", seed=0)
    distance = np.abs(result.counts / 4000 - dense_distribution(call)).sum() / 2
    assert distance < 0.05 + 0.005 * result.two_qubit_gates


@pytest.mark.parametrize("form", ["register", "flag"])
def test_every_size_up_to_256_matches_the_closed_form_on_aer(form, fits):
    marked = {}
    for actions in range(2, 257):
        call = {"actions": actions, "marked": [3 % actions], "valid": None, "probability": 0.9}
        result = qagents.amplify(**call, circuit=form, shots=1000, seed=actions)
        assert result.invalid == 0
        marked[actions] = result.counts[3 % actions]
        assert fits([marked[actions], 1000 - marked[actions]], [0.9, 0.1])
    totals = [sum(marked.values()), 255_000 - sum(marked.values())]
    assert fits(totals, [0.9, 0.1])
    assert not fits(totals, [0.895, 0.105])


def test_more_shots_than_a_circuit_takes_are_refused_but_the_closed_form_draws_them():
    with pytest.raises(qagents.InputError, match=r"at most 10,000,000 shots.*exact"):
        qagents.amplify(4, [1], probability=0.9, shots=10**8)
    assert qagents.amplify(4, [1], probability=0.9, shots=10**8, backend="exact").counts.sum() == 10**8


@pytest.mark.parametrize(
    "wrong", [object(), "many", b"1", 1.5j, [[1]], {"a": 1}, np.ones((2, 2)), np.array(0.5j)]
)
@pytest.mark.parametrize(
    "name",
    ["actions", "marked", "valid", "phi1", "phi2", "iterations", "circuit", "shots", "backend", "seed"],
)
def test_wrong_types_are_input_errors(name, wrong):
    with pytest.raises(qagents.InputError):
        qagents.amplify(**{"actions": 4, "marked": [1], "phi1": 1, "phi2": 1, name: wrong})
