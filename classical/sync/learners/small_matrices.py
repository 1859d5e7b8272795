"""Arithmetic on one agent's tiny matrices. Plain loops compile and run faster here than calls to LAPACK."""

import numpy as np

from ...checks import Floats
from ...compiled import kernel, summing_kernel

RIDGE = 1e-9
TINY = 1e-300
"""Added to a divisor that may be zero."""


@summing_kernel
def moments(signals: Floats, lag: int, view: Floats, samples: int) -> Floats:
    """Σ_k signals(k + lag) view(k)ᵀ."""
    sums = np.zeros((len(signals), len(view)))
    for left in range(len(signals)):
        signal = signals[left, lag:]
        for right in range(len(view)):
            total = 0.0
            for sample in range(samples):
                total += signal[sample] * view[right, sample]
            sums[left, right] = total
    return sums


@kernel
def multiply(left: Floats, right: Floats) -> Floats:
    """The first columns of `left`, as many as `right` has rows, times `right`."""
    product = np.zeros((len(left), right.shape[1]))
    for row in range(len(left)):
        for column in range(right.shape[1]):
            total = 0.0
            for term in range(len(right)):
                total += left[row, term] * right[term, column]
            product[row, column] = total
    return product


@kernel
def inner(left: Floats, right: Floats) -> float:
    """The Frobenius inner product of `left` and the block of `right` that has its shape."""
    total = 0.0
    for row in range(len(left)):
        for column in range(left.shape[1]):
            total += left[row, column] * right[row, column]
    return total


@kernel
def transpose(matrix: Floats) -> Floats:
    """A contiguous copy of the transpose, so that its callers compile for one memory layout."""
    transposed = np.zeros((matrix.shape[1], len(matrix)))
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            transposed[column, row] = matrix[row, column]
    return transposed


@kernel
def invert(matrix: Floats, size: int) -> Floats:
    """The inverse of a positive semidefinite matrix's leading block, with a ridge, by Gauss–Jordan."""
    inverse = np.zeros((size, size))
    for row in range(size):
        for column in range(size):
            inverse[row, column] = matrix[row, column]
        inverse[row, row] = matrix[row, row] * (1 + RIDGE) + TINY
    for pivot in range(size):
        reciprocal = 1 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1.0
        for column in range(size):
            inverse[pivot, column] *= reciprocal
        for row in range(size):
            if row != pivot:
                factor = inverse[row, pivot]
                inverse[row, pivot] = 0.0
                for column in range(size):
                    inverse[row, column] -= factor * inverse[pivot, column]
    return inverse
