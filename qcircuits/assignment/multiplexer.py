"""The uniformly controlled RY (Möttönen et al., 2004), on a qubit that starts in |0⟩.

The gates' angles are plain parameters, computed in NumPy, so that a circuit is transpiled only once.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from classical.checks import Floats

ANGLES = "theta"


def rotation_for(one: ArrayLike, zero: ArrayLike) -> Floats:
    """The angle that turns |0⟩ into outcomes 1 and 0 in this proportion. Exact at both ends."""
    angle: Floats = 2 * np.arctan2(np.sqrt(one), np.sqrt(zero))
    return angle


def multiplex(circuit: QuantumCircuit, controls: Sequence[Any], fresh: Any, angles: Iterator[Any]) -> None:
    """Append 2ᵏ rotations, with the next 2ᵏ `angles`, and 2ᵏ − 1 CX gates in Gray-code order."""
    circuit.ry(next(angles), fresh)
    for step in range(1, 1 << len(controls)):
        lowest_set_bit = (step & -step).bit_length() - 1
        circuit.cx(controls[lowest_set_bit], fresh)
        circuit.ry(next(angles), fresh)


def gate_angles(rotations: Floats) -> Floats:
    """The angles for `multiplex` that rotate by `rotations[..., c]` when the controls read c."""
    size = rotations.shape[-1]
    if size == 1:
        return rotations
    # With no closing CX, the qubit ends flipped when the last control is 1.
    spectrum = np.concatenate([rotations[..., : size // 2], np.pi - rotations[..., size // 2 :]], axis=-1)
    for _ in range(size.bit_length() - 1):
        even, odd = spectrum[..., ::2], spectrum[..., 1::2]
        spectrum = np.concatenate([even + odd, even - odd], axis=-1) / 2
    steps = np.arange(size)
    return spectrum[..., steps ^ (steps >> 1)]
