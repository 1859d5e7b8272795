"""The default method: policy iteration on short windows of sampled paths.

Each iteration follows the current policy from many starts for one window, and adds the critic's value where
the paths end. The mean of that cost is the new value, and its derivative in the start is the new gradient.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from ..checks import Floats
from .arrays import to_numpy
from .critic import Critic
from .emphasis import emphasise
from .fitting import Targets, fit_step, refit_offsets
from .layout import Layout
from .starts import Starts
from .survey import feedback_rates
from .system import System, slope
from .targets import Diverged, window_targets

ROWS = 1400
PATCHY = 0.1
"""Costs are patchy if their median slope is below this share of their mean slope."""
FIRST_DAMPING = 1e-2
ROUGH_OUTLIER, FINE_OUTLIER = 5, 20
"""Outliers would derail a rough critic, but ignoring them would bias a fine one."""


class Stage(NamedTuple):
    """The settings of a run of iterations."""

    iterations: int
    starts: float
    """How many starts each iteration has, in multiples of the least."""
    pairs: int
    """Mirrored pairs of paths from each start."""
    is_fine: bool
    """Whether steps are divided for accuracy. Until then, the step and the critic's size still adapt."""
    shares: tuple[float, float]
    """How much of each fitted step is taken, first and last. Small shares average the noise away."""


