"""The lessons' pictures stay readable with many qubits, and say what they leave out."""

import itertools

import numpy as np
import pytest
from matplotlib import pyplot
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector, random_statevector

from qagents.course import pictures


@pytest.fixture
def drawn(monkeypatch):
    """Call a picture, and give its figure, and the height of each bar of its last panel by label."""
    shown = []
    monkeypatch.setattr(pictures, "display", shown.append)

    def draw(picture, *arguments):
        picture(*arguments)
        axes = shown[-1].axes[-1]
        labels = [label.get_text() for label in axes.get_xticklabels()]
        return shown[-1], dict(zip(labels, axes.containers[0].datavalues, strict=True))

    yield draw
    pyplot.close("all")


def test_a_few_outcomes_of_six_qubits_are_named(drawn):
    circuit = QuantumCircuit(6)
    circuit.x(0)
    circuit.h(4)
    figure, bars = drawn(pictures.show_state, circuit)
    assert bars == pytest.approx({"000001": 0.5, "010001": 0.5, "others": 0})
    assert "other 62 outcomes" in figure.get_supxlabel()


def test_a_marked_code_is_shown_though_its_probability_is_the_same(drawn):
    amplitudes = np.full(1024, 1 / 32)
    assert drawn(pictures.show_state, Statevector(amplitudes))[1] == pytest.approx({"all": 1 / 1024})
    amplitudes[6] *= -1
    figure, bars = drawn(pictures.show_state, Statevector(amplitudes))
    assert list(bars) == ["0000000110", "others"]
    assert figure.axes[0].containers[0].datavalues == pytest.approx([-1 / 32, 1 / 32])


@pytest.mark.parametrize("qubits", [3, 4, 6, 12])
def test_any_state_shows_its_likeliest_outcomes_with_labels_apart(drawn, qubits):
    state = random_statevector(2**qubits, seed=qubits)
    likeliest = dict(sorted(state.probabilities_dict().items(), key=lambda item: -item[1])[:16])
    figure, bars = drawn(pictures.show_state, state)
    assert bars == pytest.approx(likeliest)
    assert (f"{sum(likeliest.values()):.1%}" in figure.get_supxlabel()) == (qubits > 4)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[-1].get_xticklabels()]
    assert not any(one.overlaps(other) for one, other in itertools.pairwise(boxes))


def test_many_counts_keep_an_outcome_that_was_expected_and_not_seen(drawn):
    counts = {f"{code:06b}": code for code in range(1, 64)}
    _, bars = drawn(pictures.show_counts, counts, {"000000": 1.0})
    assert bars == pytest.approx({"000000": 0} | {f"{code:06b}": code / 2016 for code in range(49, 64)})
