"""Each exercise passes every right answer, and names each known mistake."""

import math

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from qagents.course.answers import as_data
from qagents.course.exercises import EXERCISES, question
from qagents.course.questions import Distribution, Numbers, Unitary
from qagents.course.solutions import solved_answers
from qagents.course.submission import parse_answer
from qagents.course.variants import variant_of

VARIANT = variant_of("s1", "")


def fault(name, answer, variant=VARIANT):
    return question(name, variant).fault(parse_answer(as_data(answer)))


def numbers(name):
    return question(name, VARIANT).given.values()


def synthesised(asked, value):
    """An answer with this value, built by Qiskit's synthesis and not as the lesson does."""
    if isinstance(asked, Numbers):
        return np.round(value, 3)
    circuit = QuantumCircuit(len(value).bit_length() - 1, global_phase=0.7)
    if isinstance(asked, Unitary):
        circuit.unitary(np.exp(0.3j) * value, circuit.qubits)
    elif isinstance(asked, Distribution):
        circuit.initialize(np.sqrt(value) * np.exp(1j * np.arange(len(value)) ** 2))
    else:
        circuit.initialize(np.exp(0.3j) * value)
    circuit.y([0, 0])
    circuit.measure_all()
    return circuit


def test_the_solutions_pass_for_every_student_and_fail_when_copied():
    variants = [variant_of(f"s{number}", "key") for number in range(6)]
    answers = [{name: as_data(answer) for name, answer in solved_answers(v).items()} for v in variants]
    assert list(answers[0]) == list(EXERCISES)
    assert len(EXERCISES) >= 30
    for name in EXERCISES:
        passes = np.array(
            [[question(name, v).fault(parse_answer(own[name])) is None for own in answers] for v in variants]
        )
        assert passes.diagonal().all(), name
        assert passes.sum() <= len(variants) + 2, name


@pytest.mark.parametrize("name", [name for name in EXERCISES if name != "7c"])
def test_a_differently_right_answer_passes(name):
    asked = question(name, VARIANT)
    assert fault(name, synthesised(asked, asked.right)) is None


@pytest.mark.parametrize("name", EXERCISES)
def test_each_known_mistake_is_named(name):
    asked = question(name, VARIANT)
    assert asked.mistakes or asked.formula
    for hint, value in asked.mistakes:
        assert fault(name, synthesised(asked, value)).startswith(hint)


@pytest.mark.parametrize("name", EXERCISES)
def test_a_slightly_wrong_answer_fails(name, solved):
    answer = solved[name]
    if isinstance(answer, QuantumCircuit):
        answer = answer.copy()
        answer.ry(0.05, 0)
        answer.rx(0.05, 0)
        assert "needs a circuit" in fault(name, 0.5)
    else:
        answer = np.ravel(answer) + 3 * question(name, VARIANT).tolerance
        assert "needs" in fault(name, [*answer, 0])
    assert fault(name, answer)


@pytest.mark.parametrize("name", ["1c", "1f", "2a", "2c", "2e", "3a", "3e", "4c", "5c", "6a", "6c"])
def test_reversed_bits_are_named(name, solved):
    assert "Reversed bits" in fault(name, solved[name].reverse_bits())


def test_a_wrong_sign_of_phase_is_named(solved):
    p, phi = numbers("1b")
    circuit = QuantumCircuit(1)
    circuit.ry(2 * math.asin(math.sqrt(p)), 0)
    circuit.rz(-phi, 0)
    assert "wrong sign of phase" in fault("1b", circuit)
    assert "wrong sign of phase" in fault("3b", solved["3b"].inverse())


def test_over_rotation_is_named(solved):
    steps = solved["2e"].copy()
    del steps.data[:5]
    assert "Over-rotation" in fault("2e", solved["2e"].compose(steps))


def test_a_missing_disentangler_is_named(solved):
    circuit = solved["5c"].copy()
    circuit.data.pop()
    assert "missing disentangler" in fault("5c", circuit)


@pytest.mark.parametrize("name", ["1f", "5a", "6a", "6c", "6d"])
def test_a_state_that_is_not_entangled_is_named(name, solved):
    circuit = solved[name].copy_empty_like()
    for step in solved[name].data:
        if len(step.qubits) == 1:
            circuit.append(step)
    assert "not entangled" in fault(name, circuit)


def test_the_device_s_rules_are_enforced(solved):
    (phi,) = numbers("7c")
    direct, shorter = QuantumCircuit(3), QuantumCircuit(3)
    direct.cp(phi, 0, 2)
    shorter.cx([2, 1], [1, 2])
    shorter.cx(2, 1)
    shorter.cp(phi, 0, 1)
    shorter.cx([2, 1, 2], [1, 2, 1])
    assert "not neighbours" in fault("7c", direct)
    assert fault("7c", shorter) is None
    padded = solved["7d"].copy()
    padded.cz([0, 0], [1, 1])
    assert "takes 4 CX" in fault("7d", padded)


def test_angles_may_differ_by_whole_turns(solved):
    assert fault("6e", np.array(solved["6e"]) - 2 * np.pi) is None


def test_the_best_angles_reach_tsirelson_s_bound(solved):
    (alphas,) = numbers("6e")
    same = np.cos(np.subtract.outer(alphas, solved["6e"]) / 2) ** 2
    assert np.where([[0, 0], [0, 1]], same, 1 - same).mean() == pytest.approx((2 + math.sqrt(2)) / 4)


def test_the_counter_strategy_wins_with_certainty(solved):
    theta, phi = numbers("5f")
    game = QuantumCircuit(2)
    game.ryy(np.pi / 2, 0, 1)
    game.compose(solved["5f"], [0], inplace=True)
    game.u(-theta, -phi, -phi, 1)
    game.ryy(-np.pi / 2, 0, 1)
    assert Statevector(game).probabilities()[0b01] == pytest.approx(1)
