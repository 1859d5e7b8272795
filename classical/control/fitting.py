"""Levenberg–Marquardt steps that fit a critic to values, and to gradients where they are known."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from ..checks import Floats
from .arrays import like, to_numpy
from .critic import Critic, Moment
from .jacobian import weight_jacobian

MIN_DAMPING, MAX_DAMPING = 1e-5, 1e2
NOISE_DAMPING = 0.06
"""Damping is at least this times the mean squared residual, so that a step does not chase noise."""
ATTEMPTS = 6
WILD = 1e6


class Targets(NamedTuple):
    """The values, and perhaps the gradients, that the critic should have at some states and times."""

    x: Tensor
    times: Floats
    values: Tensor
    gradients: Tensor | None

    def where(self, keep: Tensor) -> "Targets":
        """The samples for which `keep` is true."""
        gradients = None if self.gradients is None else self.gradients[keep]
        return Targets(self.x[keep], self.times[to_numpy(keep)], self.values[keep], gradients)

    def rows(self, critic: Critic, moment: Moment) -> Tensor:
        """The targets in the critic's own scale, with a row for each sample."""
        return _rows(critic, moment, self.values - critic.offset(self.times), self.gradients)

    def predicted_rows(self, critic: Critic, moment: Moment) -> Tensor:
        """What the critic gives in place of `rows`."""
        features = critic.features(self.x, moment)
        gradients = None if self.gradients is None else critic.gradient(features, moment)
        return _rows(critic, moment, critic.relief(features, moment), gradients)

    def tame(self, critic: Critic) -> "Targets":
        """Without the targets of paths that blew up."""
        table = self.rows(critic, critic.at(self.times)).abs()
        return self.where((table[:, 0] < WILD**2) & (table[:, 1:] < WILD).all(1))


def _rows(critic: Critic, moment: Moment, relief: Tensor, gradients: Tensor | None) -> Tensor:
    """Values, and gradients in the scaled states, side by side and in units of the critic's size."""
    columns = [relief[:, None]] if gradients is None else [relief[:, None], gradients * critic.maps.scales]
    table: Tensor = torch.cat(columns, 1) / moment.size[:, None]
    return table.to(critic.weights)


def fit_step(critic: Critic, targets: Targets, emphasis: Tensor, damping: float) -> tuple[Critic, float]:
    """One step on the residual rows, each multiplied by its `emphasis`. Also gives the next damping.

    What an offset in time could explain is left out of the residuals, for `refit_offsets` to take up.
    """
    moment = critic.at(targets.times)
    wanted = targets.rows(critic, moment)
    splines = critic.offset_basis(targets.times) * to_numpy(emphasis[:, 0] / moment.size)[:, None]
    splines /= np.linalg.norm(splines, axis=0) + np.finfo(float).tiny
    explain = like(
        np.linalg.solve(splines.T @ splines + 1e-6 * np.eye(splines.shape[1]), splines.T), emphasis
    )
    rebuild = like(splines, emphasis)

    def without_offsets(table: Tensor) -> Tensor:
        table[:, 0] -= rebuild @ (explain @ table[:, 0])
        return table.flatten(0, 1)

    def residuals(candidate: Critic) -> Tensor:
        return without_offsets((targets.predicted_rows(candidate, moment) - wanted) * emphasis)

    before = residuals(critic)
    jacobian = without_offsets(weight_jacobian(critic, critic.features(targets.x, moment), moment, emphasis))
    solve = _damped_solver(jacobian, before)
    damping = max(damping, NOISE_DAMPING * float(before.square().mean()))
    for _ in range(ATTEMPTS):
        step = solve(damping * len(wanted))
        if step is not None:
            candidate = critic.with_weights(critic.weights - step)
            if residuals(candidate).square().sum() <= before.square().sum():
                return candidate, float(np.clip(damping / 3, MIN_DAMPING, MAX_DAMPING))
        damping *= 5
    return critic, min(damping, MAX_DAMPING)


def refit_offsets(critic: Critic, targets: Targets, trust: Tensor) -> Critic:
    """Least squares for the part of J that depends on time alone. `trust` multiplies each residual."""
    weight = to_numpy(trust / critic.at(targets.times).size)
    misfit = to_numpy(targets.values - critic.value_at(targets.x, targets.times)) * weight
    splines = critic.offset_basis(targets.times) * weight[:, None]
    gram = splines.T @ splines
    # A faint tie between neighbours carries the offset across times that have no targets.
    strength = 1e-7 * np.maximum(gram.diagonal()[1:], gram.diagonal()[:-1]) + 1e-6 * np.median(weight) ** 2
    ties = np.diff(np.eye(len(gram)), axis=0) * np.sqrt(strength)[:, None]
    return replace(critic, offsets=critic.offsets + np.linalg.solve(gram + ties.T @ ties, splines.T @ misfit))


def _damped_solver(jacobian: Tensor, residuals: Tensor) -> Callable[[float], Tensor | None]:
    """A function from μ to (JᵀJ + μI)⁻¹Jᵀr, or to None where rounding leaves no Cholesky factor."""
    on_cpu = jacobian.device.type == "cpu"
    # NumPy sees that the product is symmetric, and does half the work.
    gram = torch.from_numpy(jacobian.numpy().T @ jacobian.numpy()) if on_cpu else jacobian.T @ jacobian
    right_side = residuals @ jacobian

    def solve(damping: float) -> Tensor | None:
        damped = gram.clone()
        damped.diagonal().mul_(1 + 1e-6).add_(damping)
        if on_cpu:
            _, step, failed = scipy.linalg.lapack.sposv(damped.numpy().T, right_side.numpy(), True, True)
            return None if failed else torch.from_numpy(np.asarray(step))
        factor, failed = torch.linalg.cholesky_ex(damped)
        return None if failed else torch.cholesky_solve(right_side[:, None], factor)[:, 0]

    return solve
