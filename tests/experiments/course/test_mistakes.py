"""The general mistakes, as students make them, and what is said of other wrong answers."""

import numpy as np
import pytest
from qiskit import QuantumCircuit

from qagents.course import Workbook, mistakes
from qagents.course.answers import as_data
from qagents.course.exercises import EXERCISES, question
from qagents.course.questions import Numbers
from qagents.course.submission import parse_answer
from qagents.course.variants import variant_of

VARIANTS = [f"v{number}" for number in range(20)]


def two_patterns(angle, p, pattern):
    circuit = QuantumCircuit(4)
    first, *others = [qubit for qubit in range(4) if pattern[-1 - qubit] == "1"]
    circuit.ry(angle(p), first)
    circuit.cx(first, others)
    return circuit


def pair(angle, p):
    circuit = QuantumCircuit(2)
    circuit.ry(angle(p), 0)
    circuit.s(0)
    circuit.cx(0, 1, ctrl_state=0)
    return circuit


def three_agents(angle, p):
    circuit = QuantumCircuit(3)
    circuit.ry(angle(p[0][0]), 0)
    circuit.cry(angle(p[0][1]), 0, 1, ctrl_state=0)
    circuit.cry(angle(p[1][1]), 0, 2)
    circuit.cry(angle(p[1][0]), 0, 2, ctrl_state=0)
    return circuit


@pytest.mark.parametrize(("name", "build"), [("1f", two_patterns), ("6a", pair), ("6c", three_agents)])
@pytest.mark.parametrize(
    ("angle", "hint"),
    [
        (lambda p: 2 * np.arcsin(p), mistakes.PROBABILITY_FOR_AMPLITUDE),
        (lambda p: 2 * np.arccos(1 - p), mistakes.PROBABILITY_FOR_AMPLITUDE),
        (lambda p: np.arcsin(np.sqrt(p)), mistakes.HALF_ANGLE),
    ],
)
def test_a_mistaken_rotation_is_named(name, build, angle, hint):
    for variant in VARIANTS[:8]:
        asked = question(name, variant)
        assert hint in asked.fault(parse_answer(as_data(build(angle, **asked.given))))


@pytest.mark.parametrize(("name", "entries"), [("1a", ...), ("2d", [1, 2]), ("3c", ...), ("6b", ...)])
def test_amplitudes_of_either_sign_are_named(name, entries):
    for variant in VARIANTS:
        asked = question(name, variant)
        answer = np.array(asked.right, dtype=float, ndmin=1)
        answer[entries] = -np.sqrt(answer[entries])
        # The roots of 0 and 1 differ from them only in their signs.
        is_plain = not asked.agree(np.abs(answer), asked.right)
        words = mistakes.AMPLITUDE_FOR_PROBABILITY if is_plain else "an amplitude may be negative"
        assert words in asked.fault(list(answer))


@pytest.mark.parametrize("name", EXERCISES)
def test_an_arbitrary_answer_is_located_and_gets_no_general_hint(name):
    rng = np.random.default_rng(0)
    for variant in VARIANTS[:8]:
        asked = question(name, variant)
        if asked.formula:
            function, probabilities, angles, _ = asked.formula
            assert asked.agree(np.asarray(function(*probabilities, *angles)), np.asarray(asked.right))
        if isinstance(asked, Numbers):
            answer = np.ravel(asked.right) + 1.01 * asked.tolerance
            assert "too high" in asked.fault(list(answer))
            continue
        answer = QuantumCircuit(mistakes.qubit_count(asked.right))
        for qubit in [*range(answer.num_qubits)] * 2:
            answer.u(*rng.uniform(0, 3, 3), qubit)
            if qubit:
                answer.cx(qubit - 1, qubit)
        fault = asked.fault(parse_answer(as_data(answer)))
        assert "which is too high" in fault or "relative to" in fault
        assert not any(hint in fault for hint in mistakes.GENERAL)


def test_a_wrong_phase_is_located(solved):
    circuit = solved["6a"].copy()
    circuit.p(0.3, 0)
    fault = question("6a", variant_of("s1", "")).fault(parse_answer(as_data(circuit)))
    assert all(words in fault for words in ("phase of", "|01⟩", "|10⟩"))


@pytest.mark.parametrize(
    ("name", "words"), [("1a", "abs(z)**2"), ("3c", "abs(z)**2"), ("8e", "real numbers")]
)
def test_a_complex_number_is_refused_with_the_reason(tmp_path, name, words):
    assert words in Workbook(student="s1", variant="v", folder=tmp_path).submit(name, 0.3 + 0.4j).remark
