"""Lesson 3: φ1, φ2 and exact amplification."""

import math

import numpy as np

from classical.checks import Floats
from classical.grover import Schedule, exact_schedule, marked_probability

from ..mistakes import (
    AMPLITUDE_FOR_PROBABILITY,
    REVERSED,
    WRONG_SIGN,
    Formula,
    Quantity,
)
from ..questions import Distribution, Numbers, Question, Unitary
from ..variants import PortableRandom
from .matrices import amplified, diffusion, oracle, tensor_product, uniform
from .oracles import X_ON_ONES


def partial_oracle(rng: PortableRandom) -> Question:
    """3a: an oracle with the phase φ1."""
    marked, phi1 = rng.integer(0, 15), rng.decimal(0.4, 2.8)
    return Unitary(
        {"marked": marked, "phi1": phi1},
        oracle(4, [marked], phi1),
        [
            (X_ON_ONES, oracle(4, [15 - marked], phi1)),
            ("That is Grover's oracle, with the phase π. Use phi1.", oracle(4, [marked])),
        ],
        formula=Formula(lambda phase: oracle(4, [marked], phase), angles=[phi1]),
        separated=[REVERSED],
    )


def partial_diffusion(rng: PortableRandom) -> Question:
    """3b: a diffusion with the phase φ2."""
    phi2 = rng.decimal(0.4, 2.8)
    minus = tensor_product(*[np.array([1, -1]) / math.sqrt(2)] * 3)
    return Unitary(
        {"phi2": phi2},
        diffusion(uniform(3), phi2),
        [
            ("The phase lands on |111⟩, and belongs on |000⟩. Wrap it in X gates.", diffusion(minus, phi2)),
            ("The H gates on both sides are missing.", oracle(3, [0], phi2)),
            ("That is Grover's diffusion, with the phase π. Use phi2.", diffusion(uniform(3))),
        ],
        formula=Formula(lambda phase: diffusion(uniform(3), phase), angles=[phi2]),
    )


def one_iteration(rng: PortableRandom) -> Question:
    """3c: the marked items' probability after one iteration (Rajagopal, Eq. 44)."""
    actions, (phi1, phi2) = rng.integer(5, 12), rng.decimals(2, 0.8, 3.0)
    marked = rng.integer(2, actions // 2)
    right = marked_probability(marked / actions, Schedule(1, phi1, phi2))

    def total(inside: float, outside: float, phase: float) -> float:
        return float(abs(amplified(np.sqrt([inside, outside]), [0], phi1, phase)[0]) ** 2)

    return Numbers(
        {"m": actions, "k": marked, "phi1": phi1, "phi2": phi2},
        right,
        [("That is one marked item's probability. Give the total of all k.", right / marked)],
        quantity=Quantity.PROBABILITY,
        formula=Formula(total, [marked / actions, 1 - marked / actions], [phi2]),
        separated=[WRONG_SIGN, AMPLITUDE_FOR_PROBABILITY],
    )


def exact_search(rng: PortableRandom) -> Question:
    """3d: the fewest iterations, and the phase, that find one of m items with certainty."""
    items = rng.integer(20, 600)
    iterations, phi, _ = exact_schedule(1 / items, 1.0)
    later = 2 * math.asin(math.sin(math.pi / (4 * iterations + 6)) * math.sqrt(items))
    return Numbers(
        {"m": items},
        [iterations, phi],
        [
            ("Over-rotation: at this count, full steps of φ = π turn too far.", [iterations, math.pi]),
            ("That does reach certainty, but one iteration fewer does too.", [iterations + 1, later]),
        ],
        quantity=[Quantity.NUMBER, Quantity.ANGLE],
        formula=Formula(lambda share: exact_schedule(share, 1.0)[:2], [1 / items]),
    )


def wanted_probability(rng: PortableRandom) -> Question:
    """3e: give one of eight items a wanted probability."""
    marked, wanted = rng.integer(0, 7), rng.decimal(0.25, 0.75, 3)

    def shares(total: float) -> Floats:
        return np.where(np.arange(8) == marked, total, (1 - total) / 7)

    schedule = exact_schedule(1 / 8, wanted)
    return Distribution(
        {"marked": marked, "wanted": wanted},
        shares(wanted),
        [
            ("Over-rotation: a full Grover step overshoots. Use a phase below π.", shares(25 / 32)),
            (
                "A wrong sign of phase: the oracle and the diffusion turn opposite ways. Give both +φ.",
                shares(marked_probability(1 / 8, schedule._replace(phi2=-schedule.phi2))),
            ),
            ("The state is still uniform. It needs both the oracle and the diffusion.", shares(1 / 8)),
        ],
        formula=Formula(shares, [wanted]),
        separated=[REVERSED],
    )


EXERCISES = (partial_oracle, partial_diffusion, one_iteration, exact_search, wanted_probability)
