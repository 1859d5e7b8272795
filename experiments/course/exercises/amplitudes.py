"""Lesson 1: amplitudes, shots and bit order."""

import math

import numpy as np

from ..mistakes import (
    HALF_ANGLE,
    PROBABILITY_FOR_AMPLITUDE,
    REVERSED,
    Formula,
    Quantity,
    reversed_bits,
)
from ..programs import Complexes, u_matrix
from ..questions import Numbers, Question, State
from ..variants import PortableRandom
from .matrices import basis_state, biased_qubit, normalised, tensor_product


def born_rule(rng: PortableRandom) -> Question:
    """1a: the probabilities of an unnormalised vector."""
    a, b, c, d = rng.sample(4, range(1, 10))
    vector = [a, complex(b, c), -d, complex(c, -a)]
    sizes = np.abs(vector)
    return Numbers(
        {"vector": vector},
        normalised(sizes**2),
        [("The probabilities must add up to 1. Normalise the vector first.", sizes**2)],
        quantity=Quantity.PROBABILITY,
    )


def one_qubit(rng: PortableRandom) -> Question:
    """1b: prepare √(1 − p)|0⟩ + exp(iφ)√p|1⟩."""
    p, phi = rng.decimal(0.1, 0.9), rng.decimal(0.4, 2.7)
    return State(
        {"p": p, "phi": phi},
        biased_qubit(p, phi),
        [
            ("You gave the probability p to |0⟩, and it belongs to |1⟩.", biased_qubit(1 - p, phi)),
            (
                "The phase is missing. A phase gate does nothing to |0⟩, so it must come after RY.",
                biased_qubit(p),
            ),
        ],
        formula=Formula(biased_qubit, [p], [phi], by_rotation=True),
        separated=[HALF_ANGLE, PROBABILITY_FOR_AMPLITUDE],
    )


def write_a_number(rng: PortableRandom) -> Question:
    """1c: write a number into six qubits, and apply H to one of them."""
    number, place = rng.integer(1, 62), rng.integer(0, 5)

    def state(code: int, qubit: int) -> Complexes:
        bits = [basis_state(1, (code >> k) & 1) for k in range(6)]
        bits[qubit] = u_matrix(math.pi / 2, 0, math.pi) @ bits[qubit]
        return tensor_product(*bits)

    right = state(number, 5 - place)
    return State(
        {"number": number, "place": place},
        right,
        [
            (REVERSED, reversed_bits(state(number, place))),
            ("Reversed bits for the H gate: the leftmost character is qubit 5.", state(number, place)),
            ("You flipped the qubits whose bit is 0.", state(63 - number, 5 - place)),
        ],
        separated=[REVERSED],
    )


def read_counts(rng: PortableRandom) -> Question:
    """1d: each qubit's share of ones, from counts."""
    counts = rng.counts(3)
    ones = np.array([sum(n for bits, n in counts.items() if bits[-1 - k] == "1") for k in range(3)])
    shares = ones / sum(counts.values())
    return Numbers(
        {"counts": counts},
        shares,
        [
            (REVERSED, shares[::-1]),
            ("These are counts. Divide them by the number of shots.", ones),
            ("These are the shares of 0, and the exercise asks for 1.", 1 - shares),
        ],
        quantity=Quantity.PROBABILITY,
    )


def shots_needed(rng: PortableRandom) -> Question:
    """1e: the shots N at which the standard error √(p(1 − p)/N) is as wanted."""
    p, error = rng.decimal(0.1, 0.9), rng.decimal(0.002, 0.009, 4)
    return Numbers(
        {"p": p, "error": error},
        p * (1 - p) / error**2,
        [
            ("The error falls as 1/√N, not as 1/N.", math.sqrt(p * (1 - p)) / error),
            ("Square the error as well when you solve for N.", p * (1 - p) / error),
        ],
        tolerance=1.0,
    )


def two_pattern_state(rng: PortableRandom) -> Question:
    """1f: prepare √(1 − p)|0000⟩ + √p|pattern⟩."""
    p = rng.decimal(0.1, 0.9)
    (pattern,) = rng.sample(1, [0b0011, 0b0101, 0b0111, 0b1010, 0b1011, 0b1100, 0b1101])

    def state(share: float) -> Complexes:
        return math.sqrt(1 - share) * basis_state(4, 0) + math.sqrt(share) * basis_state(4, pattern)

    return State(
        {"p": p, "pattern": f"{pattern:04b}"},
        state(p),
        formula=Formula(state, [p], by_rotation=True),
    )


EXERCISES = (born_rule, one_qubit, write_a_number, read_counts, shots_needed, two_pattern_state)
