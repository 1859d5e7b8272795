"""The interface through which the learners measure the tracking errors of Eq. 3."""

from typing import Protocol

import numpy as np

from ..checks import Floats
from ..errors import InputError


class Simulator(Protocol):
    """The plant, seen through its tracking errors.

    Arrays have one column for each of the episodes that run side by side. Their rows stack the agents in
    order: all of agent 0's states or inputs, then all of agent 1's, and so on.
    """

    def reset(self, offsets: Floats) -> Floats:
        """Start each agent at x_i = x_0 + its offset, and return the measured errors."""

    def step(self, inputs: Floats) -> Floats:
        """Apply the inputs for one step, and return the measured errors."""


class CheckedSimulator:
    """A user's simulator, whose mistakes are named and whose arrays are never shared."""

    def __init__(self, simulator: Simulator) -> None:
        for method in ("reset", "step"):
            if not callable(getattr(simulator, method, None)):
                raise InputError(
                    f"simulator needs the methods reset(offsets) and step(inputs), and it has no {method}."
                )
        self._simulator = simulator
        self._shape: tuple[int, ...] = ()

    def reset(self, offsets: Floats) -> Floats:
        """The first errors, which must be finite and have the offsets' shape."""
        self._shape = offsets.shape
        errors = self._checked("reset", self._simulator.reset(offsets.copy()))
        if not np.isfinite(errors).all():
            raise InputError("simulator.reset returned errors that are not finite numbers.")
        return errors

    def step(self, inputs: Floats) -> Floats:
        """The next errors, which must have the same shape."""
        return self._checked("step", self._simulator.step(inputs.copy()))

    def _checked(self, method: str, errors: Floats) -> Floats:
        try:
            array = np.array(errors, dtype=float, order="C")
        except (TypeError, ValueError):
            raise InputError(f"simulator.{method} must return one array of real numbers.") from None
        if array.shape != self._shape:
            raise InputError(
                f"simulator.{method} must return the tracking errors with shape (agents × states, episodes) "
                f"= {self._shape}, not {array.shape}."
            )
        return array
