"""pytorch_mppi as a controller for `classical.control.simulate`."""

import math
from typing import NamedTuple

import numpy as np
import torch
from pytorch_mppi import MPPI
from torch import Tensor

from classical.checks import Floats
from classical.control import Problem

HOLD = 0.01
SAMPLES = 1000
FIRST_REFINEMENTS = 30


class Tuning(NamedTuple):
    """MPPI's settings for one problem."""

    stride: int
    """How many holds one step of the plan lasts. The plan is still refined at every hold."""
    steps: int
    temperature: float
    spread: float


# For each problem, the best of over 20 settings tried.
TUNINGS = {
    "van-der-pol": Tuning(5, 8, 0.029, 0.9),
    "pendulum": Tuning(10, 8, 0.85, 3.6),
}


class Planner:
    """One MPPI planner for each path. Each has the exact model and the terminal cost."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._tuning = problem, TUNINGS[problem.name]
        self._step = self._tuning.stride * HOLD
        self._B = torch.tensor(problem.B, dtype=torch.float32)
        self._times = torch.zeros(SAMPLES)
        self._planners: list[MPPI] = []

    def __call__(self, x: Floats, t: float) -> Floats:
        states = torch.tensor(x, dtype=torch.float32)
        if not self._planners:
            self._planners = [self._warmed_up(state) for state in states]
        done, holds = divmod(round(t / HOLD), self._tuning.stride)
        steps = min(self._tuning.steps, math.ceil(self._problem.horizon / self._step - 1e-6) - done)
        controls = []
        for planner, state in zip(self._planners, states, strict=True):
            if done and not holds:
                planner.shift_nominal_trajectory()
            planner.change_horizon(steps)
            controls.append(planner.command(state, shift_nominal_trajectory=False).numpy())
        return np.array(controls)

    def _warmed_up(self, state: Tensor) -> MPPI:
        _, steps, temperature, spread = self._tuning
        planner = MPPI(
            self._advance,
            self._cost,
            self._problem.states,
            torch.tensor(float(spread) ** 2),
            num_samples=SAMPLES,
            horizon=steps,
            lambda_=temperature,
            U_init=torch.zeros(steps, 1),
            terminal_state_cost=lambda states, _: self._problem.terminal_cost(states[0, :, -1]),
        )
        for _ in range(FIRST_REFINEMENTS):
            planner.command(state, shift_nominal_trajectory=False)
        return planner

    def _advance(self, x: Tensor, u: Tensor) -> Tensor:
        """The midpoint rule."""
        forcing = u @ self._B.T
        self._midpoint = x + self._step / 2 * (self._problem.drift(x, self._times) + forcing)
        after: Tensor = x + self._step * (self._problem.drift(self._midpoint, self._times) + forcing)
        return after

    def _cost(self, _: Tensor, u: Tensor) -> Tensor:
        # MPPI's own term pulls the plan towards 0 as an effort of temperature / spread² would.
        weight = self._problem.R.item() * self._step - self._tuning.temperature / self._tuning.spread**2
        cost: Tensor = self._problem.running_cost(self._midpoint, self._times) * self._step
        return cost + weight / 2 * u[:, 0] ** 2
