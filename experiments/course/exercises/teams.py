"""Lesson 9: two robots who cannot communicate, and must choose different ones of three targets.

A robot's input is the target that is blocked for it. Its bit picks the next target, or the one after that.
"""

import itertools
import math

import numpy as np
from scipy.special import bdtrc

from ..mistakes import REVERSED, Quantity
from ..programs import Complexes
from ..questions import Numbers, Question, State
from ..variants import PortableRandom
from .matrices import normalised

CLASSICAL, ENTANGLED, GUESSING = 8 / 9, 11 / 12, 2 / 3
_X, _Y, _A, _B = np.indices((3, 3, 2, 2))
WINS = (_X + _A) % 3 != (_Y + _B) % 3
"""`WINS[x, y, a, b]`, for robot 0's input x and bit a, and robot 1's input y and bit b."""


def classical_limit(rng: PortableRandom) -> Question:
    """9a: the most rounds of a log that a pair of plans wins."""
    log = np.array([[rng.integer(20, 200) for _ in range(3)] for _ in range(3)])
    plans = np.array(list(itertools.product([0, 1], repeat=3)))
    x, y = np.indices((3, 3))
    won = np.array([[(log * WINS[x, y, first[x], second[y]]).sum() for second in plans] for first in plans])
    return Numbers(
        {"log": log.tolist()},
        won.max(),
        [
            ("That is a share. The exercise asks for a number of rounds.", won.max() / log.sum()),
            ("No plan wins every round: a robot's bit may depend on its own input only.", log.sum()),
            ("The two robots may have different plans. Try all 64 pairs.", won.diagonal().max()),
            ("That is the mean over all pairs of plans. The robots agree on the best.", won.mean()),
            ("8/9 is the limit only if all inputs are equally common.", CLASSICAL * log.sum()),
        ],
    )


def _turned_pair(difference: float) -> Complexes:
    """A Bell pair after RY(α) on qubit 0 and RY(β) on qubit 1, where `difference` is α − β."""
    cos, sin = math.cos(difference / 2), math.sin(difference / 2)
    return np.asarray(np.array([cos, sin, -sin, cos]) / math.sqrt(2), dtype=complex)


def winning_chance(rng: PortableRandom) -> Question:
    """9b: how often a Bell pair wins, measured at given angles."""
    alphas, betas = rng.decimals(3, 0, 6.2), rng.decimals(3, 0, 6.2)

    def sizes(scale: int) -> Complexes:
        pairs = [[_turned_pair(scale * (alpha - beta)) for beta in betas] for alpha in alphas]
        return np.abs(pairs).reshape(WINS.shape)

    right = (sizes(1) ** 2)[WINS].sum() / 9
    return Numbers(
        {"alphas": alphas, "betas": betas},
        right,
        [
            ("That is the chance of a collision.", 1 - right),
            ("Each of the nine pairs of inputs has the probability 1/9.", 9 * right),
            ("The bits agree in two ways, and differ in two. Each way has half of that chance.", 2 * right),
            ("The formula has half of the angles' difference.", (sizes(2) ** 2)[WINS].sum() / 9),
        ],
        quantity=Quantity.PROBABILITY,
    )


def one_round(rng: PortableRandom) -> Question:
    """9c: the state that the robots measure, if they turn by x·step and by y·step + π."""
    (x, y), step = rng.sample(2, range(1, 3)), rng.decimal(0.3, 2.8, 3)  # An input of 0 turns nothing.
    gap = (x - y) * step
    return State(
        {"x": x, "y": y, "step": step},
        _turned_pair(gap - math.pi),
        [
            (REVERSED, _turned_pair(-gap - math.pi)),
            ("Robot 1's extra π is missing. Without it, equal inputs always collide.", _turned_pair(gap)),
            ("The angles are doubled. Give them to RY as they are.", _turned_pair(2 * gap - math.pi)),
            ("That is the Bell pair alone. Each robot must turn its own qubit.", _turned_pair(0)),
        ],
    )


def rounds_to_play(rng: PortableRandom) -> Question:
    """9d: the rounds after which a noisy team's lead is z of a classical team's standard errors."""
    noise, z = rng.decimal(0.02, 0.07, 3), rng.decimal(3, 5, 1)

    def rounds(chance: float, spread: float = CLASSICAL) -> float:
        return z**2 * spread * (1 - spread) / (chance - CLASSICAL) ** 2

    chance = (1 - noise) * ENTANGLED + noise * GUESSING
    return Numbers(
        {"noise": noise, "z": z},
        rounds(chance),
        [
            ("That is for a team without noise.", rounds(ENTANGLED)),
            ("A spoilt round is not always lost: coins win 2/3 of them.", rounds((1 - noise) * ENTANGLED)),
            ("Use the standard error of the classical team, whose chance is 8/9.", rounds(chance, chance)),
            ("Square z as well when you solve for N.", rounds(chance) / z),
        ],
        tolerance=1.0,
    )


def rounds_won(rng: PortableRandom) -> Question:
    """9e: the wins among the counts of all nine pairs of inputs."""
    counts = {(x, y): rng.counts(2) for x in range(3) for y in range(3)}
    by_string = np.reshape([list(own.values()) for own in counts.values()], WINS.shape)
    tallies = by_string.swapaxes(2, 3)
    right = tallies[WINS].sum()
    return Numbers(
        {"counts": counts},
        right,
        [
            (REVERSED, by_string[WINS].sum()),
            ("These are the collisions. Count the wins.", tallies[~WINS].sum()),
            ("It is the targets that must differ, not the bits.", tallies[_A != _B].sum()),
            ("That is a share. The exercise asks for a number of rounds.", normalised(tallies)[WINS].sum()),
        ],
    )


def p_value(rng: PortableRandom) -> Question:
    """9f: the chance that the best classical team wins at least as many rounds."""
    rounds = rng.integer(150, 600)
    won = round(rounds * CLASSICAL + rng.decimal(0.6, 2) * math.sqrt(rounds * CLASSICAL * (1 - CLASSICAL)))
    at_least, more = bdtrc([won - 1, won], rounds, CLASSICAL)
    return Numbers(
        {"won": won, "rounds": rounds},
        at_least,
        [
            ("That is the chance of more wins than `won`. A tie counts too.", more),
            ("That is the chance of exactly `won` wins. Add those of every larger number.", at_least - more),
            ("That is the other tail: the chance of fewer wins.", 1 - at_least),
            ("That is the other tail: the chance of at most `won` wins.", 1 - more),
            ("Ask what a classical team would do: its chance is 8/9.", bdtrc(won - 1, rounds, ENTANGLED)),
        ],
        quantity=Quantity.PROBABILITY,
    )


EXERCISES = (classical_limit, winning_chance, one_round, rounds_to_play, rounds_won, p_value)
