"""Amplitude amplification in closed form (Rajagopal, Eq. 37–46)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, finite_array, real_number, whole_number
from .errors import InputError, option

MAX_ACTIONS = 4096
MAX_ITERATIONS = 10_000


class Schedule(NamedTuple):
    """How often (l in Eq. 39) the oracle and the diffusion are applied, and their phases in radians."""

    iterations: int
    phi1: float
    phi2: float


@dataclass(frozen=True)
class Choice:
    """Which of the actions are valid, and which of those are marked. Both are in increasing order.

    `weights` is the prior: each action's probability before amplification. None is uniform over the valid.
    """

    actions: int
    marked: tuple[int, ...]
    valid: tuple[int, ...]
    weights: tuple[float, ...] | None = None

    @classmethod
    def of(
        cls,
        actions: int,
        marked: int | Iterable[int],
        valid: Iterable[int] | None = None,
        weights: ArrayLike | None = None,
    ) -> "Choice":
        """A checked choice among the actions 0 to `actions` − 1. All are valid unless `valid` lists some.

        >>> Choice.of(6, marked=[4], valid=[0, 2, 4, 5]).share
        0.25
        """
        allowed = cls.unmarked_of(actions, valid, weights)
        choice = replace(allowed, marked=_action_set("marked", marked, allowed.actions))
        if masked := sorted(set(choice.marked) - set(choice.valid)):
            raise InputError(f"Action {masked[0]} is marked but not valid. Add it to valid, or unmark it.")
        return choice

    @classmethod
    def unmarked_of(cls, actions: int, valid: Iterable[int] | None, weights: ArrayLike | None) -> "Choice":
        """A checked choice with no action marked. The valid actions' weights are scaled to sum to 1."""
        count = whole_number("actions", actions, 1, MAX_ACTIONS)
        choice = cls(count, (), _action_set("valid", range(count) if valid is None else valid, count))
        return choice if weights is None else replace(choice, weights=_prior(weights, choice))

    @property
    def unmarked(self) -> tuple[int, ...]:
        """The valid actions that are not marked."""
        return tuple(sorted(set(self.valid) - set(self.marked)))

    @property
    def share(self) -> float:
        """The probability of the marked actions before any amplification."""
        if self.weights is None:
            return len(self.marked) / len(self.valid)
        marked, others = (self.prior[list(group)].sum() for group in (self.marked, self.unmarked))
        return float(marked / (marked + others))

    @property
    def prior(self) -> Floats:
        """The probabilities before any amplification, of shape (actions,)."""
        if self.weights is not None:
            return np.array(self.weights)
        return np.bincount(self.valid, minlength=self.actions) / len(self.valid)

    def probabilities(self, schedule: Schedule) -> Floats:
        """The squared amplitudes of Eq. 44 after the schedule, of shape (actions,)."""
        total = marked_probability(self.share, schedule)
        result = np.zeros(self.actions)
        weights = np.ones(self.actions) if self.weights is None else self.prior
        # Amplification keeps the proportions within each of the two groups.
        for group, probability in ((list(self.marked), total), (list(self.unmarked), 1 - total)):
            if weights[group].any():
                result[group] = probability * weights[group] / weights[group].sum()
        return result


def _prior(weights: ArrayLike, choice: Choice) -> tuple[float, ...]:
    given, name = finite_array("weights", weights, ndim=1), option("weights")
    if len(given) != choice.actions:
        raise InputError(
            f"{name} needs one number for each of {choice.actions:,} actions, not {len(given):,}."
        )
    if given.min() < 0:
        raise InputError(f"{name} are probabilities, but that of action {given.argmin()} is {given.min():g}.")
    kept = np.where(choice.prior > 0, given, 0)
    if not kept.any():
        raise InputError(f"{name} are 0 for every valid action. Give at least one a weight above 0.")
    kept /= kept.max()  # The sum of huge weights would overflow.
    return tuple((kept / kept.sum()).tolist())


def _action_set(name: str, chosen: int | Iterable[int], actions: int) -> tuple[int, ...]:
    listed: Any = chosen if np.iterable(chosen) and not isinstance(chosen, str | bytes) else [chosen]
    indices = [whole_number(f"Each {name} action", index, 0, actions - 1) for index in listed]
    if not indices:
        raise InputError(f"{name} lists no action. Give at least one, counting from 0.")
    if len(set(indices)) < len(indices):
        repeated = max(indices, key=indices.count)
        raise InputError(f"{name} lists action {repeated} more than once. List each action's index once.")
    return tuple(sorted(indices))


def marked_probability(share: float, schedule: Schedule) -> float:
    """Eq. 44: the total probability of the marked actions, which start with `share` of it.

    The state never leaves the plane of the marked and the unmarked superposition, so the oracle (Eq. 37) and
    the diffusion (Eq. 38) are 2×2.

    >>> round(marked_probability(1 / 4, Schedule(1, math.pi, math.pi)), 9)
    1.0
    """
    start = np.sqrt([share, 1 - share])
    oracle = np.diag([np.exp(1j * schedule.phi1), 1])
    diffusion = (1 - np.exp(1j * schedule.phi2)) * np.outer(start, start) - np.eye(2)
    weights = np.abs(np.linalg.matrix_power(diffusion @ oracle, schedule.iterations) @ start) ** 2
    return float(weights[0] / weights.sum())


def paper_phases(goodness: float) -> tuple[float, float]:
    """Eq. 46: φ1 and φ2 in radians. A goodness of 0.3 to 1 is uniform to nearly certain for 1 action in 4."""
    phi1 = math.pi * (goodness + 3.7)
    return phi1, 0.15 * phi1


def paper_schedule(goodness: float) -> Schedule:
    """One iteration with the phases of Eq. 46, for the goodness φ of Eq. 47."""
    return Schedule(1, *paper_phases(goodness))


def exact_schedule(share: float, probability: float) -> Schedule:
    """The schedule that takes the marked actions from `share` to exactly `probability`, in the fewest steps.

    >>> round(exact_schedule(1 / 5, 1.0).phi1, 9)
    1.525696067
    """
    probability = real_number("probability", probability, 0, 1)
    if probability == share:
        return Schedule(0, 0.0, 0.0)
    if not 0 < share < 1:
        raise InputError(
            f"{'Every' if share else 'No'} valid action is marked, so the marked probability is {share:g} "
            f"and cannot be {probability:g}. Mark some of the actions, not all."
        )
    if probability < share:
        # A phase on the unmarked actions is the opposite phase on the marked ones.
        iterations, phi, _ = exact_schedule(1 - share, 1 - probability)
        return Schedule(iterations, -phi, phi)
    theta = math.asin(math.sqrt(share))
    iterations = max(1, math.ceil(math.asin(math.sqrt(probability)) / (2 * theta) - 0.5 - 1e-12))
    shrinkage = math.sqrt((1 - probability) / (1 - share))
    low, high = 0.0, min(theta, math.pi / (4 * iterations + 2))
    for _ in range(60):  # Bisection: importing SciPy's root finders takes longer than most runs.
        beta = (low + high) / 2
        if math.cos((2 * iterations + 1) * beta) > shrinkage * math.cos(beta):
            low = beta
        else:
            high = beta
    phi = 2 * math.asin(min(1.0, math.sin(high) / math.sqrt(share)))
    return Schedule(iterations, phi, phi)
