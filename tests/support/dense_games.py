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


def profile(*play):
    return [as_mixture(strategy) for strategy in play]


def payoffs(game, gamma, *play):
    return outcome_probabilities(gamma, profile(*play)) @ game.payoffs


def regret(game, gamma, play, strategies="ewl"):
    return max(reply.regret for reply in best_responses(game, gamma, profile(*play), strategies))


def random_game(rng, players):
    return Game.from_array(rng.normal(size=(2,) * players + (players,)))