class Trainer:
    """Fits a critic to targets from sampled paths, and keeps the critic of each iteration."""

    def __init__(self, system: System, layout: Layout, rng: np.random.Generator) -> None:
        self._system, self._rng = system, rng
        self._starts = Starts(layout, system.problem.box, rng)
        self._damping, self._fastest = FIRST_DAMPING, 8 * layout.clock.rate
        self.critic = Critic.zero(layout, system.B.float())
        self.iterates: list[Critic] = []
        self._is_fine = self._is_patchy = False
        self._find_first_sizes()
        self.fit_guess(2)

    def misfit(self) -> float:
        """The relative error with which the critic predicts new targets. Noise in them counts too."""
        targets = self._sample(Stage(1, 1, 1, False, (1, 1)))
        moment = self.critic.at(targets.times)
        errors = targets.predicted_rows(self.critic, moment) - targets.rows(self.critic, moment)
        return float((errors * emphasise(self.critic, targets, self._outlier))[:, 1:].norm(dim=1).mean())

    def grow(self, layout: Layout) -> None:
        """Add the network. With few states it can afford features sharp enough for a ridge of J."""
        self.critic = self.critic.grown(layout, 16 if len(layout.region) <= 2 else 3, self._rng)
        self._damping = FIRST_DAMPING

    @property
    def _least_starts(self) -> float:
        layout = self.critic.layout
        rows = len(layout.region) + 1
        return max(ROWS / max(rows, 3), 1.5 * layout.parameters / rows, 40 * layout.knots / rows, 128)

    @property
    def _outlier(self) -> float:
        costs = self._system.running_cost, self._system.terminal_cost
        if self._is_patchy or any(cost.blur is not None for cost in costs):
            return np.inf  # The few paths that meet a patch or a jump hold all that there is to learn of it.
        return FINE_OUTLIER if self._is_fine else ROUGH_OUTLIER

    def train(self, stage: Stage, advance: Callable[[float], None]) -> None:
        """Run a stage's iterations, and call `advance` after each."""
        self._is_fine = stage.is_fine
        for share in np.geomspace(*stage.shares, stage.iterations):
            self._fit(self._sample(stage), float(share))
            self.iterates.append(self.critic)
            advance(1)

    def fit_guess(self, steps: int) -> None:
        """Fit the first guess. It has no noise, so a network can learn the terminal cost's sharp features."""
        for _ in range(steps):
            self._fit(self._guess().tame(self.critic), 1.0)

    def _guess(self) -> Targets:
        """The terminal cost, fading as control wears it down, plus the running cost of one time constant."""
        system, clock = self._system, self.critic.layout.clock
        states, times = self._starts.fresh(int(self._least_starts))
        x, left = system.tensor(states).requires_grad_(), system.tensor(clock.horizon - times)
        terminal, running = (
            cost - cost.detach().nanmedian()
            for cost in (system.terminal_cost(x), system.running_cost(x, system.tensor(times)))
        )
        values = (
            terminal * clock.layer / (clock.layer + left) + running * (left * clock.rate).tanh() / clock.rate
        )
        return Targets(x.detach(), times, values.detach(), slope(values, x))

    def _find_first_sizes(self) -> None:
        guess = self._guess()
        assert guess.gradients is not None
        steepness = (guess.gradients * self.critic.maps.scales).norm(dim=1).nan_to_num(0, 0, 0)
        self._is_patchy = bool(steepness.median() < PATCHY * steepness.mean())
        size = float(steepness.mean()) or 1.0
        self.critic = self.critic.resized(np.full(self.critic.layout.knots, np.log(size)))
        # The guess cannot see costs that come later. A size that is too large is soon put right.
        for _ in range(0 if self.critic.layout.clock.variation else 6):
            self._resize(guess.tame(self.critic))

    def _sample(self, stage: Stage) -> Targets:
        x, times, fresh = self._starts.draw(int(stage.starts * self._least_starts))
        if not stage.is_fine:
            self._keep_pace(x, times)
        clock = self.critic.layout.clock
        # Windows begin short, because an untrained policy may let paths escape.
        done = len(self.iterates)
        steps = min(clock.window, max(2 + done // 2, clock.window * done**2 // 256))
        fineness = clock.fineness if stage.is_fine else 1
        windows = clock.windows(times, int(steps * fineness), fineness)
        targets, visited = window_targets(self._system, self.critic, x, windows, stage.pairs, self._rng)
        self._starts.follow(visited, windows, fresh)
        if not self.critic.layout.hidden and not stage.is_fine:
            self._resize(
                targets.where(torch.arange(len(x), device=targets.x.device) < fresh).tame(self.critic)
            )
        targets = targets.tame(self.critic)
        if len(targets.times) < len(x) / 4:
            raise Diverged("most sampled paths blew up")
        return targets

    def _keep_pace(self, x: Floats, times: Floats) -> None:
        """Shorten the steps if the feedback has become faster than the survey foresaw."""
        layout = self.critic.layout
        every = max(1, len(x) * self._system.problem.inputs // 512)
        needed = layout.clock.rate_for(
            feedback_rates(self._system, self.critic, x[::every], times[::every]), times[::every]
        )
        rate = min(float(np.quantile(needed, 0.9)), 1.5 * layout.clock.rate, self._fastest)
        if rate > layout.clock.rate:
            self.critic = replace(self.critic, layout=replace(layout, clock=layout.clock._replace(rate=rate)))

    def _fit(self, targets: Targets, share: float) -> None:
        critic = refit_offsets(self.critic, targets, emphasise(self.critic, targets, self._outlier)[:, 0])
        emphasis = emphasise(critic, targets, self._outlier)
        fitted, self._damping = fit_step(critic, targets, emphasis, self._damping)
        critic = critic.with_weights(critic.weights.lerp(fitted.weights, share))
        self.critic = refit_offsets(critic, targets, emphasis[:, 0])

    def _resize(self, targets: Targets) -> None:
        """Move the critic's size at each time towards that of the targets, so that weights stay near 1."""
        if self._is_patchy:  # The flat majority would shrink it to nothing.
            return
        moment, log_sizes = self.critic.at(targets.times), self.critic.log_sizes
        steepness = to_numpy(targets.rows(self.critic, moment)[:, 1:].norm(dim=1)).astype(float)
        basis = to_numpy(moment.basis).astype(float)
        typical = (np.sqrt(steepness.clip(0, 1e3)) @ basis + 1) / (basis.sum(0) + 1)
        wanted = log_sizes + np.log(typical.clip(0.3))
        # Where costs change with time, one that is still on its way back must not find the size too small.
        depth = min(2 + len(self.iterates) / 8, 9) if self.critic.layout.clock.variation else 9
        # Sizes must vary slowly from knot to knot, or the splines could not make up for their wiggles.
        wanted = gaussian_filter1d(wanted, len(wanted) / 48, mode="nearest")
        self.critic = self.critic.resized(np.maximum(wanted, wanted.max() - depth) - log_sizes)
