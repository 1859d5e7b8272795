"""Lesson 6: entangled target choice, and when entanglement really helps."""

import math

import numpy as np

from classical.assignment.dissertation.choice import assignment_probabilities, permutations
from classical.checks import Floats

from ..questions import (
    NOT_ENTANGLED,
    REVERSED,
    WRONG_SIGN,
    Angles,
    Distribution,
    Numbers,
    Question,
    State,
    reversed_bits,
)
from ..variants import Draw
from .matrices import coin, normalised, side_by_side


def pair(draw: Draw) -> Question:
    p = draw.real(0.1, 0.9, 3)
    right = np.array([0, 1j * math.sqrt(p), math.sqrt(1 - p), 0])
    return State(
        {"p": p},
        right,
        [
            (REVERSED, reversed_bits(right)),
            (WRONG_SIGN, right.conj()),
            ("The probabilities are right, but the factor i is missing.", np.abs(right)),
            ("Your agents always agree, so they collide. Flip qubit 1.", right[[2, 0, 0, 1]]),
            (NOT_ENTANGLED, side_by_side(coin(p), coin(1 - p))),
        ],
    )


def _acceptance(draw: Draw) -> list[list[float]]:
    rows = [draw.reals(2, 0.1, 0.45) for _ in range(3)]
    return [[first, second, round(1 - first - second, 2)] for first, second in rows]


def choice_rule(draw: Draw) -> Question:
    p, orders = np.array(_acceptance(draw)), permutations(3)
    products = p[np.arange(3), orders].prod(axis=1)
    independent = "These multiply the three agents' entries. Follow the scan: a refusal costs 1 − p."
    return Numbers(
        {"p": p.tolist()},
        assignment_probabilities(p, orders),
        [
            (independent, products),
            (independent, normalised(products)),
            (
                "Rows and columns are swapped: p[a][j] is agent a, target j.",
                assignment_probabilities(p.T, orders),
            ),
        ],
    )


def three_agents(draw: Draw) -> Question:
    p = _acceptance(draw)

    def shares(second: float, after_zero: float, otherwise: float) -> Floats:
        first_agent = np.array([(1 - p[0][0]) * (1 - second), p[0][0], (1 - p[0][0]) * second, 0])
        accepts = np.array([otherwise, after_zero, otherwise, 0])
        return np.concatenate([first_agent * (1 - accepts), first_agent * accepts])

    right = shares(p[0][1], p[1][1], p[1][0])
    return Distribution(
        {"p": p},
        right,
        [
            (REVERSED, reversed_bits(right)),
            ("If agent 0 took target 0, agent 1 is offered target 1.", shares(p[0][1], p[1][0], p[1][0])),
            ("Qubit 2's two cases are swapped. Check each ctrl_state.", shares(p[0][1], p[1][0], p[1][1])),
        ],
    )


def one_round(draw: Draw) -> Question:
    first, gap = draw.real(0.2, 1.2), draw.real(0.5, 2.6)
    second = round(first + gap, 2)

    def shares(difference: float) -> Floats:
        agree = math.cos(difference / 2) ** 2
        return normalised([agree, 1 - agree, 1 - agree, agree])

    return Distribution(
        {"alpha": first, "beta": second},
        shares(gap),
        [
            ("One rotation has the wrong sign.", shares(first + second)),
            ("The angles are doubled. Give them to RY as they are.", shares(2 * gap)),
            ("That is the Bell pair alone. Each player must turn their own qubit.", shares(0)),
        ],
    )


def best_angles(draw: Draw) -> Question:
    first = draw.real(0.1, 6.1)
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


EXERCISES = (pair, choice_rule, three_agents, one_round, best_angles)
