"""A stochastic control problem, checked as far as that is possible without calling its functions."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import listed
from ..checks import Floats, finite_array, one_of, positive_number, whole_number
from ..errors import InputError, require

MAX_STATES = 100
Function = Callable[[Any, Any], Any]
"""Takes states, (batch, n), and times, (batch,)."""


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Problem:
    """Minimise E[φ(x(horizon)) + ∫ Q(x, t) + ½uᵀRu dt] subject to dx = f(x, t) dt + B (u dt + σ dW).

    The functions take states x, (batch, n), and times t, (batch,).

    Args:
        drift: f(x, t), of shape (batch, n).
        running_cost: Q(x, t), of shape (batch,).
        terminal_cost: φ(x), of shape (batch,).
        B: (n, m), for m inputs, or a function B(x, t) of shape (batch, n, m).
        sigma: (m, k), for k sources of noise, or a function σ(x, t) of shape (batch, m, k). Rows may be
            zero. A number or a list gives a diagonal. The integral is Itô's.
        R: (m, m), positive definite. A number or a list gives a diagonal.
        horizon: The final time. Time starts at 0.
        box: One (low, high) for each state: where the system may start.
        angles: The indices of the states in which all functions have the period 2π.
        control_limits: One (low, high) for each input. Either may be infinite.
        start: The state from which cost and gap are reported. Without it, they are averages over the box.
        arrays: `torch` or `numpy`: what the functions take and return.
        name: For titles.
    """

    drift: Function
    running_cost: Function
    terminal_cost: Callable[[Any], Any]
    B: Floats | Function
    sigma: Floats | Function
    R: Floats
    horizon: float
    box: Floats
    angles: tuple[int, ...]
    control_limits: Floats | None
    start: Floats | None
    arrays: str
    name: str

    def __init__(
        self,
        *,
        drift: Function,
        running_cost: Function,
        terminal_cost: Callable[[Any], Any],
        B: ArrayLike | Function,
        sigma: ArrayLike | Function,
        R: ArrayLike,
        horizon: float,
        box: ArrayLike,
        angles: Sequence[int] = (),
        control_limits: ArrayLike | None = None,
        start: ArrayLike | None = None,
        arrays: str = "torch",
        name: str = "problem",
    ) -> None:
        arrays = one_of("arrays", arrays, ("torch", "numpy"))
        B = B if callable(B) else finite_array("B", B, ndim=2)
        states, inputs = _shape("B", B, box, arrays)
        whole_number("The number of states (the rows of B)", states, 1, MAX_STATES)
        whole_number("The number of inputs (the columns of B)", inputs, 1, MAX_STATES)
        bounds = _box(box, states)
        sigma = sigma if callable(sigma) else matrix("sigma", sigma, inputs, square=False)
        fields = {"B": B, "sigma": sigma, "arrays": arrays, "box": bounds, "name": str(name)} | {
            "drift": checked_function("drift", drift, "x", "t"),
            "running_cost": checked_function("running_cost", running_cost, "x", "t"),
            "terminal_cost": checked_function("terminal_cost", terminal_cost, "x"),
            "R": positive_definite("R", R, inputs),
            "horizon": positive_number("horizon", horizon),
            "angles": _angles(angles, states),
            "control_limits": None if control_limits is None else _limits(control_limits, inputs),
            "start": None if start is None else state_vector("start", start, states),
        }
        for key, value in fields.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, key, value)

    @property
    def states(self) -> int:
        """n, the number of states."""
        return len(self.box)

    @property
    def inputs(self) -> int:
        """m, the number of inputs."""
        return len(self.R)

    @property
    def noises(self) -> int:
        """k, the number of sources of noise."""
        return _shape("sigma", self.sigma, self.box, self.arrays)[1]

    @property
    def temperature(self) -> float | None:
        """The λ > 0 for which σσᵀ = λR⁻¹ (Eq. 56), or None if there is none."""
        if callable(self.sigma):
            return None
        root = np.linalg.cholesky(self.R).T @ self.sigma
        levels = np.linalg.eigvalsh(root @ root.T)
        return float(levels.mean()) if levels[0] > (1 - 1e-6) * levels[-1] else None

    def __repr__(self) -> str:
        return f"Problem({self.name!r}, states={self.states}, inputs={self.inputs}, horizon={self.horizon:g})"


def matrix(name: str, value: ArrayLike, size: int, *, square: bool = True) -> Floats:
    """A matrix with `size` rows. A number or a list gives a diagonal."""
    array = finite_array(name, value)
    if array.shape in ((), (size,)):
        return np.diag(np.broadcast_to(array, size))
    if array.ndim != 2 or len(array) != size or not array.size or (square and array.shape[1] != size):
        raise InputError(
            f"{name} must have the shape ({size}, {size if square else 'any'}), or be a number or the "
            f"{size} entries of a diagonal, but its shape is {array.shape}."
        )
    return array


def positive_definite(name: str, value: ArrayLike, size: int) -> Floats:
    """The value as a symmetric positive definite matrix, (size, size)."""
    array = matrix(name, value, size)
    if (np.diag(array) > 0).all():
        # Judged with a unit diagonal, so that units do not matter.
        roots = np.sqrt(np.diag(array))
        scaled = array / np.outer(roots, roots)
        if np.allclose(scaled, scaled.T, atol=1e-6) and np.linalg.eigvalsh(scaled)[0] > 1e-10:
            return (array + array.T) / 2
    raise InputError(f"{name} must be symmetric and positive definite, not {array.tolist()}.")


def state_vector(name: str, value: ArrayLike, states: int) -> Floats:
    """The value as one finite state, (states,)."""
    x = np.atleast_1d(finite_array(name, value))
    if x.shape != (states,):
        given = x.tolist() if x.ndim == 1 else f"an array of shape {x.shape}"
        raise InputError(f"{name} must give one number for each of the {states} states, not {given}.")
    return x


def state_batch(x: ArrayLike, size: int) -> Floats:
    """A controller's argument: states (batch, size), or one state (size,)."""
    states = finite_array("x", x)
    if states.ndim not in (1, 2) or states.shape[-1] != size:
        raise InputError(f"x must have the shape (batch, {size}) or ({size},), not {states.shape}.")
    return states


