"""The mistakes that any exercise invites, and the answers to which they lead."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Change: TypeAlias = Callable[[Array], Array]

REVERSED = "Reversed bits. Qubit 0 is the lowest bit, which Qiskit prints on the right."
PROBABILITY_FOR_AMPLITUDE = (
    "You used a probability where an amplitude belongs. The amplitude's size is the probability's root."
)
AMPLITUDE_FOR_PROBABILITY = (
    "You used an amplitude where a probability belongs. The probability is the square of its size."
)
SQUARED_AGAIN = "You squared a probability. It is already the square of an amplitude's size."
HALF_ANGLE = (
    "An angle is half as large as it should be. Look for a factor of 2: "
    "RY(θ), for one, gives the amplitudes cos(θ/2) and sin(θ/2)."
)
DOUBLE_ANGLE = (
    "An angle is twice as large as it should be. Look for a factor of 2: RY(θ), for one, halves θ by itself."
)
WRONG_SIGN = "A wrong sign of phase or angle: you have −φ where +φ is wanted, or the other way round."
NEGATED = "A wrong sign: the sizes are right, but not every sign is."

GENERAL = (
    REVERSED,
    PROBABILITY_FOR_AMPLITUDE,
    AMPLITUDE_FOR_PROBABILITY,
    SQUARED_AGAIN,
    HALF_ANGLE,
    DOUBLE_ANGLE,
    WRONG_SIGN,
    NEGATED,
)


class Quantity(Enum):
    """What a number in an answer stands for."""

    NUMBER = "number"
    PROBABILITY = "probability"
    AMPLITUDE = "amplitude"
    ANGLE = "angle"


_OF_ANGLES: dict[str, Change] = {
    HALF_ANGLE: lambda angle: angle / 2,
    DOUBLE_ANGLE: lambda angle: 2 * angle,
    WRONG_SIGN: np.negative,
}
_OF_PROBABILITIES: dict[str, Change] = {
    PROBABILITY_FOR_AMPLITUDE: np.square,
    AMPLITUDE_FOR_PROBABILITY: np.sqrt,
}
# RY(2·arcsin √p) gives the probability p. These are what it gives with arcsin √p, and with 2·arcsin p².
_OF_ROTATIONS: dict[str, Change] = _OF_PROBABILITIES | {
    HALF_ANGLE: lambda p: (1 - np.sqrt(1 - p)) / 2,
    SQUARED_AGAIN: lambda p: p**4,
}
_OF_ENTRIES: dict[Quantity, dict[str, Change]] = {
    Quantity.NUMBER: {NEGATED: np.negative},
    Quantity.PROBABILITY: {AMPLITUDE_FOR_PROBABILITY: np.sqrt, SQUARED_AGAIN: np.square},
    Quantity.AMPLITUDE: {PROBABILITY_FOR_AMPLITUDE: np.square, NEGATED: np.negative},
    Quantity.ANGLE: _OF_ANGLES,
}


class Formula(NamedTuple):
    """The right answer as `function(*probabilities, *angles)`, to see what a mistake in them leads to."""

    function: Callable[..., ArrayLike]
    probabilities: Sequence[float] = ()
    angles: Sequence[float] = ()
    by_rotation: bool = False
    """Whether the student turns each probability into the angle of an RY gate."""

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """The answers with one of the `GENERAL` mistakes, first in all of the inputs and then in each."""
        if change := (_OF_ROTATIONS if self.by_rotation else _OF_PROBABILITIES).get(mistake):
            for probabilities in _changed(self.probabilities, change):
                yield self.function(*probabilities, *self.angles)
            if self.by_rotation:
                # The angle may as well be worked out from the other outcome's probability.
                for others in _changed(1 - np.array(self.probabilities), change):
                    yield self.function(*(1 - others), *self.angles)
        if change := _OF_ANGLES.get(mistake):
            for angles in _changed(self.angles, change):
                yield self.function(*self.probabilities, *angles)


def mistaken_numbers(right: Array, quantities: Array, mistake: str) -> Iterator[Array]:
    """A list of numbers, each of which is one of `quantities`, with one of the `GENERAL` mistakes."""
    for quantity, changes in _OF_ENTRIES.items():
        if mistake in changes:
            for entries in _changed(right[quantities == quantity], changes[mistake]):
                answer = right.astype(float)
                answer[quantities == quantity] = entries
                yield answer
    if is_distribution(right, quantities):
        yield from mistaken_distribution(right, mistake)


def mistaken_distribution(right: Array, mistake: str) -> Iterator[Array]:
    """Probabilities that add up to 1, as they still do with one of the `GENERAL` mistakes."""
    if mistake == REVERSED and len(right) == 2 ** qubit_count(right):
        yield reversed_bits(right)
    if change := _OF_PROBABILITIES.get(mistake):
        yield change(right) / change(right).sum()


def is_distribution(values: Array, quantities: Array) -> bool:
    """Whether these are the probabilities of all the outcomes."""
    return bool(np.all(quantities == Quantity.PROBABILITY)) and abs(values.sum() - 1) < 1e-9


def _changed(values: ArrayLike, change: Change) -> Iterator[Array]:
    """With all of the values changed, and then with each alone."""
    array = np.asarray(values, dtype=float)
    if array.size:
        yield change(array)
    if array.size > 1:
        yield from np.where(np.eye(array.size), change(array), array)


def qubit_count(array: Array) -> int:
    """n, for a state or a matrix with 2ⁿ rows."""
    return len(array).bit_length() - 1


def reversed_bits(values: ArrayLike) -> Array:
    """A state, a distribution or a matrix, with the order of its qubits reversed."""
    array = np.asarray(values)
    order = np.arange(len(array)).reshape((2,) * qubit_count(array)).T.ravel()
    return array[np.ix_(*[order] * array.ndim)]
