"""The default method: policy iteration on short windows of sampled paths.

Each iteration follows the current policy from many starts for one window, and adds the critic's value where the
paths end. The mean of that path cost is the new value, and its derivative in the start is the new gradient.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from .arrays import to_numpy
from .critic import Critic, Layout
from .fitting import Targets, fit_step, refit_offsets
from .starts import Starts
from .survey import Survey
from .system import System, slope
from .targets import Diverged, window_targets

RESIZING_ITERATIONS = 25


class Stage(NamedTuple):
    iterations: int
    starts: float
    """How many starts each iteration has, in multiples of the least."""
    pairs: int
    """Mirrored pairs of paths from each start."""
    is_fine: bool
    shares: tuple[float, float]
    """How much of each fitted step is taken, first and last. Small shares average the noise away."""


def choose_layout(survey: Survey, region: Floats, periods: Floats) -> Layout:
    owners = np.array([*range(len(region)), *np.flatnonzero(periods)])
    entries = np.arange(1, len(owners) + 1)
    first, second = np.triu_indices(len(owners), 1)
    # States that never interact need no product. Of the others, the most closely linked come first.
    distance = survey.distances[owners[first], owners[second]]
    nearest = np.argsort(distance, kind="stable")[: min(np.isfinite(distance).sum(), 300)]
    products = np.c_[first, second][nearest] + 1
    pairs = np.concatenate([[[0, 0]], np.c_[0 * entries, entries], np.c_[entries, entries], products])
    if len(region) <= 2:
        ridges, width = 0, 24 if len(region) == 2 else 16
    elif not len(products):
        ridges, width = 11, 4
    else:
        ridges, width = (0, 24) if len(region) <= 6 else (5, 16)
    heads = len(pairs) if len(pairs) <= 21 else 1 + len(owners)
    affordable = 1500 // (len(pairs) + ridges * len(owners))
    knots = max(6, min(round(sum(survey.clock.spans)) + 3, affordable, 120))
    return Layout(survey.clock, region, periods, pairs, ridges, knots, (width, width), heads)


class Trainer:
    def __init__(self, system: System, layout: Layout, rng: np.random.Generator) -> None:
        self._system, self._rng = system, rng
        self._starts = Starts(layout, system.problem.box, rng)
        states = len(layout.region)
        self._least_starts = max(
            1400 / max(states + 1, 3), 1.5 * layout.parameters / (states + 1), 6 * layout.knots, 128
        )
        self._damping = 1e-2
        self.critic = Critic.untrained(layout, system.B.float(), 12 if states <= 2 else 3, rng)
        self.iterates: list[Critic] = []
        self._fit_first_guess()

    def train(self, stage: Stage, advance: Callable[[float], None]) -> None:
        for share in np.geomspace(*stage.shares, stage.iterations):
            self._improve(stage, float(share))
            self.iterates.append(self.critic)
            advance(1)

    def _fit_first_guess(self) -> None:
        """The terminal cost, fading as control wears it down, plus the running cost of one time constant."""
        system, clock = self._system, self.critic.layout.clock
        states, times = self._starts.fresh(int(self._least_starts))
        x, left = system.tensor(states).requires_grad_(), system.tensor(clock.horizon - times)
        terminal, running = system.terminal_cost(x), system.running_cost(x, system.tensor(times))
        values = (terminal - terminal.detach().nanmedian()) * clock.layer / (clock.layer + left) + (
            running - running.detach().nanmedian()
        ) * (left * clock.rate).tanh() / clock.rate
        gradients = slope(values, x)
        targets = Targets(x.detach(), times, values.detach(), gradients)
        steepness = (gradients * self.critic.maps.scales).norm(dim=1).nan_to_num(0, 0, 0).mean()
        self.critic = self.critic.resized(np.full(self.critic.layout.knots, np.log(float(steepness) or 1.0)))
        targets = targets.tame(self.critic)
        for _ in range(6):
            self._resize(targets)
        for _ in range(2):
            self._fit(targets, 1.0)

    def _improve(self, stage: Stage, share: float) -> None:
        clock = self.critic.layout.clock
        x, times, fresh = self._starts.draw(int(stage.starts * self._least_starts))
        # Windows begin short, because an untrained policy may let paths escape.
        steps = min(clock.window, 2 + len(self.iterates) // 2)
        fineness = clock.fineness if stage.is_fine else 1
        windows = clock.windows(times, int(steps * fineness), fineness)
        targets, visited = window_targets(self._system, self.critic, x, windows, stage.pairs, self._rng)
        self._starts.follow(visited[:, fresh:], windows[:, fresh:])
        if len(self.iterates) < RESIZING_ITERATIONS:
            self._resize(
                targets.where(torch.arange(len(x), device=targets.x.device) < fresh).tame(self.critic)
            )
        targets = targets.tame(self.critic)
        if len(targets.times) < len(x) / 4:
            raise Diverged("most sampled paths blew up")
        self._fit(targets, share)

    def _fit(self, targets: Targets, share: float) -> None:
        critic = refit_offsets(self.critic, targets, self._emphasis(self.critic, targets)[:, 0])
        emphasis = self._emphasis(critic, targets)
        fitted, self._damping = fit_step(critic, targets, emphasis, self._damping)
        critic = critic.with_weights(critic.weights.lerp(fitted.weights, share))
        self.critic = refit_offsets(critic, targets, emphasis[:, 0])

    def _resize(self, targets: Targets) -> None:
        """Move the critic's size at each time towards that of the targets, so that weights stay near 1."""
        moment, log_sizes = self.critic.at(targets.times), self.critic.log_sizes
        steepness = to_numpy(targets.rows(self.critic, moment)[:, 1:].norm(dim=1)).astype(float)
        basis = to_numpy(moment.basis).astype(float)
        typical = (np.sqrt(steepness.clip(0, 1e3)) @ basis + 1) / (basis.sum(0) + 1)
        wanted = log_sizes + np.log(typical.clip(0.3))
        self.critic = self.critic.resized(np.maximum(wanted, wanted.max() - 9) - log_sizes)

    @staticmethod
    def _emphasis(critic: Critic, targets: Targets) -> Tensor:
        """Weights for the residuals: each axis counts alike, errors are relative, and outliers count less."""
        moment = critic.at(targets.times)
        wanted, predicted = targets.rows(critic, moment), targets.predicted_rows(critic, moment)
        typical = wanted[:, 1:].abs().quantile(0.75, dim=0)
        typical = typical.clamp(min=0.03 * float(typical.max()) + 1e-6)
        columns = torch.cat([4.0 / typical.norm()[None], 1 / typical]) * typical.mean()
        emphasis = columns / (0.3 + (predicted * columns)[:, 1:].norm(dim=1, keepdim=True))
        misfit = ((predicted - wanted) * emphasis).norm(dim=1, keepdim=True).double()
        softening: Tensor = (1 + (misfit / (3 * misfit.quantile(0.5) + 1e-9)) ** 2) ** -0.15
        return emphasis * softening.float()
