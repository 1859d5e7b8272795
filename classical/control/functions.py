"""The user's functions as checked, differentiable functions of torch tensors."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from .arrays import to_numpy

MAX_NUMBERS = 400_000
"""Central differences call a function on about this many numbers at once, which fit in the cache."""


class UserFunction:
    """A function of states, (batch, n), and perhaps times, (batch,), whose outputs have a known shape."""

    def __init__(self, name: str, function: Callable[..., Any], shape: tuple[int, ...] | None, arrays: str):
        self.name, self._function, self._shape, self._arrays = name, function, shape, arrays
        self._precision: torch.dtype | None = None
        self._advice = "" if arrays == "numpy" else '\nIf it is written for NumPy, give arrays="numpy".'
        self.has_jumps = False
        self.spacing: Tensor | None = None
        """Where autograd cannot follow the function, the step of central differences in each state."""

    def __call__(self, x: Tensor, *t: Tensor) -> Tensor:
        """The outputs, (batch, *shape)."""
        if self.spacing is not None and x.requires_grad:
            return cast(Tensor, _ByDifferences.apply(self, x, *t))  # type: ignore[no-untyped-call]
        try:
            output = self._on_numpy(x, *t) if self._arrays == "numpy" else self._on_torch(x, *t)
        except Exception as error:
            raise InputError(
                f"{self.name} failed on {self._arrays} arrays with x of shape {tuple(x.shape)} "
                f"on {x.device}: {type(error).__name__}: {error}{self._advice}"
            ) from error
        wanted = "" if self._shape is None else f" of shape {(len(x), *self._shape)}"
        if not isinstance(output, Tensor) or output.is_complex():
            kind = output.dtype if isinstance(output, Tensor) else type(output).__name__
            noun = "NumPy array" if self._arrays == "numpy" else "torch tensor"
            raise InputError(f"{self.name} must return a real {noun}{wanted}, not {kind}.{self._advice}")
        if self._shape is not None and output.shape != (len(x), *self._shape):
            raise InputError(
                f"{self.name} must return the shape {(len(x), *self._shape)} for x of shape "
                f"{tuple(x.shape)}, but it returned {tuple(output.shape)}."
            )
        return output.to(x)

    def _on_numpy(self, *arguments: Tensor) -> Any:
        output = self._function(*(to_numpy(argument).copy() for argument in arguments))
        return torch.from_numpy(output.copy()) if isinstance(output, np.ndarray) else output

    def _on_torch(self, *arguments: Tensor) -> Any:
        """In double precision, or in single precision if the function's own constants demand that."""
        if self._precision is None:
            self._precision = torch.float64
            try:
                return self._on_torch(*arguments)
            except RuntimeError:
                self._precision = torch.float32
        # Copies, so that a function which writes to its arguments does no harm.
        return self._function(*(argument.to(self._precision, copy=True) for argument in arguments))

    def finite(self, x: Tensor, *t: Tensor) -> Tensor:
        """The outputs at states where the problem must be defined."""
        output = self(x, *t)
        is_bad = ~output.isfinite().reshape(len(x), -1).all(1)
        if is_bad.any():
            row = int(is_bad.nonzero()[0])
            when = f", t = {float(t[0][row]):.4g}" if t else ""
            raise InputError(
                f"{self.name} returned {_text(output[row])} at x = {_text(x[row])}{when}. "
                "It must be finite wherever the system can go."
            )
        return output

    def gradient(self, x: Tensor, *t: Tensor) -> Tensor:
        """For a cost, its gradient in x, (batch, n)."""
        with torch.enable_grad():
            x = x.detach().requires_grad_()
            return gradients(self(x, *t), [x])[0]


def gradients(output: Tensor, inputs: list[Tensor]) -> list[Tensor]:
    """The gradient of the output's sum in each of the inputs, on which it need not depend."""
    if not output.requires_grad:
        return [torch.zeros_like(each) for each in inputs]
    return list(torch.autograd.grad(output.sum(), inputs, retain_graph=True, materialize_grads=True))


def linearise(function: Callable[..., Tensor], spacing: Tensor, x: Tensor, *t: Tensor) -> Tensor:
    """Jacobians by central differences, (batch, outputs, n), with the step `spacing`, (n,)."""
    count = len(spacing)
    parts = math.ceil(2 * count * x.numel() / MAX_NUMBERS)
    if min(parts, len(x)) > 1:
        chunks = zip(*(argument.chunk(parts) for argument in (x, *t)), strict=True)
        return torch.cat([linearise(function, spacing, *chunk) for chunk in chunks])
    shifts = torch.cat([spacing.diag(), -spacing.diag()])[:, None]
    outputs = function((x + shifts).flatten(0, 1), *(each.repeat(2 * count) for each in t))
    return -outputs.reshape(2, count, len(x), -1).diff(dim=0)[0].permute(1, 2, 0) / (2 * spacing)


class _ByDifferences(torch.autograd.Function):
    """A `UserFunction` whose derivative in x is a central difference."""

    @staticmethod
    def forward(context: Any, function: UserFunction, x: Tensor, *t: Tensor) -> Tensor:
        context.function, context.arguments = function, (x.detach(), *t)
        return function(*context.arguments)

    @staticmethod
    def backward(context: Any, adjoint: Tensor) -> tuple[Tensor | None, ...]:
        jacobian = linearise(context.function, context.function.spacing, *context.arguments)
        in_x = (adjoint.reshape(len(adjoint), -1, 1) * jacobian).sum(1)
        return None, in_x, *[None] * (len(context.arguments) - 1)


def _text(values: Tensor) -> str:
    return np.array2string(to_numpy(values), precision=4, separator=", ", threshold=12)
