"""The EWL protocol by dense matrices, and shorthands for the tests of games."""

from functools import reduce

import numpy as np
from hypothesis import strategies as st
from numpy import pi
from scipy.linalg import expm

from classical.games import (
    Game,
    as_game,
    as_mixture,
    best_responses,
    outcome_probabilities,
)

DEFECT = np.array([[0, 1], [-1, 0]])
DILEMMA = as_game("prisoners-dilemma")
seeds = st.integers(0, 2**32)
angles = st.floats(-pi, pi)


def unitary(theta, phi, psi=0.0):
    stay, flip = np.exp(1j * phi) * np.cos(theta / 2), np.exp(1j * psi) * np.sin(theta / 2)
    return np.array([[stay, flip], [-np.conj(flip), np.conj(stay)]])


def entangler(gamma, players):
    return expm(0.5j * gamma * (-1j if players % 2 else 1) * reduce(np.kron, [DEFECT] * players))


def dense_state(gamma, matrices):
    gate = entangler(gamma, len(matrices))
    return (gate.conj().T @ reduce(np.kron, matrices) @ gate)[:, 0]


def dense_channel(density, qubit, kind, p):
    """The channel as the manual words it."""
    players = len(density).bit_length() - 1

    def apply(matrix):
        whole = reduce(np.kron, [matrix if k == qubit else np.eye(2) for k in range(players)])
        return whole @ density @ whole.conj().T

    if kind == "dephasing":
        return (1 - p) * density + p * apply(np.diag([1, -1]))
    if kind == "damping":
        return apply(np.diag([1, np.sqrt(1 - p)])) + p * apply(np.array([[0, 1], [0, 0]]))
    return (1 - p) * density + p / 2 * sum(map(apply, np.eye(4).reshape(4, 2, 2)))


def dense_probabilities(gamma, angles, channel, name="yy"):
    players, gate = len(angles), entangler(gamma, len(angles))
    matrices = [unitary(*each) for each in angles]
    if name == "xx":
        gate = expm(0.5j * gamma * reduce(np.kron, [np.abs(DEFECT)] * players))
        matrices = [matrix * [[1, 1j], [-1j, 1]] for matrix in matrices]
    density = np.outer(gate[:, 0], gate[:, 0].conj())
    for kind, p in channel.items():
        for qubit in range(players):
            density = dense_channel(density, qubit, kind, p)
    rest = gate.conj().T @ reduce(np.kron, matrices)
    return np.diag(rest @ density @ rest.conj().T).real


def profile(*play):
    return [as_mixture(strategy) for strategy in play]


def payoffs(game, gamma, *play):
    return outcome_probabilities(gamma, profile(*play)) @ game.payoffs


def regret(game, gamma, play, strategies="ewl"):
    return max(reply.regret for reply in best_responses(game, gamma, profile(*play), strategies))


def random_game(rng, players):
    return Game.from_array(rng.normal(size=(2,) * players + (players,)))
