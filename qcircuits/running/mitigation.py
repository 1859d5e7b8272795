"""Readout mitigation by the tensor-product model (Bravyi et al., Phys. Rev. A 103, 042605, 2021, §III).

Each bit is taken to be misread independently. Two circuits measure how often, on the very qubits that the
circuit reads. The inverse of each bit's 2×2 confusion matrix is then applied to the measured distribution.
"""

from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Floats, Ints
from classical.errors import InputError, RunError, option

MAX_BITS = 24
# A bit whose two errors add up to more than 1 − this says too little about its qubit to be inverted.
MIN_CONTRAST = 0.1


class Readout(NamedTuple):
    """How often each classical bit was misread, of shape (bits,): as 1 for a qubit in 0, and the reverse."""

    false_ones: Floats
    false_zeros: Floats

    @classmethod
    def measured(cls, zeros: Ints, ones: Ints, bits: int) -> "Readout":
        """From the outcomes of the two `calibration_circuits`."""
        shares = np.array([[(codes >> bit & 1).mean() for bit in range(bits)] for codes in (zeros, ones)])
        return cls(shares[0], 1 - shares[1])

    def quasi_probabilities(self, codes: Ints) -> Floats:
        """From outcomes of shape (..., shots), an unbiased estimate of shape (..., 2**bits), by outcome.

        Sampling error can make some of its entries negative.
        """
        size = 2 ** len(self.false_ones)
        rows = codes.reshape(-1, codes.shape[-1])
        shares: Floats = np.stack([np.bincount(row, minlength=size) for row in rows]) / codes.shape[-1]
        for bit, (false_one, false_zero) in enumerate(zip(*self, strict=True)):
            if abs(1 - false_one - false_zero) < MIN_CONTRAST:
                raise RunError(
                    f"Bit {bit} is read almost at random: 0 as 1 in {false_one:.0%} of shots, and 1 as 0 in "
                    f"{false_zero:.0%}. That cannot be undone. Leave {option('mitigate')} out."
                )
            confusion = np.array([[1 - false_one, false_zero], [false_one, 1 - false_zero]])
            shares = np.linalg.inv(confusion) @ shares.reshape(-1, 2, 2**bit)
        return shares.reshape(*codes.shape[:-1], size)

    def mitigated(self, codes: Ints, labels: Ints | None = None, size: int = 0) -> Floats:
        """From outcomes of shape (..., shots), the distribution without readout errors, of shape (..., size).

        `labels[outcome]` is the entry, below `size`, that an outcome counts for, or −1 if it is invalid. The
        distribution is that among valid outcomes. Without `labels`, each outcome is its own entry.

        >>> Readout(np.array([0.25]), np.array([0.25])).mitigated(np.array([0, 0, 0, 1])).tolist()
        [1.0, 0.0]
        """
        quasi = self.quasi_probabilities(codes)
        if labels is None:
            return nearest_distribution(quasi)
        # An entry that no outcome counts for, such as a masked action, stays impossible.
        possible, places = np.unique(labels[labels >= 0], return_inverse=True)
        distribution = np.zeros((*codes.shape[:-1], size))
        for row in np.ndindex(codes.shape[:-1]):
            totals = np.bincount(places, quasi[row][labels >= 0]).astype(float)
            distribution[row][possible] = valid_distribution(totals)
        return distribution


def valid_distribution(quasi: Floats) -> Floats:
    """From the quasi-probabilities of the valid outcomes alone, their distribution, along the last axis.

    Where no outcome was valid, nothing is known, and it is uniform.
    """
    total = quasi.sum(axis=-1, keepdims=True)
    return nearest_distribution(np.divide(quasi, total, out=np.zeros_like(quasi), where=total > 0))


def nearest_distribution(quasi: Floats) -> Floats:
    """The nearest probabilities in Euclidean distance, along the last axis (Smolin et al., PRL 108, 070502).

    >>> nearest_distribution(np.array([0.75, 0.5, -0.25])).tolist()
    [0.625, 0.375, 0.0]
    """
    descending = -np.sort(-quasi, axis=-1)
    shifts = (descending.cumsum(axis=-1) - 1) / np.arange(1, quasi.shape[-1] + 1)
    nearest: Floats = np.maximum(quasi - shifts.max(axis=-1, keepdims=True), 0)
    return nearest


def calibration_circuits(circuit: QuantumCircuit) -> list[QuantumCircuit]:
    """The circuit's measurements alone, on the same qubits: first in the state 0, and then in the state 1."""
    if circuit.num_clbits > MAX_BITS:
        raise InputError(
            f"Readout is mitigated on at most {MAX_BITS} bits, and the circuit measures "
            f"{circuit.num_clbits}. Use a smaller circuit, or leave {option('mitigate')} out."
        )
    measurements = [gate for gate in circuit.data if gate.name == "measure"]
    zeros, ones = (QuantumCircuit(circuit.qubits, circuit.clbits, name=f"read_{bit}") for bit in (0, 1))
    for qubit in dict.fromkeys(gate.qubits[0] for gate in measurements):
        ones.x(qubit)
    for gate in measurements:
        zeros.append(gate)
        ones.append(gate)
    return [zeros, ones]
