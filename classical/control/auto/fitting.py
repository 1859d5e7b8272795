"""Fits the neural critic to values and costates together (Sobolev training), and a network to B."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, like, times_vector
from ..core.deadline import Deadline
from ..core.scaling import uniform
from ..functions import gradients
from .critic import Network, NeuralCritic, NeuralGain
from .local_models import Targets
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
        hidden, terms = _random_layers(validation, widths)
        weights, offsets = [*hidden, np.zeros((2 * count + sum(widths), terms))], np.zeros(2 * terms)
        super().__init__(NeuralCritic(states, validation.time, weights, unit, offsets), validation)
        self._axis_weights = (typical / unit + SETTINGS.axis_floor).reciprocal().float()

    def fit(self, targets: Targets, rates: Floats, are_sampled: bool) -> NeuralCritic:
        """Steps on a soft L1 loss, in which a residual of many medians counts for little."""
        is_finite = targets.values.isfinite() & targets.costates.isfinite().all(1)
        x, t, values, costates = (part[is_finite] for part in targets)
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
    hidden, terms = _random_layers(validation, widths)
    weights = [*hidden, np.zeros((2 * problem.states + sum(widths) + terms, len(axes)))]
    descent = Descent(NeuralGain(validation.states, validation.time, weights, components), validation)

    wanted = (changes @ axes.T).float()

    def loss(gain: NeuralGain, rows: Tensor) -> Array:
        return (wanted[rows] - gain.outputs(gain.layers(x[rows], t[rows]))).norm(dim=1)

    for rates in learning_rates(SETTINGS.gain_iterations, SETTINGS.steps_per_iteration, deadline):
        descent.descend(loss, len(x), rates)
    return descent.on_numpy()


def _random_layers(validation: Validation, widths: tuple[int, ...]) -> tuple[list[Floats], int]:
    """Hidden weights, and the number of polynomials in time. Each first neuron starts along one state."""
    clock, rng, states = validation.planner.clock, validation.planner.rng, len(validation.region)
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
