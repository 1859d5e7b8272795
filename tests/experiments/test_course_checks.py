import hashlib
import json
import math
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit import Gate, Parameter
from qiskit.circuit.library import CXGate, MCXGate
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, Statevector
from qiskit_aer.library import SaveStatevector

from qagents import InputError
from qagents.course import Workbook
from qagents.course.answers import as_data, flattened
from qagents.course.exercises import EXERCISES, question
from qagents.course.programs import MAX_GATES, Program
from qagents.course.questions import Distribution, Numbers, Unitary
from qagents.course.solutions import solved_answers
from qagents.course.submission import parsed
from qagents.course.variants import student_id, variant_of

VARIANT = variant_of("s1", "")


@pytest.fixture
def workbook(tmp_path):
    return Workbook(student="s1", variant=VARIANT, folder=tmp_path)


@pytest.fixture(scope="module")
def solved():
    return solved_answers(VARIANT)


def fault(name, answer, variant=VARIANT):
    return question(name, variant).fault(parsed(as_data(answer)))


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
            [[question(name, v).fault(parsed(own[name])) is None for own in answers] for v in variants]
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
    assert asked.mistakes
    for hint, value in asked.mistakes:
        assert fault(name, synthesised(asked, value)) == hint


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


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_the_record_is_openqasm_with_the_circuit_s_matrix(qubits, seed):
    circuit = random_circuit(qubits, 3, seed=seed)
    text = flattened(circuit).qasm()
    assert Operator(qasm2.loads(text, include_path=())).equiv(circuit)
    assert Operator(Program.from_qasm(text).unitary()).equiv(circuit)
    assert Statevector(Program.from_qasm(text).state()).equiv(Statevector(circuit))


def test_idle_qubits_are_not_taken_for_clean_helpers():
    circuit = QuantumCircuit(6)
    circuit.append(MCXGate(4), range(5))
    assert Operator(flattened(circuit).unitary()).equiv(circuit)
    assert as_data(CXGate()) == "OPENQASM 2.0; qreg q[2]; CX q[0],q[1];"


@given(st.text(min_size=1, max_size=12).filter(lambda text: text.strip() and text.isprintable()), st.text())
def test_every_student_gets_numbers_that_can_be_typed(student, key):
    for name in list(EXERCISES)[len(key) % 4 :: 4]:
        personal = dict(question(name, variant_of(student_id(student), key)).given)
        assert eval(repr(personal), {}) == personal


def test_the_numbers_of_this_edition_never_change():
    """If this fails, submissions that were made before would be graded wrongly. Raise EDITION."""
    text = repr(
        [dict(question(name, variant_of(f"s{k}", "key")).given) for name in EXERCISES for k in range(5)]
    )
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "d27ace565053"


def test_an_id_is_the_same_however_it_is_typed():
    assert variant_of(student_id(" Zoe\u0308  Ｋ "), "k ") == variant_of(student_id("zoë k"), "k")
    assert len({variant_of("a", ""), variant_of("b", ""), variant_of("a", "k")}) == 3


@pytest.mark.parametrize("answer", [..., None, [], [0.5, ...], QuantumCircuit(1)])
def test_no_answer_records_nothing_and_keeps_an_earlier_one(workbook, solved, answer):
    assert workbook.submit("1b", answer).verdict == "not answered"
    assert not workbook.path.exists()
    workbook.submit("1b", solved["1b"])
    before = workbook.path.read_bytes()
    assert "earlier answer stays" in workbook.submit("1b", answer).remark
    assert workbook.path.read_bytes() == before


def unusable_circuits():
    circuits = [QuantumCircuit(1, 1) for _ in range(6)]
    circuits[0].ry(Parameter("t"), 0)
    circuits[1].measure(0, 0)
    circuits[1].x(0)
    circuits[2].h(0)
    circuits[2].reset(0)
    circuits[3].append(Gate("opaque", 1, []), [0])
    circuits[4].x([0] * (MAX_GATES + 1))
    circuits[5].ry(math.nan, 0)
    return zip(circuits, ["no value", "measures", "resets", "elementary", "limit", "angle"], strict=True)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        *unusable_circuits(),
        (QuantumCircuit(40), "40 qubits"),
        ("0.5", "a circuit, a number"),
        ({"0": 1}, "a circuit, a number"),
        (print, "a circuit, a number"),
        (math.nan, "finite"),
        (0.5 + 0.1j, "real numbers"),
    ],
)
def test_an_unusable_answer_is_explained_and_raises_nothing(workbook, answer, words):
    feedback = workbook.submit("1b", answer)
    assert feedback.verdict == "not recorded"
    assert words in feedback.remark


def test_replacing_a_right_answer_warns(workbook, solved):
    workbook.submit("1e", solved["1e"])
    assert "replaced a right answer" in workbook.submit("1e", 3).remark


def test_notebooks_that_run_at_once_lose_no_answer(workbook):
    threads = [threading.Thread(target=workbook.submit, args=(name, 1.0)) for name in EXERCISES]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert set(json.loads(workbook.path.read_text())["answers"]) == set(EXERCISES)


def test_another_student_s_file_and_a_damaged_one_are_left_alone(workbook, tmp_path):
    workbook.submit("1e", 1)
    with pytest.raises(InputError, match="another ID"):
        Workbook(student="s2", variant=variant_of("s2", ""), folder=tmp_path)
    workbook.path.write_text("{")
    assert "Move it away" in workbook.submit("1e", 2).remark
    assert workbook.path.read_text() == "{"


def test_feedback_shows_a_student_s_text_as_text(workbook):
    assert "<script>" not in workbook.submit("1e", "<script>")._repr_html_()


def test_a_circuit_passes_as_an_instruction_or_as_prepared_for_aer(workbook, solved):
    saving = solved["1b"].copy()
    saving.append(SaveStatevector(1), [0])
    assert fault("1b", saving) is fault("1b", solved["1b"].to_instruction()) is None
    assert "Give the circuit itself" in workbook.submit("1b", Statevector(solved["1b"])).remark
