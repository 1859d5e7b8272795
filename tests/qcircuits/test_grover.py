import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from qiskit.quantum_info import Statevector

from classical.grover import Choice, Schedule
from qcircuits.grover import bound_grover, decode_actions, grover_circuit


@st.composite
def choices(draw):
    actions = draw(st.integers(1, 40))
    valid = draw(st.lists(st.integers(0, actions - 1), min_size=1, unique=True))
    return Choice.of(actions, draw(st.lists(st.sampled_from(valid), min_size=1, unique=True)), valid)


schedules = st.builds(Schedule, st.integers(0, 5), st.floats(-7, 7), st.floats(-7, 7))


def dense_state(choice, schedule):
    """Eq. 37–44, literally."""
    start = np.isin(np.arange(choice.actions), choice.valid) / np.sqrt(len(choice.valid))
    identity = np.eye(choice.actions)
    oracle = identity - (1 - np.exp(1j * schedule.phi1)) * np.diag(
        np.isin(np.arange(choice.actions), choice.marked)
    )
    diffusion = (1 - np.exp(1j * schedule.phi2)) * np.outer(start, start) - identity
    return np.linalg.matrix_power(diffusion @ oracle, schedule.iterations) @ start


def circuit_state(choice, schedule, form):
    circuit = grover_circuit(
        choice.actions,
        choice.marked,
        valid=choice.valid,
        iterations=schedule.iterations,
        form=form,
        measure=False,
    )
    return Statevector(bound_grover(circuit, schedule)).data


def distance_up_to_phase(state, wanted):
    return np.abs(state * np.exp(1j * np.angle(np.vdot(state, wanted))) - wanted).max()


@given(choices(), schedules)
@example(Choice.of(256, [77]), Schedule(3, 1.1, 2.3))
@example(Choice.of(255, range(3, 250, 7)), Schedule(2, -0.4, 2.9))
def test_register_amplitudes_equal_the_dense_matrices(choice, schedule):
    state = circuit_state(choice, schedule, "register")
    wanted = np.zeros(len(state), complex)
    wanted[: len(choice.valid)] = dense_state(choice, schedule)[list(choice.valid)]
    assert distance_up_to_phase(state, wanted) < 1e-12


@given(choices(), schedules)
@example(Choice.of(256, [77]), Schedule(12, 1.1, 2.3))
def test_flag_amplitudes_equal_the_dense_matrices(choice, schedule):
    state, dense = circuit_state(choice, schedule, "flag"), dense_state(choice, schedule)
    marked, others = len(choice.marked), len(choice.unmarked)
    wanted = np.zeros_like(state).reshape(-1, 2 ** (marked - 1).bit_length(), 2)
    # The register that the flag does not point to stays uniform.
    wanted[: max(others, 1), :marked, 1] = dense[list(choice.marked)] / np.sqrt(max(others, 1))
    wanted[:others, :marked, 0] = dense[list(choice.unmarked), None] / np.sqrt(marked)
    assert distance_up_to_phase(state, wanted.ravel()) < 1e-12


@pytest.mark.parametrize("form", ["register", "flag"])
@given(choice=choices(), schedule=schedules)
def test_decoded_outcomes_follow_the_closed_form(form, choice, schedule):
    weights = np.abs(circuit_state(choice, schedule, form)) ** 2
    actions = decode_actions(np.arange(len(weights)), choice, form)
    decoded = np.bincount(actions + 1, weights, minlength=choice.actions + 1)
    assert decoded[0] < 1e-20
    assert decoded[1:] == pytest.approx(np.abs(dense_state(choice, schedule)) ** 2, abs=1e-12)
    assert decoded[1:] == pytest.approx(choice.probabilities(schedule), abs=1e-12)


def test_the_comparison_notices_a_wrong_sign():
    choice = Choice.of(4, [1])
    state = circuit_state(choice, Schedule(1, 1.0, 0.7), "register")
    assert distance_up_to_phase(state, dense_state(choice, Schedule(1, -1.0, -0.7))) > 0.1
