"""Arithmetic on one agent's tiny matrices. Plain loops compile and run faster here than calls to LAPACK."""

import numpy as np

from ...checks import Floats
from ...compiled import kernel, summing_kernel

RIDGE = 1e-9


@summing_kernel
def moments(signals: Floats, lead: int, view: Floats, samples: int) -> Floats:
    """Σ_k signals(k + lead) view(k)ᵀ."""
    sums = np.zeros((len(signals), len(view)))
    for left in range(len(signals)):
        signal = signals[left, lead:]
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
            for inner in range(len(right)):
                total += left[row, inner] * right[inner, column]
            product[row, column] = total
    return product


@kernel
def transpose(matrix: Floats) -> Floats:
    flipped = np.zeros((matrix.shape[1], len(matrix)))
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            flipped[column, row] = matrix[row, column]
    return flipped


@kernel
def invert(matrix: Floats, size: int) -> Floats:
    """Of the leading block of a positive semidefinite matrix, with a slight ridge, by Gauss and Jordan."""
    inverse = np.zeros((size, size))
    for row in range(size):
        for column in range(size):
            inverse[row, column] = matrix[row, column]
        inverse[row, row] = matrix[row, row] * (1 + RIDGE) + 1e-300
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
