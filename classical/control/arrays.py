"""The few operations that NumPy and torch spell differently. The critic is written once, for both."""

import operator
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""


def library(array: Array) -> Any:
    """The module, NumPy or torch, that the array belongs to."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def tanh(array: Array) -> Array:
    """The hyperbolic tangent, on either library."""
    # On a CPU, torch's sigmoid can be ten times as fast as its tanh.
    return np.tanh(array) if isinstance(array, np.ndarray) else (array + array).sigmoid() * 2.0 - 1.0


def product_for(x: Array) -> Callable[[Array, Array], Array]:
    """The matrix product. On a single state, NumPy's `dot` takes a third of the time of `@`."""
    return np.ndarray.dot if x.ndim == 1 and isinstance(x, np.ndarray) else operator.matmul


def like(values: Array, model: Array) -> Array:
    """`values` with the library, type and device of `model`."""
    if isinstance(model, np.ndarray):
        return np.asarray(values, dtype=model.dtype)
    return model.new_tensor(values) if isinstance(values, np.ndarray) else values.to(model)


def indices(array: Array) -> Array:
    """Whole numbers as indices. A path that blew up, which only torch meets, gets 0."""
    return array.astype(np.intp) if isinstance(array, np.ndarray) else array.nan_to_num().long()


def to_numpy(array: Array) -> Any:
    """The array on NumPy. It may share its memory with the tensor."""
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()
