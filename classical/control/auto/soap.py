"""SOAP (Vyas et al., 2024): Adam in the eigenvectors of Shampoo's preconditioner.

On small networks it reaches errors that Adam does not, and it does not care how the states are rotated.
"""

import torch
from torch import Tensor

from ..arrays import Array
from .settings import SETTINGS


class Soap:
    """The optimiser of one matrix of weights, which `step` changes in place."""

    def __init__(self, weights: Tensor) -> None:
        self._weights, self._steps = weights, 0
        self._mean, self._square = torch.zeros_like(weights), torch.zeros_like(weights)
        self._covariances = [weights.new_zeros(size, size) for size in weights.shape]
        self._interval = max(SETTINGS.steps_per_eigenbasis, max(weights.shape) // 5)
        self._bases: list[Tensor] = []

    def step(self, gradient: Tensor, rate: float) -> None:
        """Move the weights against the gradient, by about `rate` each."""
        momentum, memory = SETTINGS.moment_decays
        self._steps = count = self._steps + 1
        gradient = gradient.nan_to_num(0, 0, 0)
        for covariance, factor in zip(self._covariances, (gradient, gradient.T), strict=True):
            covariance.addmm_(factor, factor.T, beta=memory)
        if count % self._interval == 1 or count in (2, 4, 8, 16):
            self._bases = [_eigenvectors(covariance) for covariance in self._covariances]
        left, right = self._bases
        self._mean.lerp_(gradient, 1 - momentum)
        self._square.lerp_((left.T @ gradient @ right).square_(), 1 - memory)
        direction = (left.T @ self._mean @ right) / self._square.sqrt().add_(1e-20)
        direction.clamp_(-3, 3)  # The second moments lag behind a new eigenbasis.
        unbiased = (1 - memory**count) ** 0.5 / (1 - momentum**count)
        self._weights.addmm_(left @ direction, right.T, alpha=-rate * unbiased)


def _eigenvectors(covariance: Tensor) -> Array:
    scaled = covariance / (covariance.trace() + 1e-30)
    return torch.linalg.eigh(scaled + 1e-7 * torch.eye(len(scaled), device=scaled.device)).eigenvectors
