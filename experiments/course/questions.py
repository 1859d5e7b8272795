"""One student's version of an exercise, and how an answer to it is judged."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from classical.wording import counted

from .programs import Program

Array: TypeAlias = NDArray[Any]
Answer: TypeAlias = Program | list[float]
Mistake: TypeAlias = tuple[str, ArrayLike]

MAX_NUMBERS = 64
# Both allow for numbers and angles that were rounded to three decimals.
NUMBER_TOLERANCE, CIRCUIT_TOLERANCE = 6e-4, 1.5e-3

REVERSED = "Reversed bits. Qubit 0 is the lowest bit, which Qiskit prints on the right."
WRONG_SIGN = "A wrong sign of phase: you have exp(−iφ) where exp(+iφ) is wanted, or the other way round."
NOT_ENTANGLED = (
    "Your state is not entangled: each qubit is independent of the others. "
    "It needs a two-qubit gate that acts on a superposition."
)
WRONG_PHASES = "The sizes of the amplitudes are right, but their relative phases are not."
WRONG_PROBABILITIES = "The probabilities are not the wanted ones. Call show_state(circuit) after each step."
HALF_ANGLE = (
    "The rotation is half as large as it should be. RY(θ) gives the amplitudes cos(θ/2) and sin(θ/2)."
)


@dataclass(frozen=True)
class Question(ABC):
    """An exercise with one student's numbers, its `right` answer and its known mistakes."""

    given: Mapping[str, object]
    """The student's own numbers, under the names that they have in the notebook."""
    right: ArrayLike
    mistakes: Sequence[Mistake] = ()
    """Misconceptions: what to tell the student, and the answer that each leads to."""

    @abstractmethod
    def fault(self, answer: Answer) -> str | None:
        """What is wrong with an answer, or None if it is right."""

    @abstractmethod
    def agree(self, found: Array, wanted: Array) -> bool:
        """Whether two answers count as the same."""

    def separates_mistakes(self) -> bool:
        """Whether these numbers tell the right answer and all the misconceptions apart."""
        known = [(hint, np.asarray(value)) for hint, value in [("", self.right), *self.mistakes]]
        pairs = itertools.combinations(known, 2)
        return not any(hint != other and self.agree(one, two) for (hint, one), (other, two) in pairs)

    def _misconception(self, found: Array, mistakes: Sequence[Mistake]) -> str | None:
        return next((hint for hint, value in mistakes if self.agree(found, np.asarray(value))), None)


@dataclass(frozen=True)
class Numbers(Question):
    """A question whose answer is a number or a short list of them."""

    tolerance: float = NUMBER_TOLERANCE

    def agree(self, found: Array, wanted: Array) -> bool:
        """Entry by entry, within the tolerance."""
        return bool(np.abs(found - wanted).max() <= self.tolerance)

    def fault(self, answer: Answer) -> str | None:
        """A wrong length, a known mistake, a near miss or the wrong entries."""
        right = np.ravel(self.right)
        if isinstance(answer, Program) or len(answer) != right.size:
            return f"This exercise needs {'one number' if right.size == 1 else f'{right.size} numbers'}."
        found = np.array(answer)
        if self.agree(found, right):
            return None
        if hint := self._misconception(found, self.mistakes):
            return hint
        if np.abs(found - right).max() < 10 * self.tolerance:
            return "Close, but not within the tolerance. Round nothing: let Python carry all the digits."
        wrong = [str(k) for k in range(right.size) if not self.agree(found[k], right[k])]
        if len(wrong) < right.size:
            return f"Partly right. Look again at entry {', '.join(wrong)}, counting from 0."
        return "That is not the value. Try your formula on a small case that you can work out by hand."


class Angles(Numbers):
    """Numbers to which whole turns may be added."""

    def agree(self, found: Array, wanted: Array) -> bool:
        """Modulo 2π."""
        return super().agree((found - wanted + math.pi) % math.tau, np.array(math.pi))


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

    def agree(self, found: Array, wanted: Array) -> bool:
        """Up to a global phase."""
        overlap = complex(np.vdot(wanted, found))
        phase = overlap / abs(overlap) if overlap else 1
        return bool(np.abs(found - phase * wanted).max() <= CIRCUIT_TOLERANCE)

    def fault(self, answer: Answer) -> str | None:
        """A wrong size, a wrong effect or a broken limit on the gates."""
        right = np.asarray(self.right)
        if not isinstance(answer, Program) or 2**answer.qubits != len(right):
            return f"This exercise needs a circuit of {counted(qubit_count(right), 'qubit')}."
        found = self.effect(answer)
        if self.agree(found, right):
            return self._broken_rule(answer)
        general = [(REVERSED, reversed_bits(right)), (WRONG_SIGN, right.conj())]
        return self._misconception(found, [*self.mistakes, *general]) or self.diagnosis(answer, found, right)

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

    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """Missing entanglement, wrong phases, reversed bits or wrong probabilities."""
        if is_product(found) and not is_product(right):
            return NOT_ENTANGLED
        if self.agree(np.abs(found), np.abs(right)):
            return WRONG_PHASES
        if self.agree(np.abs(found), np.abs(reversed_bits(right))):
            return REVERSED
        return WRONG_PROBABILITIES


class Distribution(CircuitQuestion):
    """`right` holds the probabilities of the outcomes. Phases are free."""

    def effect(self, program: Program) -> Array:
        """The probabilities, of shape (2ⁿ,)."""
        return np.abs(program.state()) ** 2

    def diagnosis(self, program: Program, found: Array, right: Array) -> str:
        """Probabilities used as amplitudes, missing entanglement or wrong probabilities."""
        if self.agree(np.sqrt(found) / np.sqrt(found).sum(), right):
            return "You used the probabilities as amplitudes. An amplitude is the root of a probability."
        if is_product(program.state()) and not is_product(right):
            return NOT_ENTANGLED
        return WRONG_PROBABILITIES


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
            return WRONG_PHASES
        if self.agree(np.abs(right), np.eye(len(right))):
            return "This gate should change phases only, and yours moves amplitudes. Undo each X, H or SWAP."
        return "The matrix is not the wanted one. Look at it with qiskit.quantum_info.Operator(circuit)."


def qubit_count(array: Array) -> int:
    """n, for a state or a matrix with 2ⁿ rows."""
    return len(array).bit_length() - 1


def reversed_bits(values: ArrayLike) -> Array:
    """A state, a distribution or a matrix, with the order of its qubits reversed."""
    array = np.asarray(values)
    order = np.arange(len(array)).reshape((2,) * qubit_count(array)).T.ravel()
    return array[np.ix_(*[order] * array.ndim)]


def is_product(state: Array) -> bool:
    """Whether no qubit is entangled with the rest."""
    tensor = state.reshape((2,) * qubit_count(state))
    splits = (np.moveaxis(tensor, axis, 0).reshape(2, -1) for axis in range(tensor.ndim))
    return all(np.linalg.svd(split, compute_uv=False)[1:].sum() < CIRCUIT_TOLERANCE for split in splits)
