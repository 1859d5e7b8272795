"""One student's version of an exercise, and how an answer to it is judged."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from classical.wording import counted

from . import differences
from .mistakes import (
    GENERAL,
    REVERSED,
    WRONG_SIGN,
    Array,
    Formula,
    Quantity,
    is_distribution,
    mistaken_distribution,
    mistaken_numbers,
    qubit_count,
    reversed_bits,
)
from .programs import Program

Answer: TypeAlias = Program | list[float]
Mistake: TypeAlias = tuple[str, ArrayLike]

MAX_NUMBERS = 64
# Both allow for numbers and angles that were rounded to three decimals.
NUMBER_TOLERANCE, CIRCUIT_TOLERANCE = 6e-4, 1.5e-3

EITHER = " Or, as it gives the same answer with your numbers: "
NOT_ENTANGLED = (
    "Your state is not entangled: each qubit is independent of the others. "
    "It needs a two-qubit gate that acts on a superposition."
)


@dataclass(frozen=True)
class Question(ABC):
    """An exercise with one student's numbers, its `right` answer and its own known mistakes.

    Numbers are drawn again until `separates_mistakes`. So a change to `mistakes` or to `separated`
    changes some students' numbers, and a change to `formula` need not.
    """

    given: Mapping[str, object]
    """The student's own numbers, under the names that they have in the notebook."""
    right: ArrayLike
    mistakes: Sequence[Mistake] = ()
    """Misconceptions: what to tell the student, and the answer that each leads to."""
    _: KW_ONLY
    formula: Formula | None = None
    """With it, the `GENERAL` mistakes are recognised on the way to the answer, and not only in the answer."""
    separated: Sequence[str] = ()
    """Those of the `GENERAL` mistakes that some numbers would hide, as a palindrome hides reversed bits."""

    @abstractmethod
    def fault(self, answer: Answer) -> str | None:
        """What is wrong with an answer, or None if it is right."""

    @abstractmethod
    def why_not_complex(self) -> str:
        """What to tell a student who answers with complex numbers."""

    @abstractmethod
    def distance(self, found: Array, wanted: Array) -> float:
        """The largest difference between two answers' entries."""

    @abstractmethod
    def agree(self, found: Array, wanted: Array) -> bool:
        """Whether two answers count as the same."""

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """The answers to which one of the `GENERAL` mistakes leads, with the plainest first."""
        if self.formula:
            yield from self.formula.mistaken(mistake)

    def separates_mistakes(self) -> bool:
        """Whether these numbers tell the right answer and all the misconceptions apart."""
        general = [(hint, next(self.mistaken(hint))) for hint in self.separated]
        known = [(hint, np.asarray(value)) for hint, value in [("", self.right), *self.mistakes, *general]]
        pairs = itertools.combinations(known, 2)
        return not any(hint != other and self.agree(one, two) for (hint, one), (other, two) in pairs)

    def _misconception(self, found: Array, fits: Callable[[Array], bool]) -> str | None:
        """The exercise's own mistake that gives `found`, and each general one whose answer `fits`."""
        own = {
            hint: np.asarray(value) for hint, value in self.mistakes if self.agree(found, np.asarray(value))
        }

        def is_new(value: Array) -> bool:
            """An exercise may have better words of its own for a general mistake."""
            return all(self.distance(value, other) > 1e-9 for other in own.values())

        general = [
            hint
            for hint in GENERAL
            if any(fits(value) and is_new(value) for value in map(np.asarray, self.mistaken(hint)))
        ]
        return EITHER.join(dict.fromkeys([*own, *general])) or None


