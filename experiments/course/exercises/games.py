"""Lesson 5: the games of Eisert, Wilkens and Lewenstein. Player k is qubit k, and C is 0."""

import math

import numpy as np

from classical.games import Strategy

from ..mistakes import (
    REVERSED,
    Formula,
    Quantity,
)
from ..programs import Complexes
from ..questions import Numbers, Question, State, Unitary
from ..variants import PortableRandom
from .matrices import tensor_product

DEFECT = Strategy(math.pi).matrix
PAULI_X = np.array([[0, 1], [1, 0]], dtype=complex)


def entangler(gamma: float, flip: Complexes = DEFECT) -> Complexes:
    """J = exp(iγ·D⊗D/2), of shape (4, 4), with `flip` for D (Rajagopal, Eq. 152)."""
    return math.cos(gamma / 2) * np.eye(4) + 1j * math.sin(gamma / 2) * tensor_product(flip, flip)


def _move(theta: float, phi: float) -> Complexes:
    return Strategy(theta, phi).matrix


def entangled_start(rng: PortableRandom) -> Question:
    """5a: prepare J|00⟩."""
    gamma = rng.decimal(0.3, 1.5, 3)
    return State(
        {"gamma": gamma},
        entangler(gamma)[:, 0],
        formula=Formula(lambda angle: entangler(angle)[:, 0], angles=[gamma]),
    )


def strategy(rng: PortableRandom) -> Question:
    """5b: the strategy U(θ, φ) of Rajagopal's Eq. 148."""
    theta, phi = rng.decimal(0.4, 2.7), rng.decimal(0.2, 1.4)
    return Unitary(
        {"theta": theta, "phi": phi},
        Strategy(theta, phi).matrix,
        formula=Formula(_move, angles=[theta, phi]),
    )


def whole_game(rng: PortableRandom) -> Question:
    """5c: the final state of the game, after J, both moves and J†."""
    gamma = rng.decimal(0.4, 1.4)
    moves = [(rng.decimal(0.4, 2.7), rng.decimal(0.2, 1.4)) for _ in range(2)]
    both = tensor_product(*(Strategy(*move).matrix for move in moves))
    forth, back = entangler(gamma), entangler(-gamma)

    def final(angle: float, *turns: float) -> Complexes:
        played = tensor_product(_move(*turns[:2]), _move(*turns[2:]))
        return entangler(-angle) @ played @ entangler(angle)[:, 0]

    with_x = [entangler(-sign * gamma, PAULI_X) @ both @ entangler(sign * gamma, PAULI_X) for sign in (1, -1)]
    return State(
        {"gamma": gamma, "move0": moves[0], "move1": moves[1]},
        final(gamma, *moves[0], *moves[1]),
        [
            ("A missing disentangler: the referee applies J† before measuring.", both @ forth[:, 0]),
            ("The disentangler is J† = J(−γ), and you applied J(γ) again.", forth @ both @ forth[:, 0]),
            ("The game is not entangled: J and J† are missing.", both[:, 0]),
            ("A wrong sign of phase: J and J† have changed places.", forth @ both @ back[:, 0]),
            *(("With this D, the entangler is RYY and not RXX.", game[:, 0]) for game in with_x),
        ],
        formula=Formula(final, angles=[gamma, *moves[0], *moves[1]]),
        separated=[REVERSED],
    )


def payoffs(rng: PortableRandom) -> Question:
    """5d: both players' mean payoffs, from counts."""
    counts = rng.counts(2)
    shares = np.array(list(counts.values())) / sum(counts.values())
    right = np.array([[3, 5, 0, 1], [3, 0, 5, 1]]) @ shares
    return Numbers(
        {"counts": counts},
        right,
        [
            ("Reversed bits: '01' means that player 0 defects and player 1 cooperates.", right[::-1]),
            ("These are totals. Divide by the number of shots.", right * sum(counts.values())),
        ],
    )


def threshold(rng: PortableRandom) -> Question:
    """5e: the γ from which defecting against Q no longer pays."""
    temptation, reward, sucker = rng.decimal(4.2, 6, 1), rng.decimal(3.3, 4, 1), rng.decimal(0, 0.5, 1)
    share = (temptation - reward) / (temptation - sucker)
    return Numbers(
        {"T": temptation, "R": reward, "S": sucker},
        math.asin(math.sqrt(share)),
        [
            ("That is sin²γ. Solve it for γ.", share),
            ("The sine and the cosine are swapped: at γ = 0, defecting pays T.", math.acos(math.sqrt(share))),
            ("Take the square root before the arcsine.", math.asin(share)),
        ],
        quantity=Quantity.ANGLE,
    )


def counter_strategy(rng: PortableRandom) -> Question:
    """5f: the move in SU(2) that undoes the other's, and then defects."""
    theta, phi = rng.decimal(0.4, 2.7), rng.decimal(0.2, 1.4)
    theirs, s_gate = Strategy(theta, phi).matrix, np.diag([1, 1j])
    undo = s_gate @ theirs.conj() @ s_gate.conj()
    swapped = DEFECT @ s_gate.conj() @ theirs.conj() @ s_gate
    return Unitary(
        {"theta": theta, "phi": phi},
        DEFECT @ undo,
        [
            ("That undoes their move, and the outcome is CC. Now defect as well.", undo),
            ("The order is wrong: in a product of matrices, the rightmost acts first.", undo @ DEFECT),
            ("A wrong sign of phase: the gates s and sdg have changed places.", swapped),
            ("Their move must be conjugated: negate φ.", DEFECT @ s_gate @ theirs @ s_gate.conj()),
        ],
    )


EXERCISES = (entangled_start, strategy, whole_game, payoffs, threshold, counter_strategy)
