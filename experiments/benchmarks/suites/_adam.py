"""A neural controller that Adam trains by backpropagation through the simulated SDE, from the start alone."""

import math
import time

import numpy as np
import torch
from torch import Tensor, nn

from classical.checks import Floats
from classical.control import Problem
from classical.control.core.system import torch_settings

# Chosen by a search over nine settings on the 20 rotated wells.
HIDDEN, PATHS, STEPS = 128, 256, 25
LEARNING_RATE, WARM_UP = 0.035, 0.1


class AdamControl:
    """A linear term plus one hidden layer, in the state and time. For constant B and σ, and no limits."""

    def __init__(self, problem: Problem, seconds: float, seed: int) -> None:
        self._problem = problem
        self._B, self._sigma, self._R, self._start = (
            torch.tensor(np.array(array), dtype=torch.float32)
            for array in (problem.B, problem.sigma, problem.R, problem.start)
        )
        # One thread, as the critic has. On a busy machine, more would wait for each other and slow Adam down.
        with torch.random.fork_rng(devices=[]), torch_settings(), torch.enable_grad():
            torch.manual_seed(seed)
            self._hidden = nn.Linear(problem.states + 1, HIDDEN)
            self._output = nn.Linear(problem.states + 1 + HIDDEN, problem.inputs)
            for weights in self._output.parameters():
                nn.init.zeros_(weights)
            self._train(seconds)

    def __call__(self, x: Floats, t: float) -> Floats:
        with torch.no_grad():
            return self._control(torch.tensor(x, dtype=torch.float32), torch.full((len(x),), t)).numpy()

    def _control(self, x: Tensor, t: Tensor) -> Tensor:
        inputs = torch.cat([x, 2 * t[:, None] / self._problem.horizon - 1], 1)
        control: Tensor = self._output(torch.cat([inputs, nn.functional.silu(self._hidden(inputs))], 1))
        return control

    def _train(self, seconds: float) -> None:
        """The learning rate rises, and then falls along a cosine to reach zero as the time runs out."""
        weights = [*self._hidden.parameters(), *self._output.parameters()]
        optimiser, began = torch.optim.Adam(weights), time.perf_counter()
        while (spent := (time.perf_counter() - began) / seconds) < 1:
            share = min(spent / WARM_UP, (1 + math.cos(math.pi * spent)) / 2)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.zero_grad()
            self._mean_cost().backward()
            if nn.utils.clip_grad_norm_(weights, 10).isfinite():
                optimiser.step()

    def _mean_cost(self) -> Tensor:
        """Over mirrored pairs of paths, by Heun's method."""
        problem, step = self._problem, self._problem.horizon / STEPS
        draws = torch.randn(STEPS, PATHS // 2, self._sigma.shape[1]) @ self._sigma.T * math.sqrt(step)
        x, cost = self._start.expand(PATHS, -1), torch.zeros(PATHS)
        for index, noise in enumerate(torch.cat([draws, -draws], 1)):
            t = torch.full((PATHS,), (index + 0.5) * step)
            u, drift = self._control(x, t), problem.drift(x, t)
            cost = cost + step * (problem.running_cost(x, t) + (u @ self._R * u).sum(1) / 2)
            euler = x + step * drift + (step * u + noise) @ self._B.T
            x = euler + step / 2 * (problem.drift(euler, t) - drift)
        mean: Tensor = (cost + problem.terminal_cost(x)).mean()
        return mean
