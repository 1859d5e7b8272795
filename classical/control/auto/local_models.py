"""The cost-to-go near plans, to second order in the state and first order in the noise."""

from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor

from ..arrays import times_vector, to_numpy
from ..core.system import System
from .ilqr import Plans, expand
from .quadratic import QuadraticCritic
from .settings import SETTINGS


class Targets(NamedTuple):
    """The values and costates that a critic should have at some states and times."""

    x: Tensor
    t: Tensor
    values: Tensor
    costates: Tensor

    def finite(self) -> "Targets":
        """Without those of paths that blew up."""
        is_finite = self.values.isfinite() & self.costates.isfinite().all(1)
        return Targets(*(part[is_finite] for part in self))


class LocalModels:
    """At each step of each plan, J = value + pᵀδx + ½δxᵀP δx and δu = K δx."""

    def __init__(self, system: System, plans: Plans) -> None:
        self._system, self.plans = system, plans
        _, self.K, self.p, self.P, _ = expand(system, plans)
        x, t = plans.states.flatten(0, 1), plans.times.flatten()
        diffusion = system.B(x, t) @ system.sigma(x, t)
        rate = ((self.P.flatten(0, 1) @ diffusion) * diffusion).sum((1, 2)).view_as(plans.times) / 2
        added = torch.cat([(rate[1:] + rate[:-1]) / 2 * plans.times.diff(dim=0), 0 * rate[:1]])
        self.values = plans.costs_to_go + added.flip(0).cumsum(0).flip(0)  # Eq. 124 along each plan.

    def targets(
        self,
        count: int,
        reach: Tensor,
        rise: float,
        rng: Generator,
        room: Tensor | None = None,
        among: int = 0,
    ) -> Targets:
        """Targets at random states near all the plans, or near the first `among`.

        A model is trusted within about `reach`, (n,), and while δxᵀP δx stays below `rise`. Plans soon run
        together, so their early steps are drawn more often. An actor gives a `room`, (m,). It gets all steps
        alike, and only states whose controls differ from the plan's by less, so that the same limits bind.
        """
        steps, plans, states = self.p.shape
        copies = max(2, states // 2)
        shape, column = (count // copies, copies), (count // copies, 1)
        shares = rng.random(column) ** (2 if room is None else 1)
        at = (steps * shares).astype(int), rng.integers(among or plans, size=column)
        shifts = reach * self._system.tensor(rng.normal(size=(*shape, states)) * rng.random((*shape, 1)) ** 2)
        p, bend = self.p[at], shifts @ self.P[at][:, 0]
        shrink = (1 + (shifts * bend).sum(-1, keepdim=True).abs() / rise).rsqrt()
        if room is not None:
            gains = self._system.gain(self.plans.states[at][:, 0], self.plans.times[at][:, 0]).mT
            free, change = p @ gains, shrink * bend @ gains
            ratios = change / (room + (free - self._system.limits(free)).abs())
            shrink *= (1 + ratios.square().amax(-1, keepdim=True)).rsqrt()
        shifts, bend = shrink * shifts, shrink * bend
        values = self.values[at] + ((p + bend / 2) * shifts).sum(-1)
        parts = self.plans.states[at] + shifts, self.plans.times[at].expand(shape), values, p + bend
        return Targets(*(part.flatten(0, 1) for part in parts))

    def critic(self) -> QuadraticCritic:
        """The model about the first plan. P is lowered wherever its feedback would be too fast for a step."""
        t, x, p, P = self.plans.times[:, 0], self.plans.states[:, 0], self.p[:, 0], self.P[:, 0]
        rates = -(self._system.gain(x, t) @ P @ self._system.B(x, t)).diagonal(dim1=1, dim2=2).amin(1)
        P = P / (rates * torch.gradient(t)[0] / SETTINGS.stable_step).clamp(min=1)[:, None, None]
        b = p + times_vector(P, x[-1] - x)
        a = self.values[:, 0] + ((p + b) / 2 * (x[-1] - x)).sum(1)
        return QuadraticCritic(*(to_numpy(part).copy() for part in (x[-1], t, a, b, P)))

    def agree(self) -> bool:
        """Whether all the plans have one model, as those of a linear-quadratic problem do."""
        error = self.p - self.p[:, :1] - (self.plans.states - self.plans.states[:, :1]) @ self.P[:, 0]
        worst, size = ((each * self._system.half_widths).abs().amax((0, 2)) for each in (error, self.p))
        return bool((worst <= SETTINGS.quadratic_tolerance * (size + size.median())).all())
