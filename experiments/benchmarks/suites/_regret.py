"""Regret and final policies of learning rules, on tasks that can be solved exactly."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from classical.checks import Floats
from classical.learning.agent import Agent
from classical.learning.settings import RuleSettings
from classical.learning.training import Training
from classical.tasks.backward_induction import optimal_return, policy_return
from classical.tasks.tables import Env
from classical.tasks.task import open_task
from qcircuits.running import run_pooled
from qcircuits.selections import SelectionCircuits

EXPLORATION: dict[str, list[tuple[float, float | None]]] = {
    "epsilon": [(0, None), (0.01, None), (0.03, None), (0.1, None), (0.3, None), (1, 1), (1, 10), (1, 100)],
    "softmax": [(0.001, None), (0.01, None), (0.1, None), (1, None)],
    "ucb": [(0.01, None), (0.1, None), (1, None), (10, None)],
}
BASELINE_GRID = [
    RuleSettings.of(rule, alpha=alpha, exploration=exploration, decay=decay)
    for rule, grid in EXPLORATION.items()
    for exploration, decay in grid
    for alpha in ("auto", "sqrt", 0.1)
]


class Trial(NamedTuple):
    """A task, and how long to learn it."""

    name: str
    make: Callable[[], Env | str]
    episodes: int
    max_steps: int | None = None


class RegretEvaluator:
    """Regret is the mean, over training episodes, of the optimal return less the one earned."""

    def __init__(self, trial: Trial) -> None:
        with open_task(trial.make(), max_steps=trial.max_steps, mask=False) as self._task:
            assert self._task.tables is not None
            self._tables = self._task.tables
        self._episodes = trial.episodes
        self._selections = SelectionCircuits(self._task.numbering.actions, "flag")
        optimum = optimal_return(self._tables, self._task.max_steps)
        assert optimum is not None
        self.optimum = optimum

    def train(self, settings: RuleSettings, seed: int) -> tuple[Agent, float]:
        """The trained agent and its regret."""
        blank = Agent.new(settings, self._task.numbering)
        training = Training(blank, self._task, self._episodes, seed)
        (agent, log), _ = run_pooled(training.run, self._selections, None, seed)
        return agent, self.optimum - float(log.returns.mean())

    def regret(self, settings: RuleSettings, seeds: Iterable[int]) -> float:
        """The mean over the seeds."""
        return float(np.mean([self.train(settings, seed)[1] for seed in seeds]))

    def regret_and_gaps(self, settings: RuleSettings, seeds: Iterable[int]) -> tuple[float, Floats]:
        """The gap is how far the final policy's return falls short, as a share of the optimal one."""
        regrets, returns = [], []
        for seed in seeds:
            agent, regret = self.train(settings, seed)
            regrets.append(regret)
            returns.append(policy_return(self._tables, agent.policy, self._task.max_steps))
        return float(np.mean(regrets)), (self.optimum - np.array(returns)) / abs(self.optimum)


def best_baseline(regret: Callable[[RuleSettings, range], float], seeds: range) -> RuleSettings:
    """The setting with the least `regret`. Each gets two seeds, and the best quarter get them all."""
    ranked = sorted(BASELINE_GRID, key=lambda settings: regret(settings, seeds[:2]))
    return min(ranked[: len(ranked) // 4], key=lambda settings: regret(settings, seeds))


def described(baseline: RuleSettings) -> str:
    """Such as "ucb 0.1, α auto"."""
    fading = f" fading over {baseline.decay:g}" if baseline.decay else ""
    return f"{baseline.rule} {baseline.exploration:g}{fading}, α {baseline.alpha}"