@dataclass(frozen=True)
class Numbers(Question):
    """A question whose answer is a number or a short list of them."""

    tolerance: float = NUMBER_TOLERANCE
    quantity: Quantity | Sequence[Quantity] = Quantity.NUMBER
    """What all of the entries stand for, or what each does."""

    def distance(self, found: Array, wanted: Array) -> float:
        """Entry by entry."""
        return float(np.abs(self._excess(found, wanted)).max())

    def agree(self, found: Array, wanted: Array) -> bool:
        """Within the tolerance."""
        return self.distance(found, wanted) <= self.tolerance

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """In the entries themselves, and then in the formula."""
        yield from mistaken_numbers(np.ravel(self.right), self._quantities, mistake)
        yield from super().mistaken(mistake)

    def why_not_complex(self) -> str:
        """An amplitude in place of a probability, if the exercise asks for one."""
        if Quantity.PROBABILITY in self._quantities:
            return (
                "A probability is a real number, and yours is complex, as an amplitude is. "
                "The amplitude z has the probability abs(z)**2: take its size before you square it."
            )
        return "This exercise asks for real numbers, and yours are complex. The size of z is abs(z)."

    def fault(self, answer: Answer) -> str | None:
        """A wrong length, a known mistake, a near miss or the wrong entries."""
        right = np.ravel(self.right)
        if isinstance(answer, Program) or len(answer) != right.size:
            return f"This exercise needs {'one number' if right.size == 1 else f'{right.size} numbers'}."
        found = np.array(answer)
        if self.agree(found, right):
            return None
        excess, is_probability = self._excess(found, right), self._quantities == Quantity.PROBABILITY
        is_close = np.abs(excess).max() < 10 * self.tolerance
        # Rounding explains a near miss as well as a general mistake does, and any small square is 0.
        is_telling = not is_close and bool(found[np.abs(excess) > self.tolerance].any())
        # An amplitude that stands for a probability may be negative.
        sizes = np.where(is_probability, np.abs(found), found)
        if hint := self._misconception(
            found, lambda value: is_telling and self.agree(sizes, value) and not self.agree(value, right)
        ):
            return hint
        if is_close:
            advice = "It is close, so perhaps you rounded: let Python carry all the digits."
        elif np.any(np.abs(found[is_probability] - 0.5) > 0.5 + self.tolerance):
            advice = "A probability lies between 0 and 1, though an amplitude may be negative."
        elif is_distribution(right, self._quantities) and abs(found.sum() - 1) > right.size * self.tolerance:
            advice = f"The probabilities must add up to 1, and yours add up to {found.sum():.4g}."
        else:
            advice = "Try your formula on a small case that you can work out by hand."
        return f"{differences.in_numbers(excess, self.tolerance)} {advice}"

    @property
    def _quantities(self) -> Array:
        return np.broadcast_to(np.array(self.quantity), np.size(self.right))

    def _excess(self, found: Array, wanted: Array) -> Array:
        return np.asarray(found - wanted)


class Angles(Numbers):
    """Numbers to which whole turns may be added."""

    def _excess(self, found: Array, wanted: Array) -> Array:
        return np.asarray((found - wanted + math.pi) % math.tau - math.pi)


@dataclass(frozen=True)
class CircuitQuestion(Question):
    """A question whose answer is a circuit, with at most `max_cx` CX gates if that is given."""

    max_cx: int | None = None
    on_a_line: bool = False
    """Whether two-qubit gates may join only qubits k and k + 1."""

    @abstractmethod
    def effect(self, program: Program) -> Array:
        """The part of what a circuit does that the exercise is about."""

    @abstractmethod
    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """For a wrong answer that is none of the known ones."""

    def distance(self, found: Array, wanted: Array) -> float:
        """Up to a global phase."""
        overlap = complex(np.vdot(wanted, found))
        phase = overlap / abs(overlap) if overlap else 1
        return float(np.abs(found - phase * wanted).max())

    def agree(self, found: Array, wanted: Array) -> bool:
        """Within `CIRCUIT_TOLERANCE`."""
        return self.distance(found, wanted) <= CIRCUIT_TOLERANCE

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """In the circuit's whole effect, and then in the formula."""
        if mistake == REVERSED:
            yield reversed_bits(self.right)
        if mistake == WRONG_SIGN and np.iscomplexobj(self.right):
            yield np.conj(self.right)
        yield from super().mistaken(mistake)

    def why_not_complex(self) -> str:
        """They are probably the circuit's state or matrix."""
        return "This exercise needs a circuit. Give the circuit itself, not its state or its matrix."

    def fault(self, answer: Answer) -> str | None:
        """A wrong size, a wrong effect or a broken limit on the gates."""
        right = np.asarray(self.right)
        if not isinstance(answer, Program) or 2**answer.qubits != len(right):
            return f"This exercise needs a circuit of {counted(qubit_count(right), 'qubit')}."
        found = self.effect(answer)
        if self.agree(found, right):
            return self._broken_rule(answer)
        hint = self._misconception(
            found, lambda value: self.agree(found, value) and not self.agree(value, right)
        )
        return hint or self.diagnosis(answer, found, right)

    def _broken_rule(self, program: Program) -> str | None:
        pairs = program.cx_pairs
        if self.on_a_line and any(abs(control - target) > 1 for control, target in pairs):
            return "The effect is right, but a gate joins two qubits that are not neighbours on the line."
        if self.max_cx is not None and len(pairs) > self.max_cx:
            return f"The effect is right, but takes {len(pairs)} CX gates. Use at most {self.max_cx}."
        return None


