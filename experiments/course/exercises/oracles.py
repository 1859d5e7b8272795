"""Lesson 2: phase oracles and Grover."""

import math

import numpy as np

from ..mistakes import (
    REVERSED,
    Formula,
    Quantity,
)
from ..programs import Complexes, u_matrix
from ..questions import Numbers, Question, State, Unitary
from ..variants import PortableRandom
from .matrices import basis_state, diffusion, oracle, tensor_product, uniform

OVER_ROTATION = "Over-rotation: with too many iterations, the state has turned past the marked ones."
UNDER_ROTATION = "Under-rotation: with too few iterations, the state has not reached the marked ones yet."
X_ON_ONES = "The X gates belong on the qubits whose bit is 0, and yours are on those whose bit is 1."


def phase_oracle(rng: PortableRandom) -> Question:
    """2a: flip the signs of three codes of four qubits."""
    marked = sorted(rng.sample(3, range(16)))
    right = oracle(4, marked)
    return Unitary(
        {"marked": marked},
        right,
        [
            (X_ON_ONES, oracle(4, [15 - code for code in marked])),
            *(("Only one of the codes is marked. Mark each in turn.", oracle(4, [code])) for code in marked),
        ],
        separated=[REVERSED],
    )


def inversion_about_the_mean(rng: PortableRandom) -> Question:
    """2b: the amplitudes after one oracle and one diffusion."""
    vector = np.array(rng.decimals(4, 0.2, 1.0))
    amplitudes, marked = (vector / np.linalg.norm(vector)).round(3), rng.integer(0, 3)
    flipped = oracle(2, [marked]).real @ amplitudes
    return Numbers(
        {"amplitudes": amplitudes.tolist(), "marked": marked},
        2 * flipped.mean() - flipped,
        [
            ("The oracle is missing: flip the marked sign first.", 2 * amplitudes.mean() - amplitudes),
            ("Take the mean after the oracle has flipped the sign.", 2 * amplitudes.mean() - flipped),
            ("A reflection about the mean is 2·mean − a, not mean − a.", flipped.mean() - flipped),
            ("That is the same state, but the exercise asks for 2·mean − a.", flipped - 2 * flipped.mean()),
        ],
        quantity=Quantity.AMPLITUDE,
    )


def reflection(rng: PortableRandom) -> Question:
    """2c: reflect about the product state A|000⟩."""
    angles = rng.decimals(3, 0.4, 2.7)
    prepare = tensor_product(*map(u_matrix, angles))

    def about(*turns: float) -> Complexes:
        return diffusion(tensor_product(*map(u_matrix, turns))[:, 0])

    return Unitary(
        {"angles": angles},
        diffusion(prepare[:, 0]),
        [
            ("The order is wrong: undo A first, and apply A last.", diffusion(prepare.T[:, 0])),
            ("The middle step flips the sign of |111⟩, and should flip |000⟩.", diffusion(prepare[:, 7])),
            ("A must be undone at the start: negate its angles.", prepare @ oracle(3, [0]) @ prepare),
            ("That reflects about the uniform state. Use your own A in place of H.", diffusion(uniform(3))),
        ],
        formula=Formula(about, angles=angles),
        separated=[REVERSED],
    )


def iteration_count(rng: PortableRandom) -> Question:
    """2d: the best count of iterations, and the probabilities after it and after twice as many."""
    items, marked = rng.integer(200, 5000), rng.integer(2, 6)
    share = marked / items

    def answer(share: float, extra: int = 0) -> list[float]:
        theta = math.asin(math.sqrt(share))
        count = best_iterations(theta) + extra
        return [count, *(math.sin((2 * iterations + 1) * theta) ** 2 for iterations in (count, 2 * count))]

    return Numbers(
        {"m": items, "k": marked},
        answer(share),
        [(OVER_ROTATION, answer(share, 1)), (UNDER_ROTATION, answer(share, -1))],
        quantity=[Quantity.NUMBER, Quantity.PROBABILITY, Quantity.PROBABILITY],
        formula=Formula(answer, [share]),
    )


def grover_search(rng: PortableRandom) -> Question:
    """2e: Grover's search on five qubits."""
    marked = sorted(rng.sample(rng.integer(2, 3), range(32)))
    theta = math.asin(math.sqrt(len(marked) / 32))
    best = best_iterations(theta)
    inside = sum(basis_state(5, code) for code in marked)

    def after(iterations: int) -> Complexes:
        angle = (2 * iterations + 1) * theta
        factors = np.where(inside, math.sin(angle) / math.sin(theta), math.cos(angle) / math.cos(theta))
        return factors * uniform(5)

    return State(
        {"marked": marked},
        after(best),
        [
            ("The oracle alone changes no probability. Add the diffusion.", oracle(5, marked) @ uniform(5)),
            *((OVER_ROTATION, after(count)) for count in range(best + 1, 2 * best + 3)),
            *((UNDER_ROTATION, after(count)) for count in range(best)),
        ],
        separated=[REVERSED],
    )


def best_iterations(theta: float) -> int:
    """The count j that brings (2j + 1)θ nearest to π/2."""
    return round(math.pi / (4 * theta) - 0.5)


EXERCISES = (phase_oracle, inversion_about_the_mean, reflection, iteration_count, grover_search)
