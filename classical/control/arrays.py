"""The few operations that NumPy and torch spell differently. A policy is written once, for both."""

import sys
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..checks import Floats

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""


def library(array: Array) -> Any:
    """The module, NumPy or torch, that the array belongs to."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def like(values: Array, model: Array) -> Array:
    """`values` with the library, type and device of `model`."""
    if isinstance(model, np.ndarray):
        return np.asarray(to_numpy(values), dtype=model.dtype)
    return model.new_tensor(values) if isinstance(values, np.ndarray) else values.to(model)


def all_like(parts: Any, model: Array) -> Any:
    """`like` for a named tuple of arrays, of which some may be None."""
    return type(parts)(*(None if part is None else like(part, model) for part in parts))


def to_numpy(array: Array) -> Any:
    """The array on NumPy. It may share its memory with the tensor."""
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()


def through_numpy(function: Callable[..., Floats]) -> Callable[..., Array]:
    """A function of NumPy arrays, as one of tensors. Autograd does not follow it."""
    return lambda *tensors: like(function(*map(to_numpy, tensors)), tensors[0])


def times_vector(matrix: Array, vectors: Array) -> Array:
    """The product of one matrix, or of a batch of them, with each of the vectors."""
    if isinstance(matrix, np.ndarray):  # For small matrices, `dot` is faster than `@`.
        return vectors.dot(matrix.T) if matrix.ndim == 2 else np.matvec(matrix, vectors)
    return vectors @ matrix.T if matrix.ndim == 2 else (matrix * vectors[..., None, :]).sum(-1)


def interpolate(times: Floats, rows: Floats, t: Floats | float) -> Array:
    """The rows, one for each of the increasing `times`, interpolated linearly to one time or to several."""
    if isinstance(t, float):  # A control loop's call, kept short.
        before = bisect_right(times.data, t, 1, len(times) - 1) - 1
        share = (t - times.item(before)) / (times.item(before + 1) - times.item(before))
        return (1 - share) * rows[before] + share * rows[before + 1] if share else rows[before].copy()
    earlier = times[1:-1].searchsorted(t, "right")
    shares = (t - times[earlier]) / (times[earlier + 1] - times[earlier])
    return ((1 - shares) * rows[earlier].T + shares * rows[earlier + 1].T).T
