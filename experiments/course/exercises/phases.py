"""Lesson 3: φ1, φ2 and exact amplification."""

import math

import numpy as np

from classical.checks import Floats
from classical.grover import Schedule, exact_schedule, marked_probability

from ..questions import REVERSED, WRONG_SIGN, Distribution, Numbers, Question, Unitary, reversed_bits
from ..variants import Draw
from .matrices import diffusion, oracle, side_by_side, uniform
from .oracles import X_ON_ONES


def partial_oracle(draw: Draw) -> Question:
    marked, phi1 = draw.whole(0, 15), draw.real(0.4, 2.8)
    right = oracle(4, [marked], phi1)
    return Unitary(
        {"marked": marked, "phi1": phi1},
        right,
        [
            (REVERSED, reversed_bits(right)),
            (WRONG_SIGN, right.conj()),
            (X_ON_ONES, oracle(4, [15 - marked], phi1)),
            ("That is Grover's oracle, with the phase π. Use phi1.", oracle(4, [marked])),
        ],
    )


def partial_diffusion(draw: Draw) -> Question:
    phi2 = draw.real(0.4, 2.8)
    right = diffusion(uniform(3), phi2)
    minus = side_by_side(*[np.array([1, -1]) / math.sqrt(2)] * 3)
    return Unitary(
        {"phi2": phi2},
        right,
        [
            (WRONG_SIGN, right.conj()),
            ("The phase lands on |111⟩, and belongs on |000⟩. Wrap it in X gates.", diffusion(minus, phi2)),
            ("The H gates on both sides are missing.", oracle(3, [0], phi2)),
            ("That is Grover's diffusion, with the phase π. Use phi2.", diffusion(uniform(3))),
        ],
    )


def predict(draw: Draw) -> Question:
    actions, (phi1, phi2) = draw.whole(5, 12), draw.reals(2, 0.8, 3.0)
    marked = draw.whole(2, actions // 2)
    right = marked_probability(marked / actions, Schedule(1, phi1, phi2))
    return Numbers(
        {"m": actions, "k": marked, "phi1": phi1, "phi2": phi2},
        right,
        [
            (WRONG_SIGN, marked_probability(marked / actions, Schedule(1, phi1, -phi2))),
            ("That is one marked item's probability. Give the total of all k.", right / marked),
            ("That is the size of the amplitude. Square it.", math.sqrt(right)),
        ],
    )


def certainty(draw: Draw) -> Question:
    items = draw.whole(20, 600)
    iterations, phi, _ = exact_schedule(1 / items, 1.0)
    later = 2 * math.asin(math.sin(math.pi / (4 * iterations + 6)) * math.sqrt(items))
    return Numbers(
        {"m": items},
        [iterations, phi],
        [
            ("Over-rotation: at this count, full steps of φ = π turn too far.", [iterations, math.pi]),
            ("That is φ/2.", [iterations, phi / 2]),
            ("That does reach certainty, but one iteration fewer does too.", [iterations + 1, later]),
        ],
    )


def dial(draw: Draw) -> Question:
    marked, wanted = draw.whole(0, 7), draw.real(0.25, 0.75, 3)

    def shares(total: float) -> Floats:
        return np.where(np.arange(8) == marked, total, (1 - total) / 7)

    return Distribution(
        {"marked": marked, "wanted": wanted},
        shares(wanted),
        [
            (REVERSED, reversed_bits(shares(wanted))),
            ("Over-rotation: a full Grover step overshoots. Use a phase below π.", shares(25 / 32)),
            (
                "A wrong sign of phase: the oracle and the diffusion turn opposite ways. Give both +φ.",
                shares(marked_probability(1 / 8, _opposed(exact_schedule(1 / 8, wanted)))),
            ),
            ("The state is still uniform. It needs both the oracle and the diffusion.", shares(1 / 8)),
        ],
    )


def _opposed(schedule: Schedule) -> Schedule:
    return schedule._replace(phi2=-schedule.phi2)


EXERCISES = (partial_oracle, partial_diffusion, predict, certainty, dial)