def checked_function(name: str, function: Any, *arguments: str) -> Any:
    """The function, if it can be called with these positional arguments."""
    wanted = f"{name} must be a function of ({', '.join(arguments)})"
    if not callable(function):
        raise InputError(f"{wanted}, not {function!r}.")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Built-in functions have none.
        return function
    try:
        given = signature.bind(*arguments).arguments
    except TypeError:
        raise InputError(f"{wanted}, but it takes {signature}.") from None
    if len(arguments) > 1 and (given.get("u") == "t" or given.get("t") == "x"):
        raise InputError(f"{wanted}, not of ({', '.join(given)}). The control enters only through B and R.")
    return function


def _shape(name: str, value: Floats | Function, box: ArrayLike, arrays: str) -> tuple[int, ...]:
    """The shape of a matrix, or of the matrices that a function gives."""
    if not callable(value):
        return value.shape
    torch = require("torch", extra="control")
    from .functions import UserFunction

    centre = finite_array("box", box, ndim=2).mean(1)
    x = torch.from_numpy(np.tile(centre, (7, 1)))
    shape = UserFunction(name, checked_function(name, value, "x", "t"), None, arrays)(x, 0 * x[:, 0]).shape
    if len(shape) != 3 or shape[0] != len(x):
        raise InputError(
            f"{name} must return one matrix for each state, (batch, rows, columns), but for x of shape "
            f"{tuple(x.shape)} it returned {tuple(shape)}."
        )
    return tuple(shape[1:])


def _box(value: ArrayLike, states: int) -> Floats:
    box = finite_array("box", value)
    if box.shape != (states, 2):
        raise InputError(
            f"box must list one (low, high) for each of the {states} states (the rows of B), "
            f"but its shape is {box.shape}."
        )
    for index, (low, high) in enumerate(box):
        if low >= high:
            raise InputError(f"box[{index}] must have low < high, not ({low:g}, {high:g}).")
    return box


def _angles(value: Any, states: int) -> tuple[int, ...]:
    indices = listed("angles", value, "[0]") if np.iterable(value) else [value]
    return tuple(sorted({whole_number("Each index in angles", index, 0, states - 1) for index in indices}))


def _limits(value: ArrayLike, inputs: int) -> Floats:
    wanted = f"control_limits must list one (low, high) with low ≤ high for each of the {inputs} inputs"
    try:
        limits = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{wanted}, not {value!r}.") from None
    if limits.shape != (inputs, 2) or not all(np.inf > low <= high > -np.inf for low, high in limits):
        raise InputError(f"{wanted}, not {value!r}. Write math.inf for no limit.")
    return limits
