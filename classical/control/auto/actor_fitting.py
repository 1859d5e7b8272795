"""Fits the actor to the controls and values of plans."""

from copy import copy

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, times_vector, to_numpy
from ..core.feedback import Critic
from ..core.limits import Limits
from .actor import NeuralActor
from .descent import Descent, random_layers
from .local_models import LocalModels, Targets
from .settings import SETTINGS
from .validation import Validation


class ActorFit(Descent[NeuralActor]):
    """An actor that starts with no control, and with the critic's values."""

    def __init__(self, validation: Validation, critic: Critic) -> None:
        system, models = validation.system, validation.models
        effort = system.effort(models.plans.controls).quantile(SETTINGS.large_effort)
        largest = models.plans.controls.abs().amax((0, 1))
        sizes = (2 * effort * system.inverse_R.diag()).sqrt().minimum(largest)
        self.sizes = sizes.where(sizes > 0, 1)
        """Of a large control, for each input."""
        units = np.r_[SETTINGS.value_unit * validation.typical_cost, 2 * to_numpy(self.sizes)]
        centre, matrices = _input_map(validation, self.sizes)
        states = validation.states.extended(matrices.shape[1])
        hidden, terms = random_layers(validation, len(states.centre), SETTINGS.actor_layers)
        head = np.zeros((2 * len(states.centre) + sum(SETTINGS.actor_layers) + terms, len(units)))
        floors = to_numpy(models.values.amin(1))
        parts = critic, centre, validation.grid, matrices, floors, units
        super().__init__(NeuralActor(states, validation.time, [*hidden, head], *parts), validation)

    def fit(self, targets: Targets, rates: Floats) -> NeuralActor:
        """Steps on a soft L1 loss. At a limit, the wanted control lies a little past it, or further."""
        system, (x, t, values, costates) = self._system, targets.finite()
        controls, sides = self._near_limits(times_vector(system.gain(x, t), costates))
        actor, states, times = self.on_numpy(), to_numpy(x), to_numpy(t)
        rises = actor.height(to_numpy(values), times) - actor.height(actor.critic.value(states, times), times)
        wanted = system.tensor(np.c_[rises, np.arcsinh(to_numpy(controls) / actor.units[1:])]).float()
        inputs = system.tensor(actor.inputs(states, times))

        def loss(actor: NeuralActor, rows: Tensor) -> Array:
            errors = actor.outputs(inputs[rows], t[rows]) - wanted[rows]
            weights = torch.where(errors[:, 1:] * sides[rows] > 0, SETTINGS.beyond_limits, 1)
            squares = torch.stack([errors[:, 0].square(), (weights * errors[:, 1:]).square().sum(1)])
            of_value, of_control = (squares + SETTINGS.actor_knee**2).sqrt()
            return of_control + SETTINGS.actor_value_weight * of_value

        self.descend(loss, len(x), rates)
        return self.on_numpy()

    def _near_limits(self, free: Tensor) -> tuple[Tensor, Tensor]:
        """Free controls that give the same controls but lie near the limits, and ±1 where one was moved.

        The limits' Lagrange multipliers are clipped, which leaves the control as it is, whatever R.
        """
        system, allowed = self._system, self._system.limits(free)
        most = SETTINGS.past_limits * self.sizes * system.R.diag()
        multipliers = ((free - allowed) @ system.R).clamp(-most, most)
        return allowed + multipliers @ system.inverse_R, (multipliers / most).trunc().float()


def _input_map(validation: Validation, sizes: Tensor) -> tuple[Floats, Floats]:
    """The actor's centre and matrices: √P δx and the control, for the start's plan and with no limits."""
    unlimited, plan = copy(validation.system), validation.models.plans.select(slice(1))
    unlimited.limits = Limits(None, None)
    model, scales = LocalModels(unlimited, plan).critic(), validation.states.scales
    gains = to_numpy(unlimited.gain(plan.states[:, 0], plan.times[:, 0]) / sizes[:, None])
    curvatures, axes = np.linalg.eigh(model.P * np.outer(scales, scales) / (2 * validation.typical_cost))
    roots = (axes * np.sqrt(abs(curvatures))[:, None]) @ axes.mT / scales
    whitened = np.dstack([roots, np.matvec(roots, model.centre - to_numpy(plan.states[:, 0]))])
    return model.centre, np.hstack([whitened, gains @ np.dstack([model.P, model.b])])
