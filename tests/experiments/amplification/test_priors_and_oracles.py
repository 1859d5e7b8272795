"""`amplify` with a prior, and with a user's oracle, against dense matrices."""

from pathlib import Path

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm3

import qagents


def dense(weights, marked, valid, iterations, phi1, phi2):
    start = np.sqrt(np.where(np.isin(range(len(weights)), valid), weights, 0))
    start /= np.linalg.norm(start)
    oracle = np.diag(np.exp(1j * phi1 * np.isin(range(len(weights)), marked)))
    diffusion = (1 - np.exp(1j * phi2)) * np.outer(start, start) - np.eye(len(weights))
    return np.abs(np.linalg.matrix_power(diffusion @ oracle, iterations) @ start) ** 2


def oracle_for(marked, inputs):
    circuit = QuantumCircuit(inputs + 1)
    for action in marked:
        circuit.mcx(list(range(inputs)), inputs, ctrl_state=action)
    return circuit


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("form", ["register", "flag", "oracle"])
def test_a_random_prior_with_a_mask(form, seed, fits):
    rng = np.random.default_rng(seed)
    actions = int(rng.integers(5, 14))
    weights, valid = rng.random(actions) ** 3 * 7, rng.permutation(actions)[: actions - seed % 3].tolist()
    marked, phases = valid[: 1 + seed % 3], {"iterations": 1 + seed % 2, "phi1": 2.1, "phi2": 1.3 + seed}
    weights[valid[-1]] = 0
    how = {"marked": marked, "circuit": form}
    if form == "oracle":
        masked = [action for action in range(actions) if action not in valid]
        how = {"oracle": oracle_for(marked + masked, (actions - 1).bit_length())}
    result = qagents.amplify(actions, weights=weights, valid=valid, shots=20_000, seed=seed, **how, **phases)
    truth = dense(weights, marked, valid, **phases)
    assert result.exact == pytest.approx(truth, abs=1e-12)
    assert fits(result.counts, truth)
    assert not fits(result.counts, dense(np.ones(actions), marked, valid, **phases))
    assert result.invalid == 0


@pytest.mark.parametrize("probability", [0, 0.01, 0.3, 0.9, 1])
def test_a_probability_is_reached_exactly_from_a_prior(probability):
    weights = [0.1, 0.2, 0.3, 0.4]
    result = qagents.amplify(4, [0, 1], weights=weights, probability=probability, backend="exact")
    assert dense(weights, [0, 1], range(4), *result.schedule)[:2].sum() == pytest.approx(
        probability, abs=1e-9
    )
    assert (result.schedule.iterations == 0) == (probability == 0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": [1, 2, 3]}, "each of 4 actions"),
        ({"weights": [1, 2, -3, 4]}, "action 2 is -3"),
        ({"weights": [0, 0, 0, 4], "valid": [0, 1]}, "0 for every valid"),
        ({"weights": [1, 0, 1, 1]}, "more weight to the marked"),
        ({"weights": [1, 1e-12, 1, 1]}, "more weight to the marked"),
        ({"weights": [0, 1, 0, 0]}, "more weight to the other"),
        ({"oracle": oracle_for([1], 2)}, "Give either marked"),
        ({"marked": None}, "Give either marked"),
        ({"marked": None, "oracle": oracle_for([1], 2), "circuit": "flag"}, "cannot search"),
        ({"marked": None, "oracle": oracle_for([], 2)}, "No valid action is marked"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(qagents.InputError, match=cause):
        qagents.amplify(4, **{"marked": [1], "probability": 0.9, **options})


def test_the_circuit_knows_nothing_but_the_oracle():
    first, second = (
        qagents.amplify(8, oracle=oracle_for([k], 3), phi1="pi", phi2="pi", seed=0) for k in (2, 5)
    )
    assert (first.counts.argmax(), second.counts.argmax()) == (2, 5)
    assert first.exact[2] == pytest.approx(25 / 32)
    outside = [[gate for gate in each.circuit.data if "oracle" not in gate.name] for each in (first, second)]
    assert outside[0] == outside[1]


def test_an_oracle_that_marks_nothing_leaves_the_prior(fits):
    result = qagents.amplify(3, oracle=oracle_for([3], 2), phi1="pi", phi2="pi", seed=0)
    assert fits(result.counts, [1 / 3] * 3)
    assert result.to_json()["marked"] == []


def test_a_file_on_the_command_line_is_recorded_and_never_replaced(cli, quick):
    text = qasm3.dumps(oracle_for([6], 3)) + "// measure nothing\n"
    Path("o.qasm").write_text(text)
    words = "amplify --actions 8 --oracle o.qasm --probability 1 --json"
    document = cli(f"{words} --out run --qasm search.qasm").json
    assert (document["counts"][6], document["marked"], document["settings"]["marked"]) == (4096, [6], None)
    assert "3 input qubits, 0 ancillas" in document["read"][0]
    assert qasm3.loads(str(qagents.load_run("run").arrays["oracle"])).num_qubits == 4
    assert qasm3.load("search.qasm").num_clbits == 3
    for option in ("--qasm", "--draw"):
        assert "which this run reads" in cli(words, option, Path("o.qasm").absolute()).err
    assert Path("o.qasm").read_text() == text
    Path("other.qasm").write_text(qasm3.dumps(oracle_for([1], 3)))
    assert "no circuit that qagents wrote" in cli(words, "--qasm", "other.qasm").err
