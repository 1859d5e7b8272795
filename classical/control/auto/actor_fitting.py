"""Fits the actor to the controls and values of plans."""

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, times_vector, to_numpy
from ..core.feedback import Critic
from .actor import LateActor, NeuralActor
from .descent import Descent, random_layers
from .local_models import LocalModels, Targets
from .settings import SETTINGS
from .validation import Validation


class ActorFit(Descent[NeuralActor]):
    """An actor whose outputs start at zero."""

    def __init__(self, validation: Validation, critic: Critic, is_late: bool) -> None:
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
        network = states, validation.time, [*hidden, head]
        parts = *network, critic, centre, validation.grid, matrices, floors, units
        actor = NeuralActor(*parts)
        super().__init__(LateActor(*parts, _ceilings(validation, actor)) if is_late else actor, validation)

    def fit(self, targets: Targets, rates: Floats) -> NeuralActor:
        """Steps on a soft L1 loss. At a limit, the wanted control lies a little past it, or further."""
        system, (x, t, values, costates) = self._system, targets.finite()
        controls, sides = self._near_limits(times_vector(system.gain(x, t), costates))
        actor, states, times = self.on_numpy(), to_numpy(x), to_numpy(t)
        rises = actor.height(to_numpy(values), times) - actor.baseline(states, times)
        wanted = system.tensor(np.c_[rises, np.arcsinh(to_numpy(controls) / actor.units[1:])]).float()
        inputs = system.tensor(actor.inputs(states, times))
        # The control is learnt only where it is used, and a little beyond.
        is_needed = system.tensor(actor.share(rises + SETTINGS.ceiling, times)).float()

        def loss(actor: NeuralActor, rows: Tensor) -> Array:
            errors = actor.outputs(inputs[rows], t[rows]) - wanted[rows]
            weights = torch.where(errors[:, 1:] * sides[rows] > 0, SETTINGS.beyond_limits, 1)
            squares = torch.stack([errors[:, 0].square(), (weights * errors[:, 1:]).square().sum(1)])
            of_value, of_control = (squares + SETTINGS.actor_knee**2).sqrt()
            return is_needed[rows] * of_control + SETTINGS.actor_value_weight * of_value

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


def _ceilings(validation: Validation, actor: NeuralActor) -> Floats:
    """Heights a little above those of all the test plans. Early on they are out of reach."""
    highest = actor.height(to_numpy(validation.models.values.amax(1)), validation.grid)
    is_early = validation.grid < SETTINGS.early_share * validation.grid[-1]
    return np.where(is_early, 100.0, highest + SETTINGS.ceiling)


def _input_map(validation: Validation, sizes: Tensor) -> tuple[Floats, Floats]:
    """The actor's centre and matrices: √P δx and the control, for the start's plan and with no limits."""
    unlimited, plan = validation.system.without_limits(), validation.models.plans.select(slice(1))
    model, scales = LocalModels(unlimited, plan).critic(), validation.states.scales
    gains = to_numpy(unlimited.gain(plan.states[:, 0], plan.times[:, 0]) / sizes[:, None])
    curvatures, axes = np.linalg.eigh(model.P * np.outer(scales, scales) / (2 * validation.typical_cost))
    roots = (axes * np.sqrt(abs(curvatures))[:, None]) @ axes.mT / scales
    whitened = np.dstack([roots, np.matvec(roots, model.centre - to_numpy(plan.states[:, 0]))])
    return model.centre, np.hstack([whitened, gains @ np.dstack([model.P, model.b])])
