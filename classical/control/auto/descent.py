"""What training any network takes: first weights, learning rates, and steps of the optimiser."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import like
from ..core.deadline import Deadline
from ..functions import gradients
from .critic import Network
from .settings import SETTINGS
from .soap import Soap
from .validation import Validation

Model = TypeVar("Model", bound=Network)


def learning_rates(iterations: float, steps: int, deadline: Deadline) -> Iterator[Floats]:
    """For each iteration, the rates of its steps. They fall to zero by the last, or by the deadline."""
    for iteration in range(math.ceil(iterations)):
        passed = iteration + np.linspace(0, 1, steps + 1)[1:]
        left = 1 - np.maximum(passed / iterations, deadline.share_used)
        yield SETTINGS.learning_rate * passed.clip(max=1) * left.clip(0.01)
        if deadline.has_passed:
            break


class Descent(Generic[Model]):
    """A network on torch, in single precision, and its optimiser."""

    def __init__(self, network: Model, validation: Validation) -> None:
        self._system, self._rng = validation.system, validation.planner.rng
        self.network = network.with_weights([self._system.tensor(each).float() for each in network.weights])
        self._optimisers = [Soap(matrix) for matrix in self.network.weights]

    def descend(self, loss: Callable[[Model, Tensor], Tensor], count: int, rates: Floats) -> None:
        """A step for each rate. `loss` takes a network and the indices of a batch among `count` samples."""
        for rate in rates:
            with torch.enable_grad():
                variables = [matrix.detach().requires_grad_() for matrix in self.network.weights]
                network = replace(self.network, weights=variables)
                slopes = gradients(loss(network, self._rows(count)), variables)
            for optimiser, slope in zip(self._optimisers, slopes, strict=True):
                optimiser.step(slope, rate * (SETTINGS.output_rate if slope is slopes[-1] else 1))

    def on_numpy(self) -> Model:
        """A copy of the network, in double precision."""
        return self.network.with_weights([like(each, np.empty(0)) for each in self.network.weights])

    def _rows(self, count: int, batches: int = 1) -> Tensor:
        rows = self._rng.integers(count, size=batches * SETTINGS.batch)
        return torch.from_numpy(rows).to(self._system.device)


def random_layers(validation: Validation, states: int, widths: tuple[int, ...]) -> tuple[list[Floats], int]:
    """Hidden weights, and the number of polynomials in time. Each first neuron starts along one state."""
    clock, rng = validation.planner.clock, validation.planner.rng
    terms = min(SETTINGS.time_terms + round(clock.variation * clock.horizon), SETTINGS.most_time_terms)
    layers = []
    for inputs, width in pairwise((2 * states, *widths)):
        of_inputs = rng.normal(0, inputs**-0.5, (inputs, width))
        # Centred, because every neuron's output is at least 1.
        layers.append(np.vstack([of_inputs - of_inputs.mean(0), rng.normal(0, terms**-0.5, (terms, width))]))
    layers[0][: 2 * states] *= SETTINGS.first_mixing
    layers[0][np.arange(widths[0]) % states, np.arange(widths[0])] += SETTINGS.first_slope
    layers[0][2 * states] = SETTINGS.first_slope * rng.uniform(-0.8, 0.8, widths[0])
    return layers, terms