class State(CircuitQuestion):
    """`right` holds the amplitudes that the circuit makes from |0…0⟩."""

    def effect(self, program: Program) -> Array:
        """The amplitudes, of shape (2ⁿ,)."""
        return program.state()

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """Also in the sizes of all the amplitudes at once."""
        yield from super().mistaken(mistake)
        for shares in mistaken_distribution(np.abs(self.right) ** 2, mistake):
            yield np.sqrt(shares) * np.exp(1j * np.angle(np.asarray(self.right)))

    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """Missing entanglement, wrong phases, a general mistake in the sizes, or wrong probabilities."""
        if is_product(found) and not is_product(right):
            return NOT_ENTANGLED
        if self.agree(np.abs(found), np.abs(right)):
            return differences.in_phases(found, right)
        hint = self._misconception(found, lambda value: self.agree(np.abs(found), np.abs(value)))
        return hint or _wrong_probabilities(np.abs(found) ** 2, np.abs(right) ** 2)


class Distribution(CircuitQuestion):
    """`right` holds the probabilities of the outcomes. Phases are free."""

    def effect(self, program: Program) -> Array:
        """The probabilities, of shape (2ⁿ,)."""
        return np.abs(program.state()) ** 2

    def mistaken(self, mistake: str) -> Iterator[ArrayLike]:
        """Also in all of the probabilities at once."""
        yield from super().mistaken(mistake)
        yield from mistaken_distribution(np.asarray(self.right), mistake)

    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """Missing entanglement or wrong probabilities."""
        if is_product(program.state()) and not is_product(right):
            return NOT_ENTANGLED
        return _wrong_probabilities(found, right)


class Unitary(CircuitQuestion):
    """`right` is the circuit's matrix: it must act rightly on every input."""

    def effect(self, program: Program) -> Array:
        """The matrix, of shape (2ⁿ, 2ⁿ)."""
        return program.unitary()

    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """The inverse gate, wrong phases or moved amplitudes."""
        if self.agree(found, right.conj().T):
            return "This is the inverse of the wanted gate. Check the order of the gates and their signs."
        if self.agree(np.abs(found), np.abs(right)):
            return differences.in_phases(found, right)
        where = differences.in_probabilities(np.abs(found) ** 2, np.abs(right) ** 2)
        if self.agree(np.abs(right), np.eye(len(right))):
            return f"{where} This gate should change phases only: undo each X, H or SWAP."
        return f"{where} Look at its matrix with qiskit.quantum_info.Operator(circuit)."


def _wrong_probabilities(found: Array, right: Array) -> str:
    return f"{differences.in_probabilities(found, right)} Call show_state(circuit) after each step."


def is_product(state: Array) -> bool:
    """Whether no qubit is entangled with the rest."""
    tensor = state.reshape((2,) * qubit_count(state))
    splits = (np.moveaxis(tensor, axis, 0).reshape(2, -1) for axis in range(tensor.ndim))
    return all(np.linalg.svd(split, compute_uv=False)[1:].sum() < CIRCUIT_TOLERANCE for split in splits)
