"""Lesson 7: noise and hardware."""

import math

import numpy as np

from classical.statistics import hellinger_fidelity

from ..mistakes import (
    REVERSED,
    Formula,
    Quantity,
)
from ..programs import Complexes
from ..questions import Numbers, Question, Unitary
from ..variants import PortableRandom
from .matrices import normalised, oracle


def fidelity(rng: PortableRandom) -> Question:
    """7a: the Hellinger fidelity of counts."""
    marked, total, counts = rng.integer(0, 3), rng.decimal(0.55, 0.91), rng.counts(2)
    exact = {bits: total if int(bits, 2) == marked else round((1 - total) / 3, 6) for bits in counts}
    right = hellinger_fidelity([*exact.values()], [*counts.values()])
    overlap = normalised([*counts.values()]) @ [*exact.values()]
    return Numbers(
        {"exact": exact, "counts": counts},
        right,
        [
            ("Square the sum.", math.sqrt(right)),
            ("Divide the counts by the number of shots first.", right * sum(counts.values())),
            ("Take the root of each product before adding.", overlap),
        ],
    )


def error_budget(rng: PortableRandom) -> Question:
    """7b: the probability that no gate and no readout fails."""
    gates, gate_error = rng.integer(40, 200), rng.decimal(0.002, 0.008, 4)
    qubits, readout_error = rng.integer(3, 9), rng.decimal(0.008, 0.03, 3)
    right = (1 - gate_error) ** gates * (1 - readout_error) ** qubits
    first_order = 1 - gates * gate_error - qubits * readout_error
    return Numbers(
        {"gates": gates, "gate_error": gate_error, "qubits": qubits, "readout_error": readout_error},
        right,
        [
            ("That is the chance of at least one error.", 1 - right),
            ("The readout is missing.", (1 - gate_error) ** gates),
            ("Chances of success multiply. Errors add only while they are tiny.", first_order),
        ],
        quantity=Quantity.PROBABILITY,
    )


def routing(rng: PortableRandom) -> Question:
    """7c: a controlled phase between the ends of a line of three qubits."""
    phi = rng.decimal(0.4, 2.8)
    right = oracle(3, [0b101, 0b111], phi)
    swap_01, swap_12 = [0, 2, 1, 3, 4, 6, 5, 7], [0, 1, 4, 5, 2, 3, 6, 7]
    left_swapped = [right[swap_01], right[swap_12]]
    return Unitary(
        {"phi": phi},
        right,
        [("The qubits end up in each other's places. Swap them back.", wrong) for wrong in left_swapped],
        formula=Formula(lambda phase: oracle(3, [0b101, 0b111], phase), angles=[phi]),
        max_cx=8,
        on_a_line=True,
    )


def shorten(rng: PortableRandom) -> Question:
    """7d: the same unitary with at most two CX gates."""
    a, b, c = rng.decimals(3, 0.3, 1.4)

    def merged(zz: float, first: float) -> Complexes:
        z0, z1 = np.array([1, -1, 1, -1]), np.array([1, 1, -1, -1])
        return np.diag(np.exp(-0.5j * (zz * z0 * z1 + first * z0)))

    return Unitary(
        {"a": a, "b": b, "c": c},
        merged(a - c, b),
        [
            ("A wrong sign of phase: between two X gates, RZZ(c) becomes RZZ(−c).", merged(a + c, b)),
            ("The RZ gate is missing.", merged(a - c, 0)),
        ],
        formula=Formula(merged, angles=[a - c, b]),
        separated=[REVERSED],
        max_cx=2,
    )


def undo_readout(rng: PortableRandom) -> Question:
    """7e: a probability, corrected for readout errors."""
    seen, up, down = rng.decimal(0.55, 0.88, 3), rng.decimal(0.005, 0.03, 3), rng.decimal(0.04, 0.09, 3)
    misread_again = seen * (1 - down) + (1 - seen) * up
    return Numbers(
        {"seen": seen, "e01": up, "e10": down},
        (seen - up) / (1 - up - down),
        [
            ("The two error rates are swapped.", (seen - down) / (1 - up - down)),
            ("That applies the errors once more. Solve the equation for p.", misread_again),
        ],
        quantity=Quantity.PROBABILITY,
    )


def qpu_time(rng: PortableRandom) -> Question:
    """7f: the QPU seconds with a job for each decision, and with a few jobs for all."""
    decisions, jobs = 1000 * rng.integer(20, 400), rng.integer(2, 9)
    shots = decisions * 0.35e-3
    unshared = [2 * decisions + shots, jobs * (2 + shots)]
    return Numbers(
        {"decisions": decisions, "jobs": jobs},
        [2 * decisions + shots, 2 * jobs + shots],
        [
            ("A shot takes 0.35 ms, which is 0.00035 s.", [2.35 * decisions, 2 * jobs + 1000 * shots]),
            ("The jobs share the shots: each decision needs one in all.", unshared),
        ],
        tolerance=0.06,
    )


EXERCISES = (fidelity, error_budget, routing, shorten, undo_readout, qpu_time)
