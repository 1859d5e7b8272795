"""Lowers the cost of an actor's own paths, by the deterministic policy gradient (Silver et al., 2014).

Imitation weighs all errors of the control alike. Where a limit leaves no way to make an error good, one side
of it costs far more than the other, and only the cost itself shows that.
"""

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, to_numpy
from ..core.rollout import half_steps, roll_out
from ..core.scaling import uniform
from ..core.simulation import starting_states
from ..functions import gradients
from .actor import NeuralActor
from .descent import Descent
from .local_models import Targets
from .settings import SETTINGS
from .validation import Validation


class PolicyGradient(Descent[NeuralActor]):
    """Imitation is the more precise, so the outputs are anchored at some `targets`, and along good paths."""

    def __init__(self, validation: Validation, actor: NeuralActor, targets: Targets) -> None:
        super().__init__(actor, validation)
        system, self._rough = self._system, validation.planner.rough_system
        self.grid = validation.planner.clock.grid(SETTINGS.gradient_fineness)
        self._middles = system.tensor(half_steps(self.grid)[1::2])
        self._floor = validation.floor - SETTINGS.log_offset * validation.typical_cost
        x = uniform(system.problem.box, SETTINGS.anchor_paths, self._rng)
        x[: len(x) // 16] = starting_states(system.problem, None, len(x) // 16, self._rng)
        excesses, along = self._excesses(x)
        good = torch.stack(along)[:, system.tensor(excesses) < SETTINGS.tail[0] / 2]
        states, times, _, _ = targets.finite()
        at_targets = system.tensor(actor.inputs(to_numpy(states), to_numpy(times)))
        inputs = torch.cat([good.flatten(0, 1), at_targets])
        t = torch.cat([self._middles.repeat_interleave(good.shape[1]), times])
        self._anchors = inputs, t, self.network.outputs(inputs, t)

    def improve(self, rates: Floats) -> NeuralActor:
        """Steps on paths from the box. Most set out where the cost is now above the value."""
        system, (inputs, t, outputs) = self._system, self._anchors
        x = uniform(system.problem.box, SETTINGS.candidate_starts, self._rng)
        chances = np.nan_to_num(self._excesses(x)[0]).clip(0, 1) + SETTINGS.easy_chance

        def loss(actor: NeuralActor, rows: Tensor) -> Array:
            starts = system.tensor(self._rng.choice(x, SETTINGS.gradient_paths, p=chances / chances.sum()))
            changes = (actor.outputs(inputs[rows], t[rows]) - outputs[rows]).square().sum(1)
            distance = (changes + SETTINGS.actor_knee**2).sqrt().mean()
            return self._linearised_cost(actor, starts) + SETTINGS.anchor_weight * distance

        self.descend(loss, len(t), rates)
        return self.on_numpy()

    def _excesses(self, x: Floats) -> tuple[Floats, list[Tensor]]:
        """The log of each path's cost over its value, and the inputs along the paths."""
        log_costs, inputs, _ = self._follow(self._system.tensor(x))
        return to_numpy(log_costs) - np.log(self.on_numpy().value(x, 0.0) - self._floor), inputs

    def _follow(self, x: Tensor) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Paths without noise: their log costs, and the inputs and controls in the middle of each step."""
        actor, times, inputs, controls = self.network, half_steps(self.grid).tolist(), [], []

        def control(half_step: int, x: Tensor) -> Array:
            inputs.append(actor.inputs(x, times[half_step]))
            controls.append(actor.control(actor.outputs(inputs[-1], times[half_step])))
            return controls[-1]

        paths = roll_out(self._rough, control, x, self._system.tensor(self.grid).expand(len(x), -1).T, None)
        return (paths.costs.sum(0) - self._floor).clamp(min=1e-300).log(), inputs[1::2], controls[1::2]

    def _linearised_cost(self, actor: NeuralActor, x: Tensor) -> Array:
        """The mean log cost from `x`, to first order in the actor's controls."""
        log_costs, inputs, controls = self._follow(x.requires_grad_())
        in_start, *in_controls = gradients(log_costs, [x, *controls])
        # A few paths along an edge are so sensitive that they would swamp all the others.
        sensitivity = (in_start * self._system.half_widths).norm(dim=1, keepdim=True)
        slopes = torch.stack(in_controls) / (1 + sensitivity / sensitivity.nanquantile(SETTINGS.sensitive))
        visited, t = torch.cat(inputs).detach().nan_to_num(), self._middles.repeat_interleave(len(x))
        u = actor.control(actor.outputs(visited, t))
        return (slopes.flatten(0, 1).nan_to_num(0, 0, 0) * u).sum() / len(x)
