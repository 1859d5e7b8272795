"""The few operations that NumPy and torch spell differently. The critic is written once, for both."""

import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""


def library(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def tanh(array: Array) -> Array:
    # On a CPU, torch's sigmoid can be ten times as fast as its tanh.
    return np.tanh(array) if isinstance(array, np.ndarray) else (array + array).sigmoid() * 2.0 - 1.0


def like(values: Array, model: Array) -> Array:
    """`values` with the library, type and device of `model`."""
    if isinstance(model, np.ndarray):
        return np.asarray(values, dtype=model.dtype)
    return model.new_tensor(values) if isinstance(values, np.ndarray) else values.to(model)


def to_numpy(array: Array) -> Any:
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()
