"""Noise models against density matrices, readout mitigation, and the circuit that really ran."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.quantum_info import DensityMatrix, Kraus, Statevector, pauli_basis
from qiskit_aer.noise import NoiseModel, ReadoutError

import qagents
from qcircuits.running.device_model import device_model
from qcircuits.running.transpiling import check_native

ACCEPTANCE = [[0.9, 0.2, 0.5], [0.3, 0.8, 0.5], [0.5, 0.5, 0.5]]
AMPLIFY = "amplify --actions 8 --marked 6 --probability 0.9 --seed 1"


def amplify(**options):
    return qagents.amplify(8, [6], **{"probability": 0.9, "seed": 1, **options})


def replaced_by_identity(probability, qubits):
    paulis = pauli_basis(qubits)
    chances = [(1 - probability) * (k == 0) + probability / len(paulis) for k in range(len(paulis))]
    return Kraus([np.sqrt(chance) * pauli.to_matrix() for chance, pauli in zip(chances, paulis, strict=True)])


def by_density_matrix(circuit, two_qubit, one_qubit, readout):
    state = DensityMatrix.from_int(0, 2**circuit.num_qubits)
    for gate in circuit.remove_final_measurements(inplace=False).data:
        if gate.name != "barrier":
            qubits = [circuit.find_bit(qubit).index for qubit in gate.qubits]
            noise = replaced_by_identity(two_qubit if len(qubits) == 2 else one_qubit, len(qubits))
            state = state.evolve(gate.operation, qubits).evolve(noise, qubits)
    for qubit in range(circuit.num_qubits):
        state = state.evolve(
            Kraus([np.sqrt(1 - readout) * np.eye(2), np.sqrt(readout) * np.eye(2)[::-1]]), [qubit]
        )
    return state.probabilities()


def distance(first, second):
    first, second = (
        np.array([*each.values()] if isinstance(each, dict) else each, float) for each in (first, second)
    )
    return np.abs(first / first.sum() - second / second.sum()).sum() / 2


def lopsided():
    """Each qubit has errors of its own, and misreads 1 more often than 0."""
    model = NoiseModel()
    for qubit in range(12):
        low, high = 0.01 + 0.03 * (qubit % 3), 0.2 - 0.04 * (qubit % 4)
        model.add_readout_error(ReadoutError([[1 - low, low], [high, 1 - high]]), [qubit])
    return model


def test_the_levels_mean_what_the_manual_says(fits):
    result = amplify(noise_model={"depolarizing": 0.03, "readout": 0.04}, shots=200_000)
    circuit = result.routed_circuit()
    assert fits(result.counts, by_density_matrix(circuit, 0.03, 0.003, 0.04))
    for wrong in [(0.03, 0, 0.04), (0.03 * 16 / 15, 0.004, 0.04), (0.03, 0.003, 0.02)]:
        assert not fits(result.counts, by_density_matrix(circuit, *wrong))
    assert result.noise["circuit"] == "grover_register"
    assert result.noise["two_qubit_gates"] == circuit.count_ops()["cx"] > 0


def test_a_game_has_the_same_noise(fits):
    options = {"gamma": 1.0, "play": ["Q", "D"], "shots": 50_000, "seed": 0}
    result = qagents.game("prisoners-dilemma", noise_model="depolarizing=0.1,readout=0.02", **options)
    truth = by_density_matrix(result.routed_circuit(), 0.1, 0.01, 0.02)[[0, 2, 1, 3]]
    assert fits([*result.counts.values()], truth)
    assert not fits([*result.counts.values()], [*result.exact.values()])


@pytest.mark.parametrize(
    ("words", "form"),
    [
        (f"{AMPLIFY} --circuit flag", "grover_flag"),
        ("game rendezvous --shots 50", "bell_game"),
        ("learn maze --episodes 2 --circuit register", "grover_register"),
        ("assign --case I --method approach2 --runs 1 --dt 0.5", "pair"),
        ("reproduce table-4.2 --quick", "swap_choice"),
    ],
)
def test_each_command_records_its_noise_and_names_the_circuit(cli, words, form):
    document = cli(f"{words} --noise-model depolarizing=0.01 --noise-model readout=0.02 --json").json
    assert document["settings"]["noise_model"] == {"depolarizing": 0.01, "readout": 0.02}
    assert (document["backend"], document["noise"]["circuit"]) == ("aer", form)


def test_the_flag_form_warns_that_gate_noise_has_little_to_act_on():
    assert "few or no two-qubit gates" in str(amplify(circuit="flag", noise_model="depolarizing=0.1"))
    assert amplify().noise is None


def test_a_users_own_model_is_saved_whole(tmp_path, quick):
    amplify(noise_model=lopsided()).save(tmp_path / "run")
    saved = qagents.load_run(tmp_path / "run")
    assert len(json.loads(str(saved.arrays["noise_model"]))["errors"]) == 12
    assert saved.fields["settings"]["noise_model"] == amplify(noise_model=lopsided()).settings["noise_model"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{AMPLIFY} --noise-model readout=0.1 --backend exact", "exact runs no circuit"),
        (f"{AMPLIFY} --noise-model readout=0.1 --backend fake_kingston --dry-run", "its own noise"),
        (f"{AMPLIFY} --noise-model readout=5", "from 0 to 1"),
        (f"{AMPLIFY} --noise-model depolarising=0.1", "Did you mean 'depolarizing'"),
        (f"{AMPLIFY} --noise-model 0.1", "such as depolarizing="),
        (f"{AMPLIFY} --noise-model readout=0.1,readout=0.2", "twice"),
        ("amplify --actions 4096 --marked 1 --probability 1 --noise-model depolarizing=0.1", "many minutes"),
        ("learn maze --rule ucb --noise-model readout=0.1", "--noise-model needs a circuit"),
        ("assign --case I --method hungarian --noise-model readout=0.1", "--noise-model needs a circuit"),
        (f"{AMPLIFY} --mitigate --backend exact", "nothing to correct"),
        ("learn maze --mitigate", "single shots"),
        ("game prisoners-dilemma --sweep --mitigate", "--mitigate"),
        (f"{AMPLIFY} --routed", "Add one of them"),
        (f"{AMPLIFY} --routed --draw --backend exact", "exact runs none"),
    ],
)
def test_what_cannot_act_is_refused(cli, words, cause):
    finished = cli(words)
    assert finished.status == 2
    assert cause in finished.err


@pytest.mark.parametrize(
    "run",
    [
        lambda **noise: amplify(**noise),
        lambda **noise: qagents.amplify(
            7, [1, 5], valid=[0, 1, 2, 5, 6], probability=0.9, circuit="flag", **noise
        ),
        lambda **noise: qagents.choose(ACCEPTANCE, circuit="swap", **noise),
        lambda **noise: qagents.choose(ACCEPTANCE, circuit="rank", **noise),
        lambda **noise: qagents.choose(ACCEPTANCE, circuit="chained", **noise),
        lambda **noise: qagents.game("prisoners-dilemma", gamma=1.0, play=["Q:0.8+C:0.2", "D"], **noise),
    ],
)
def test_mitigation_undoes_each_qubits_own_errors(run):
    result = run(noise_model=lopsided(), mitigate=True, shots=60_000, seed=3)
    document = result.to_json()
    mitigated, exact = document["mitigated"], document["exact"]
    assert distance(mitigated, exact) < 0.008 < 0.015 < distance(document["counts"], exact)
    if isinstance(exact, dict):
        assert list(mitigated) == list(exact)
        mitigated = [*mitigated.values()]
    assert sum(mitigated) == pytest.approx(1)
    assert min(mitigated) >= 0
    assert "Mitigated" in str(result)


def test_mitigation_leaves_the_counts_raw_and_masked_actions_impossible():
    options = {"noise_model": "readout=0.2", "valid": [1, 3, 6], "shots": 20}
    result = amplify(mitigate=True, **options)
    assert result.counts.tolist() == amplify(**options).counts.tolist()
    assert not result.mitigated[[0, 2, 4, 5, 7]].any()


def test_a_bit_that_is_read_at_random_is_not_inverted():
    with pytest.raises(qagents.RunError, match="almost at random"):
        amplify(noise_model="readout=0.5", mitigate=True)


def test_a_device_model_is_calibrated_on_the_qubits_that_were_read():
    # One-qubit gates alone, so that nearly all of the error is that of reading.
    result = qagents.amplify(
        9, [3], probability=1.0, circuit="flag", backend="fake_manila", mitigate=True, shots=40_000, seed=0
    )
    assert distance(result.mitigated, result.exact) < distance(result.counts, result.exact) / 5


def ideal_outcomes(routed):
    """The distribution of a routed circuit's measured bits, simulated on its used qubits."""
    from qcircuits.hardware.planning.placement import CompactCircuit

    circuit = CompactCircuit.of(routed).circuit
    read = {
        circuit.find_bit(g.clbits[0]).index: circuit.find_bit(g.qubits[0]).index
        for g in circuit.data
        if g.clbits
    }
    return Statevector(circuit.remove_final_measurements(False)).probabilities(
        [read[bit] for bit in sorted(read)]
    )


