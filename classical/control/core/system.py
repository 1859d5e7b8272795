"""The dynamics (Eq. 48) and costs (Eq. 49) of a problem, on a torch device."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits
from torch import Tensor, inference_mode, no_grad

from ...errors import InputError
from ..arrays import Array, all_like, times_vector
from ..functions import UserFunction
from ..problem import Problem
from .limits import Limits


class System:
    """States are (batch, n), controls (batch, m) and times (batch,), all in double precision."""

    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self.problem, self.device = problem, _device(device)
        self.functions: list[UserFunction] = []
        self.drift: UserFunction = self._function("drift", (problem.states,))
        self.running_cost: UserFunction = self._function("running_cost", ())
        self.terminal_cost: UserFunction = self._function("terminal_cost", ())
        self.B = self._function("B", (problem.states, problem.inputs))
        self.noises = problem.noises
        self.sigma = self._function("sigma", (problem.inputs, self.noises))
        self.R, self.inverse_R = self.tensor(problem.R), self.tensor(np.linalg.inv(problem.R))
        self.limits: Limits = all_like(Limits.create(problem.R, problem.control_limits), self.R)
        self.half_widths = self.tensor(np.diff(problem.box)[:, 0] / 2)
        self.takes_substeps = True
        """Whether paths that are too fast for a step divide it."""
        self.resolves_feedback = self.limits.bounds is None or bool(self.limits.bounds.isinf().any())
        """Whether substeps also follow the control, which must be smooth. Within limits it cannot blow up."""
        self.is_noisy = callable(problem.sigma) or bool(problem.sigma.any())

    def _function(self, name: str, shape: tuple[int, ...]) -> Any:
        """The problem's function of that name. A constant matrix comes without the batch's axis."""
        given = getattr(self.problem, name)
        if not callable(given):
            constant = self.tensor(given)
            return lambda x, t: constant
        self.functions.append(UserFunction(name, given, shape, self.problem.arrays))
        return self.functions[-1]

    def without_limits(self) -> "System":
        """A copy that allows any control."""
        other = copy(self)
        other.limits = Limits(None, None)
        return other

    def without_substeps(self) -> "System":
        """A copy whose paths may blow up if they are too fast for a step."""
        other = copy(self)
        other.takes_substeps = False
        return other

    def tensor(self, values: ArrayLike) -> Tensor:
        """A copy of the values on the system's device."""
        return torch.tensor(values, dtype=torch.float64, device=self.device)

    def with_times(self, t: Tensor) -> list[tuple[UserFunction, tuple[Tensor, ...]]]:
        """Each of the user's functions, and its arguments after x."""
        return [(function, () if function is self.terminal_cost else (t,)) for function in self.functions]

    def velocity(self, x: Tensor, t: Tensor, u: Tensor) -> Array:
        """f + Bu."""
        return self.drift(x, t) + times_vector(self.B(x, t), u)

    def effort(self, u: Tensor) -> Tensor:
        """½uᵀRu."""
        return ((u @ self.R) * u).sum(-1) * 0.5

    def gain(self, x: Tensor, t: Tensor) -> Tensor:
        """−R⁻¹Bᵀ, which Eq. 53 applies to ∇J, as (m, n) or (batch, m, n)."""
        return -torch.matmul(self.inverse_R, self.B(x, t).mT)


@contextmanager
def torch_settings() -> Iterator[None]:
    """One thread, so that results do not depend on how many there are. Gradients are off until asked for.

    NumPy keeps quiet about paths that blow up, because those are counted and reported.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"), inference_mode(False), no_grad(), np.errstate(all="ignore"):
            yield
    finally:
        torch.set_num_threads(threads)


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
