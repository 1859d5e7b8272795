"""Lesson 6: entangled target choice, and when entanglement really helps."""

import math

import numpy as np

from classical.assignment.dissertation.choice import assignment_probabilities, permutations
from classical.checks import Floats

from ..mistakes import (
    DOUBLE_ANGLE,
    REVERSED,
    WRONG_SIGN,
    Formula,
    Quantity,
)
from ..programs import Complexes
from ..questions import NOT_ENTANGLED, Angles, Distribution, Numbers, Question, State
from ..variants import PortableRandom
from .matrices import biased_qubit, normalised, tensor_product


def pair(rng: PortableRandom) -> Question:
    """6a: the state in which two agents always take different targets."""
    p = rng.decimal(0.1, 0.9, 3)

    def state(share: float) -> Complexes:
        return np.array([0, 1j * math.sqrt(share), math.sqrt(1 - share), 0])

    right = state(p)
    return State(
        {"p": p},
        right,
        [
            ("The probabilities are right, but the factor i is missing.", np.abs(right)),
            ("Your agents always agree, so they collide. Flip qubit 1.", right[[2, 0, 0, 1]]),
            (NOT_ENTANGLED, tensor_product(biased_qubit(p), biased_qubit(1 - p))),
        ],
        formula=Formula(state, [p], by_rotation=True),
        separated=[REVERSED, WRONG_SIGN],
    )


def _acceptance(rng: PortableRandom) -> list[list[float]]:
    rows = [rng.decimals(2, 0.1, 0.45) for _ in range(3)]
    return [[first, second, round(1 - first - second, 2)] for first, second in rows]


def choice_rule(rng: PortableRandom) -> Question:
    """6b: the probability of each assignment of three agents."""
    p, orders = np.array(_acceptance(rng)), permutations(3)
    products = p[np.arange(3), orders].prod(axis=1)
    independent = "These multiply the three agents' entries. Follow the scan: a refusal costs 1 − p."
    transposed = assignment_probabilities(p.T, orders)
    return Numbers(
        {"p": p.tolist()},
        assignment_probabilities(p, orders),
        [
            (independent, products),
            (independent, normalised(products)),
            ("Rows and columns are swapped: p[a][j] is agent a, target j.", transposed),
        ],
        quantity=Quantity.PROBABILITY,
    )


def three_agents(rng: PortableRandom) -> Question:
    """6c: a circuit that samples those assignments."""
    p = _acceptance(rng)

    def shares(first: float, second: float, after_zero: float, otherwise: float) -> Floats:
        first_agent = np.array([(1 - first) * (1 - second), first, (1 - first) * second, 0])
        accepts = np.array([otherwise, after_zero, otherwise, 0])
        return np.concatenate([first_agent * (1 - accepts), first_agent * accepts])

    (p00, p01, _), (p10, p11, _), _ = p
    chances = [p00, p01, p11, p10]
    return Distribution(
        {"p": p},
        shares(*chances),
        [
            ("If agent 0 took target 0, agent 1 is offered target 1.", shares(p00, p01, p10, p10)),
            ("Qubit 2's two cases are swapped. Check each ctrl_state.", shares(p00, p01, p10, p11)),
        ],
        formula=Formula(shares, chances, by_rotation=True),
        separated=[REVERSED],
    )


def chsh_round(rng: PortableRandom) -> Question:
    """6d: one round of the CHSH game, on a Bell pair."""
    first, gap = rng.decimal(0.2, 1.2), rng.decimal(0.5, 2.6)
    second = round(first + gap, 2)

    def shares(difference: float) -> Floats:
        agree = math.cos(difference / 2) ** 2
        return normalised([agree, 1 - agree, 1 - agree, agree])

    return Distribution(
        {"alpha": first, "beta": second},
        shares(gap),
        [
            ("One rotation has the wrong sign.", shares(first + second)),
            ("That is the Bell pair alone. Each player must turn their own qubit.", shares(0)),
        ],
        formula=Formula(lambda alpha, beta: shares(beta - alpha), angles=[first, second]),
        separated=[DOUBLE_ANGLE],
    )


def best_angles(rng: PortableRandom) -> Question:
    """6e: the second player's best angles in the CHSH game."""
    first = rng.decimal(0.1, 6.1)
    right = first + np.array([5, 3]) * math.pi / 4
    return Angles(
        {"alpha": [first, round(first + math.pi / 2, 6)]},
        right,
        [
            ("These angles lose as often as possible: they agree where they should differ.", right + math.pi),
            ("The two angles are swapped. The one for the input 0 comes first.", right[::-1]),
            ("These suit α = (0, π/2). Only differences matter, so shift them with α.", right - first),
        ],
        # The share of wins is flat at its top, so a numerical search ends a little off.
        tolerance=0.01,
    )


EXERCISES = (pair, choice_rule, three_agents, chsh_round, best_angles)