def read_qubits(routed):
    read = {
        routed.find_bit(g.clbits[0]).index: routed.find_bit(g.qubits[0]).index
        for g in routed.data
        if g.clbits
    }
    return [read[bit] for bit in sorted(read)]


@pytest.mark.parametrize("device", ["fake_manila", "fake_cairo"])
def test_the_routed_circuit_is_native_and_has_its_layout(cli, device):
    document = cli(f"{AMPLIFY} --backend {device} --routed --qasm ran.qasm --draw ran.txt --json").json
    routed, layout = qasm3.load("ran.qasm"), document["noise"]["layout"]
    check_native(routed, device_model(device).target)
    assert ideal_outcomes(routed) == pytest.approx(document["exact"], abs=1e-6)
    assert routed.num_nonlocal_gates() == document["two_qubit_gates"] == document["noise"]["two_qubit_gates"]
    assert read_qubits(routed) == layout["final"]
    assert str(layout["initial"]) in Path("ran.qasm").read_text()
    assert f"${layout['final'][0]}:" in Path("ran.txt").read_text()


def test_on_hardware_the_calibration_is_quoted_and_shares_the_job_and_the_qubits(cli, ibm, quick):
    ibm.noisy = True
    words = f"{AMPLIFY} --backend ibm --shots 3000 --json"
    assert cli(f"{words} --dry-run").json["shots"] == 3000
    assert cli(f"{words} --dry-run --mitigate").json["shots"] == 9000
    document = cli(f"{words} --mitigate --yes --out run --routed --qasm ran.qasm").json
    [job] = qagents.IBM.resume("run").journal.jobs
    [place] = {tuple(map(tuple, layout.places.tolist())) for layout in job.plan.layouts.values()}
    assert len(job.plan.layouts) == 3
    routed, noise = qasm3.load("ran.qasm"), document["noise"]
    assert sorted(read_qubits(routed)) == sorted(*place) == sorted(*noise["copies"])
    assert read_qubits(routed) == noise["layout"]["final"]
    assert ideal_outcomes(routed) == pytest.approx(document["exact"], abs=1e-6)
    assert [circuit["name"] for circuit in document["hardware"]["circuits"]] == ["grover_register"]
    assert document["mitigated"][6] > document["counts"][6] / 3000
    assert cli("jobs resume run --json").json["mitigated"] == document["mitigated"]
    assert len(ibm.jobs) == 1


def test_on_hardware_a_noise_model_is_refused_before_any_job(cli, ibm):
    assert "its own noise" in cli(f"{AMPLIFY} --backend ibm --yes --noise-model readout=0.1").err
    assert not ibm.jobs


def test_a_report_explains_its_noise_table_below_it():
    def terms(**options):
        opening = amplify(shots=50, **options).report().split("<h2")[0]
        return set(re.findall("<dt>(.*?)</dt>", opening))

    quiet, used = terms(), {"Noise model", "Noise acted on", "The circuit grover_register"}
    assert terms(noise_model={"readout": 0.1}, mitigate=True) - quiet == used | {
        "depolarizing",
        "readout",
        "Mitigated",
        "Readout calibrated by",
    }
    own = NoiseModel()
    own.add_all_qubit_readout_error(ReadoutError([[0.9, 0.1], [0.1, 0.9]]))
    assert terms(noise_model=own) - quiet == used
    assert not quiet & used
