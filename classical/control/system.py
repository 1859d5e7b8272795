"""A problem on a torch device, with every call of the user's functions checked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from ..errors import InputError
from .arrays import to_numpy
from .law import Law
from .problem import Problem


class UserFunction:
    """Calls a function in double precision, or in single precision if its own constants demand that."""

    def __init__(self, name: str, function: Callable[..., Any], trailing_shape: tuple[int, ...]) -> None:
        self.name, self._function, self._trailing_shape = name, function, trailing_shape
        self._precision: torch.dtype | None = None
        self.blur: Tensor | None = None
        """If autograd misses how the function changes, the reach of central differences in each state."""

    def __call__(self, x: Tensor, *t: Tensor) -> Tensor:
        """The function at states (batch, n), with central differences as its slope if it has a `blur`."""
        if self.blur is None or not x.requires_grad:
            return self._checked(x, *t)
        fixed, nudges = x.detach(), torch.diag(self.blur)[:, None]
        points = torch.cat([fixed + nudges, fixed - nudges]).flatten(0, 1)
        outputs = self._checked(points, *(time.repeat(2 * len(nudges)) for time in t))
        above, below = outputs.view(2, len(nudges), len(x), -1)
        change = ((above - below) * ((x - fixed) / (2 * self.blur)).T[..., None]).sum(0)
        blurred: Tensor = self._checked(fixed, *t) + change.view(len(x), *self._trailing_shape)
        return blurred

    def _checked(self, x: Tensor, *t: Tensor) -> Tensor:
        try:
            output = self._call(x, *t)
        except Exception as error:
            raise InputError(
                f"{self.name} failed on torch tensors with x of shape {tuple(x.shape)} on {x.device}: "
                f"{type(error).__name__}: {error}"
            ) from error
        wanted = (len(x), *self._trailing_shape)
        if not isinstance(output, Tensor) or output.is_complex():
            kind = output.dtype if isinstance(output, Tensor) else type(output).__name__
            raise InputError(f"{self.name} must return a real torch tensor of shape {wanted}, not {kind}.")
        if output.shape != wanted:
            raise InputError(
                f"{self.name} must return the shape {wanted} for x of shape {tuple(x.shape)}, "
                f"but it returned {tuple(output.shape)}."
            )
        return output.to(x)

    def _call(self, *arguments: Tensor) -> Any:
        if self._precision is None:
            self._precision = torch.float64
            try:
                return self._call(*arguments)
            except RuntimeError:
                self._precision = torch.float32
        # Copies, so that a function which writes to its arguments does no harm.
        return self._function(*(argument.to(self._precision, copy=True) for argument in arguments))

    def finite(self, x: Tensor, *t: Tensor) -> Tensor:
        """The function's values at states where the problem must be defined."""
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


class System:
    """The dynamics (Eq. 48) and costs (Eq. 49) of a problem, as torch functions and tensors."""

    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self.problem, self.device = problem, _device(device)
        self.drift = UserFunction("drift", problem.drift, (problem.states,))
        self.running_cost = UserFunction("running_cost", problem.running_cost, ())
        self.terminal_cost = UserFunction("terminal_cost", problem.terminal_cost, ())
        self.B, self.R = self.tensor(problem.B), self.tensor(problem.R)
        self.law = Law.create(problem.B, problem.R, problem.control_limits).like(self.B)
        self.diffusion: Floats = problem.B @ problem.sigma

    def tensor(self, values: Floats) -> Tensor:
        """A copy of the values on the system's device, in double precision."""
        return torch.tensor(values, dtype=torch.float64, device=self.device)

    def functions(self, t: Tensor) -> list[tuple[UserFunction, tuple[Tensor, ...]]]:
        """Each of the user's functions, and its arguments after x."""
        return [(self.drift, (t,)), (self.running_cost, (t,)), (self.terminal_cost, ())]

    def effort(self, u: Tensor) -> Tensor:
        """½uᵀRu."""
        return ((u @ self.R) * u).sum(-1) * 0.5


@contextmanager
def torch_settings() -> Iterator[None]:
    """Gradients on, and one thread: the tensors are small, and threads would only wait for each other.

    NumPy keeps quiet about paths that blow up, because those are counted and reported.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False), torch.enable_grad(), np.errstate(all="ignore"):
            yield
    finally:
        torch.set_num_threads(threads)


def slope(output: Tensor, x: Tensor) -> Tensor:
    """The gradient in x of each row's output, which may not depend on x at all."""
    if not output.requires_grad:
        return torch.zeros_like(x)
    return torch.autograd.grad(output.sum(), x, materialize_grads=True)[0]


def _device(name: str) -> torch.device:
    kind, colon, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or (colon and not number.isdecimal()):
        raise InputError(f"device must be cpu, cuda or cuda:N, not {name!r}.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device is {name!r}, but PyTorch {torch.__version__} finds {torch.cuda.device_count()} CUDA "
            "devices. Use the device cpu, or install a CUDA build of PyTorch on a machine with a GPU."
        )
    return torch.device(name)


def _text(values: Tensor) -> str:
    return np.array2string(to_numpy(values), precision=4, separator=", ", threshold=12)
