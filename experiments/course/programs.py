"""A circuit as a submission holds it: flat OpenQASM 2, in the built-in gates U and CX alone.

Submissions are untrusted. This subset has no includes, gate definitions, loops or expressions, so a program
can open no file and cannot expand: one statement is one gate.
"""

import cmath
import functools
import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classical.checks import Ints
from classical.errors import InputError

Complexes = NDArray[np.complex128]

MAX_QUBITS = 6
MAX_GATES = 5_000

_HEADER = re.compile(r"\s*OPENQASM 2\.0;\s*qreg q\[(\d{1,9})\];", re.ASCII)
_ANGLE = r"(-?\d{1,20}(?:\.\d{1,24})?(?:e[+-]?\d{1,2})?)"
_GATE = re.compile(rf"U\({_ANGLE}, ?{_ANGLE}, ?{_ANGLE}\) q\[(\d)\]|CX q\[(\d)\], ?q\[(\d)\]", re.ASCII)


class Gate(NamedTuple):
    """U(θ, φ, λ) on one qubit, or CX on a control and a target."""

    qubits: tuple[int, ...]
    angles: tuple[float, ...] = ()

    def __str__(self) -> str:
        wires = ",".join(f"q[{qubit}]" for qubit in self.qubits)
        angles = ",".join(f"{angle:.12f}".rstrip("0").rstrip(".") for angle in self.angles)
        return f"U({angles}) {wires};" if self.angles else f"CX {wires};"


class Program(NamedTuple):
    """A circuit of U and CX gates, which is simulated with NumPy alone."""

    qubits: int
    gates: tuple[Gate, ...]

    @classmethod
    def from_qasm(cls, text: str) -> "Program":
        """Read what `qasm` writes. Anything else raises `InputError`."""
        if (header := _HEADER.match(text)) is None:
            raise InputError(
                "The circuit does not start with 'OPENQASM 2.0; qreg q[n];', as checks write it."
            )
        qubits = int(header[1])
        refuse_oversize(qubits, text.count(";", header.end()))
        statements = filter(None, map(str.strip, text[header.end() :].split(";")))
        return cls(qubits, tuple(_gate(statement, qubits) for statement in statements))

    def qasm(self) -> str:
        """The circuit as one line of OpenQASM 2."""
        return " ".join(["OPENQASM 2.0;", f"qreg q[{self.qubits}];", *map(str, self.gates)])

    @property
    def cx_pairs(self) -> list[tuple[int, ...]]:
        """The control and target of each CX."""
        return [gate.qubits for gate in self.gates if not gate.angles]

    def state(self) -> Complexes:
        """The amplitudes that it makes from |0…0⟩. Qubit k is bit k of an index, as in Qiskit."""
        return self._applied_to(np.eye(2**self.qubits, 1, dtype=complex))[:, 0]

    def unitary(self) -> Complexes:
        """Its matrix, of shape (2ⁿ, 2ⁿ) for n qubits."""
        return self._applied_to(np.eye(2**self.qubits, dtype=complex))

    def _applied_to(self, columns: Complexes) -> Complexes:
        for qubits, angles in self.gates:
            if angles:
                # The middle axis is the gate's qubit. The last holds the lower qubits and the columns.
                by_bit = columns.reshape(-1, 2, columns.shape[1] * 2 ** qubits[0])
                columns = (u_matrix(*angles) @ by_bit).reshape(columns.shape)
            else:
                columns = columns[_cx_order(self.qubits, *qubits)]
        return columns


def refuse_oversize(qubits: int, gates: int) -> None:
    """Raise `InputError` for a circuit beyond `MAX_QUBITS` or `MAX_GATES`."""
    if not 1 <= qubits <= MAX_QUBITS:
        raise InputError(f"The circuit has {qubits:,} qubits, and an answer may have 1 to {MAX_QUBITS}.")
    if gates > MAX_GATES:
        raise InputError(f"The circuit has {gates:,} elementary gates, over the limit of {MAX_GATES:,}.")


def u_matrix(theta: float, phi: float = 0.0, lam: float = 0.0) -> Complexes:
    """OpenQASM's U. With θ alone, it is RY(θ)."""
    cos, sin = math.cos(theta / 2), math.sin(theta / 2)
    after, before = cmath.exp(1j * phi), cmath.exp(1j * lam)
    return np.array([[cos, -before * sin], [after * sin, after * before * cos]])


def _gate(statement: str, size: int) -> Gate:
    if (match := _GATE.fullmatch(statement)) is None:
        raise InputError(f"The circuit holds {statement[:40]!r}, and may hold only U and CX gates.")
    fields = match.groups()
    qubits = tuple(int(index) for index in fields[3:] if index)
    if max(qubits) >= size or len(set(qubits)) < len(qubits):
        raise InputError(f"The gate {statement[:40]!r} names a qubit twice, or one that the circuit lacks.")
    return Gate(qubits, tuple(float(angle) for angle in fields[:3] if angle))


@functools.cache
def _cx_order(qubits: int, control: int, target: int) -> Ints:
    """The permutation of the basis states that a CX makes."""
    codes = np.arange(2**qubits)
    return np.where((codes >> control) & 1, codes ^ (1 << target), codes)
