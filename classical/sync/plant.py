"""The simulator of Abouheaf and Gueaieb's Eq. 1–3, and our estimate of A by instrumental variables."""

import math

import numpy as np

from ..checks import Floats, real_number
from ..errors import InputError
from .model import Model
from .network import Network
from .simulator import Simulator

IDENTIFYING_SAMPLES = 50_000
MAX_IDENTIFYING_STEPS = 256
IDENTIFYING_MOTION = 0.3


class LinearSimulator:
    """Eq. 1–3, with Gaussian noise of standard deviation `noise` on each measured error."""

    def __init__(self, network: Network, *, noise: float = 0.0, seed: int | np.random.Generator = 0) -> None:
        self._model = Model(network)
        self._noise = real_number("noise", noise, 0)
        self._generator = np.random.default_rng(seed)
        self._offsets = np.zeros((network.size, 1))

    def reset(self, offsets: Floats) -> Floats:
        """Start from offsets x_i − x_0, (agents × states, episodes). The errors have the same shape."""
        self._offsets = offsets
        return self._measure()

    def step(self, inputs: Floats) -> Floats:
        """Apply inputs, (all inputs, episodes), for one step, and return the measured errors."""
        self._offsets = self._model.step(self._offsets, inputs)
        return self._measure()

    def _measure(self) -> Floats:
        errors: Floats = self._model.C @ self._offsets
        if self._noise:
            errors += self._generator.normal(0, self._noise, errors.shape)
        return errors


def identify(network: Network, simulator: Simulator, generator: np.random.Generator) -> Model:
    """Estimate A from runs without input, in which every agent sees ε(T) − ε(0) = (A − I) Σ_(k<T) ε(k).

    The runs last until the errors have moved, so that a short step is not lost in the noise. The errors that
    the resets should give serve as instruments, so sensor noise leaves no bias.
    """
    episodes = max(math.ceil(IDENTIFYING_SAMPLES / network.agents), 2)
    offsets = generator.standard_normal((network.size, episodes))
    by_agent = (network.agents, network.states, episodes)
    instruments = (network.error_matrix @ offsets).reshape(by_agent)
    instruments /= network.laplacian.diagonal()[:, None, None] ** 2

    def moment(errors: Floats) -> Floats:
        return np.tensordot(instruments, errors.reshape(by_agent), axes=([0, 2], [0, 2]))

    first = last = moment(simulator.reset(offsets))
    total, no_input = np.zeros_like(first), np.zeros((network.first_input[-1], episodes))
    for _ in range(MAX_IDENTIFYING_STEPS):
        total, last = total + last, moment(simulator.step(no_input))
        if not np.linalg.norm(last - first, "fro") < IDENTIFYING_MOTION * np.linalg.norm(first, "fro"):
            break
    if not np.isfinite(last).all() or np.linalg.matrix_rank(first) < network.states:
        raise InputError("The simulator's errors must be finite and must follow the offsets given to reset.")
    return Model(network, np.eye(network.states) + np.linalg.solve(total, last - first).T)
