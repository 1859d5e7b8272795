"""The checks that a student runs, and what they record."""

import json
import math
import threading

import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter
from qiskit.quantum_info import Statevector
from qiskit_aer.library import SaveStatevector

from qagents import InputError
from qagents.course import Workbook
from qagents.course.answers import as_data
from qagents.course.exercises import EXERCISES, question
from qagents.course.programs import MAX_GATES
from qagents.course.submission import parse_answer
from qagents.course.variants import variant_of

VARIANT = variant_of("s1", "")


@pytest.fixture
def workbook(tmp_path):
    return Workbook(student="s1", variant=VARIANT, folder=tmp_path)


def fault(name, answer, variant=VARIANT):
    return question(name, variant).fault(parse_answer(as_data(answer)))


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
        (0.5 + 0.1j, "needs a circuit"),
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
