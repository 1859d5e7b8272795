"""Fits the neural critic to values and costates together (Sobolev training), and a network to B."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, like, times_vector
from ..core.deadline import Deadline
from ..core.scaling import uniform
from .critic import NeuralCritic, NeuralGain
from .descent import Descent, learning_rates, random_layers
from .local_models import Targets
from .settings import SETTINGS
from .validation import Validation


class CriticFit(Descent[NeuralCritic]):
    """A critic that starts at zero, in units in which the first targets' costates are about 1."""

    def __init__(self, validation: Validation, first: Targets) -> None:
        system, states, count = validation.system, validation.states, len(validation.region)
        sizes = (first.costates * system.tensor(states.scales)).abs().nan_to_num()
        # Beside a jump in a cost, the few targets that meet it hold all that there is to learn.
        self._has_jumps = system.running_cost.has_jumps or system.terminal_cost.has_jumps
        typical = sizes.square().mean(0).sqrt() if self._has_jumps else sizes.quantile(SETTINGS.typical, 0)
        unit = float(typical.square().mean().sqrt()) or 1.0
        later = SETTINGS.layers_for_noise if validation.needs_paths else SETTINGS.layers_for_plans
        widths = int(np.clip(SETTINGS.neurons_per_state * count, *SETTINGS.first_layer)), *later
        hidden, terms = random_layers(validation, count, widths)
        weights, offsets = [*hidden, np.zeros((2 * count + sum(widths), terms))], np.zeros(2 * terms)
        super().__init__(NeuralCritic(states, validation.time, weights, unit, offsets), validation)
        self._axis_weights = (typical / unit + SETTINGS.axis_floor).reciprocal().float()

    def fit(self, targets: Targets, rates: Floats, are_sampled: bool) -> NeuralCritic:
        """Steps on a soft L1 loss, in which a residual of many medians counts for little."""
        x, t, values, costates = targets.finite()
        costates = costates / self.network.gradient_unit
        wildness = costates.abs().amax(1) / SETTINGS.wild
        is_tame = (wildness < 1) & ((values - values.median()).abs() < SETTINGS.wild**2 * self.network.unit)
        if is_tame.sum() < SETTINGS.batch:
            return self.on_numpy()
        some = is_tame.nonzero()[self._rows(int(is_tame.sum()), 8), 0]
        critic = self._refit_offsets(x[some], t[some], values[some])
        heights = ((values - critic.offset_basis(t) @ critic.offsets) / critic.unit).where(is_tame, 0).float()
        # A wild target of a plan still shows which way to steer.
        costates = (costates / wildness.clamp(min=1)[:, None]).float()
        control_misfit = None if are_sampled else self._control_misfit(x, t, costates)

        def squares(critic: NeuralCritic, rows: Tensor) -> Array:
            layers = critic.layers(x[rows], t[rows])
            gradient, height = critic.scaled_gradient(layers), critic.scaled_value(layers)
            misfit = ((gradient - costates[rows]) * self._axis_weights).square().sum(1)
            # Gradients cannot compare the depths of two valleys across a ridge. Values can.
            both = torch.stack([misfit, (SETTINGS.value_weight * (height - heights[rows])).square()])
            both = both * is_tame[rows]
            if control_misfit:
                both[0] += control_misfit(gradient, rows)
            else:  # A noisy path that is an outlier is one in both. Near a plan, either may be right alone.
                both = both.sum(0, keepdim=True)
            return both * self._residual_weights(gradient.detach())

        outlier = SETTINGS.outlier_among_paths if are_sampled else SETTINGS.outlier_among_plans
        medians = squares(critic, some).quantile(0.5, 1, keepdim=True)
        knees = outlier**2 * medians + (1e3 if self._has_jumps else 1e-12)
        self.descend(lambda *batch: (knees[0] * (knees + squares(*batch))).sqrt(), len(x), rates)
        self._refit_offsets(x[some], t[some], values[some])
        return self.on_numpy()

    def _control_misfit(self, x: Tensor, t: Tensor, costates: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
        """½(u − u*)ᵀR(u − u*), the rate of the excess cost, for a gradient at some rows of the targets."""
        system = self._system
        gains = (system.gain(x, t) * self.network.gradient_unit).float().expand(len(x), -1, -1)

        def control(gradient: Tensor, rows: Tensor | slice) -> Array:
            free = times_vector(gains[rows], gradient).double()
            return system.limits(free).lerp(free, SETTINGS.beyond_limits)

        wanted = control(costates, slice(None))
        weight = SETTINGS.control_weight / (system.effort(wanted).quantile(SETTINGS.typical) + 1e-300)
        return lambda gradient, rows: (weight * system.effort(control(gradient, rows) - wanted[rows])).float()

    def _residual_weights(self, gradient: Tensor) -> Tensor:
        """Errors are relative, so that the valleys, where paths spend their time, are accurate."""
        return 1 / (1 + (gradient * self._axis_weights).square().mean(1))

    def _refit_offsets(self, x: Tensor, t: Tensor, values: Tensor) -> NeuralCritic:
        """Weighted least squares for the part of J that depends on time alone."""
        critic = self.network
        basis, misfit = critic.offset_basis(t), values - critic.value(x, t)
        outlying = misfit.abs() / (SETTINGS.outlier_among_paths * misfit.abs().median() + 1e-300)
        weights = self._residual_weights(critic.scaled_gradient(critic.layers(x, t)))
        weighted = basis.T * weights / outlying.clamp(min=1)
        gram = weighted @ basis
        gram.diagonal().add_(1e-6 * gram[0, 0])
        self.network = replace(critic, offsets=critic.offsets + torch.linalg.solve(gram, weighted @ misfit))
        return self.network


def fit_gain(validation: Validation, deadline: Deadline) -> NeuralGain:
    """A network for −R⁻¹Bᵀ, fitted over the region and at the visited states."""
    system, problem, rng = validation.system, validation.system.problem, validation.planner.rng
    size = problem.states * problem.inputs
    count = min(SETTINGS.targets_per_iteration, int(5 * SETTINGS.stored_numbers / size))
    places = np.vstack([uniform(validation.region, count, rng), rng.choice(validation.visited, count)])
    x, t = system.tensor(rng.permutation(places)), system.tensor(rng.uniform(0, problem.horizon, 2 * count))
    gains = system.gain(x, t)
    x, t, gains = (each[gains.isfinite().flatten(1).all(1)] for each in (x, t, gains))
    sizes, mean = gains.square().mean(0).sqrt() + 1e-300, gains.mean(0)
    changes = ((gains - mean) / sizes).flatten(1)
    _, spreads, axes = torch.linalg.svd(changes[: 4 * SETTINGS.batch], full_matrices=False)
    axes = axes[: int((spreads > 1e-5 * spreads[0]).sum().clamp(1, SETTINGS.gain_components))]
    components = like(torch.cat([axes.view(-1, *mean.shape) * sizes, mean[None]]), places)
    widths = max(SETTINGS.gain_layer, 4 * len(axes)), SETTINGS.gain_layer // 2
    hidden, terms = random_layers(validation, problem.states, widths)
    weights = [*hidden, np.zeros((2 * problem.states + sum(widths) + terms, len(axes)))]
    descent = Descent(NeuralGain(validation.states, validation.time, weights, components), validation)

    wanted = (changes @ axes.T).float()

    def loss(gain: NeuralGain, rows: Tensor) -> Array:
        return (wanted[rows] - gain.outputs(x[rows], t[rows])).norm(dim=1)

    for rates in learning_rates(SETTINGS.gain_iterations, SETTINGS.steps_per_iteration, deadline):
        descent.descend(loss, len(x), rates)
    return descent.on_numpy()
