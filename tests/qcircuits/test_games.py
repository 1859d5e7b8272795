from functools import reduce

import numpy as np
import pytest
from qiskit.quantum_info import Operator, Statevector
from scipy.linalg import expm

from classical.games import Strategy, as_mixture, outcome_probabilities
from classical.games.coordination import COORDINATION_GAMES
from classical.games.decision import decision_state
from qcircuits import Runner, bell_game_circuit, decision_circuit, ewl_circuit, ewl_values
from qcircuits.games import bound_ewl, count_outcomes
from qcircuits.running import circuit_cost


def unmeasured(circuit):
    """Without its measurements, and with player 0 as the leftmost factor."""
    return circuit.remove_final_measurements(inplace=False).reverse_bits()


@pytest.mark.parametrize("players", range(2, 8))
def test_the_circuit_is_the_protocols_operator(players):
    angles = np.random.default_rng(players).uniform(-3, 3, (players, 3))
    generator = (-1j if players % 2 else 1) * reduce(np.kron, [np.array([[0, 1], [-1, 0]])] * players)
    gate = expm(0.35j * generator)
    expected = gate.conj().T @ reduce(np.kron, [Strategy(*row).matrix for row in angles]) @ gate
    assert Operator(unmeasured(bound_ewl(0.7, angles))).equiv(expected)


@pytest.mark.parametrize("players", [2, 3, 10, 12])
def test_shots_follow_the_closed_form(players, fits):
    angles = np.random.default_rng(1).uniform(0, 1.2, (players, 3))
    angles[::2, 0] += 2
    codes = Runner("aer", seed=1).sample(ewl_circuit(players), 30_000, ewl_values(0.7, angles))
    counts = count_outcomes(codes, players).reshape(2 ** min(players, 4), -1).sum(axis=1)
    profile = [as_mixture(row) for row in angles]
    exact = outcome_probabilities(0.7, profile).reshape(len(counts), -1).sum(axis=1)
    assert fits(counts, exact)
    assert not fits(counts, outcome_probabilities(0.7, profile[::-1]).reshape(len(counts), -1).sum(axis=1))


def test_a_wrong_sign_of_gamma_would_be_seen(fits):
    angles = [(0.9, 0.4, 0), (2.1, 1.2, 0)]
    counts = count_outcomes(
        Runner("aer", seed=2).sample(ewl_circuit(), 8000, ewl_values([0.7, -0.7], angles)), 2
    )
    reference = [0.117499, 0.401585, 0.037615, 0.443302]
    assert fits(counts[0], reference)
    assert not fits(counts[1], reference)


def test_a_device_keeps_the_entangling_gates():
    runner = Runner("fake_kingston", seed=1)
    assert circuit_cost(ewl_circuit(), runner).two_qubit_gates == 4
    assert circuit_cost(bound_ewl(1.0, [(0, np.pi / 2, 0)] * 2), runner).two_qubit_gates == 4
    assert circuit_cost(ewl_circuit(5), runner).two_qubit_gates == 16


def test_the_decision_circuit_prepares_the_models_state():
    bound = decision_circuit().assign_parameters({"gamma": 0.7, "theta": 2.1})
    assert Statevector(unmeasured(bound)).data == pytest.approx(decision_state(0.7, 2.1))


@pytest.mark.parametrize("game", COORDINATION_GAMES.values())
def test_the_bell_circuit_gives_the_closed_form(game):
    for angles, expected in zip(game.input_angles, game.probabilities(), strict=True):
        state = Statevector(unmeasured(bell_game_circuit().assign_parameters(angles)))
        assert state.probabilities() == pytest.approx(expected)


@pytest.mark.parametrize("backend", ["aer", "fake_kingston"])
def test_expressions_evaluated_beforehand_give_the_same_shots(backend, monkeypatch):
    rng = np.random.default_rng(0)
    values = ewl_values(rng.random(100), rng.uniform(-3, 3, (100, 3, 3)))
    beforehand = Runner(backend, seed=1).sample(ewl_circuit(3), 20, values)
    monkeypatch.setattr("qcircuits.running.aer.with_plain_parameters", lambda task: task)
    assert np.array_equal(Runner(backend, seed=1).sample(ewl_circuit(3), 20, values), beforehand)
