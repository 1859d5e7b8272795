"""The rule `auto` on bandits whose best arm reverses, against the baselines."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from classical.learning.settings import RuleSettings

from ...learning.learner import Learner
from ..measurement import Measurement
from ._regret import best_baseline, described


class Bandit(NamedTuple):
    """Arms whose `means` reverse their order at each of the `changes`, within so many `pulls`.

    Rewards are 0 or 1, or normal with the standard deviation `noise`. Each pull is an episode if it `ends`.
    """

    means: tuple[float, ...]
    pulls: int
    changes: tuple[int, ...]
    noise: float | None = None
    ends: bool = True

    def __str__(self) -> str:
        arms = f"{len(self.means)} arms from {min(self.means):g} to {max(self.means):g}"
        noise = "" if self.noise is None else f", σ = {self.noise:g}"
        when = f"at {self.changes[0]:,}" if len(self.changes) == 1 else f"{len(self.changes)} times"
        return f"{arms}{noise}, reversed {when} in {self.pulls:,}{'' if self.ends else ', one episode'}"

    def regret(self, settings: RuleSettings, seeds: Iterable[int]) -> float:
        """The sum over pulls of the best mean less that of the arm pulled, as a mean over the seeds."""
        is_reversed = np.searchsorted(self.changes, np.arange(self.pulls), side="right") % 2
        means, regrets = np.where(is_reversed[:, None], self.means[::-1], self.means), []
        for seed in seeds:
            rng = np.random.default_rng([seed, *b"bandit"])
            rewards = rng.binomial(1, means) if self.noise is None else rng.normal(means, self.noise)
            learner, arms = Learner(1, len(self.means), **asdict(settings), backend="exact", seed=seed), []
            for row in rewards.tolist():
                arms.append(arm := learner.select(0))
                learner.update(0, arm, row[arm], 0, self.ends)
            regrets.append(self.pulls * max(self.means) - means[np.arange(self.pulls), arms].sum())
        return float(np.mean(regrets))


BANDITS = [
    Bandit((0.85, 0.25), 3000, (1500,)),
    Bandit((0.35, 0.65), 4000, (1000,)),
    Bandit((0.5, 0.4), 6000, (3000,)),
    Bandit((0.1, 0.9), 4000, (800, 1600, 2400, 3200)),
    Bandit((0.2, 0.5, 0.8), 3000, (2000,)),
    Bandit(tuple(np.linspace(0.1, 0.8, 8)), 4000, (2000,)),
    Bandit((2.0, 1.0), 3000, (1500,), noise=1.0),
    Bandit((0.0, 1.0), 1000, (500,), noise=0.1),
    Bandit((-1.0, 0.0, 1.0, 2.0, 3.0), 3000, (1000,), noise=2.0),
    Bandit((0.75, 0.25), 3000, (1500,), ends=False),
    Bandit((0.2, 0.4, 0.6, 0.8), 4000, (2000,), ends=False),
]
USUAL = [RuleSettings.of(rule) for rule in ("epsilon", "softmax", "ucb")]


def measure(quick: bool) -> Iterator[Measurement]:
    """Regret over that of the best baseline, with its usual settings and tuned for each bandit."""
    bandits = [Bandit((0.1, 0.9), 40, (20,), noise) for noise in (None, 0.5)] if quick else BANDITS
    tuning, fresh = range(1 if quick else 6), range(1000, 1002 if quick else 1040)
    ratios: dict[str, list[float]] = {"usual": [], "tuned": []}
    for bandit in bandits:
        ours = bandit.regret(RuleSettings.of("auto"), fresh)
        usual = min(USUAL, key=lambda settings: bandit.regret(settings, tuning))
        baselines = {"usual": usual, "tuned": best_baseline(bandit.regret, tuning)}
        for kind, baseline in baselines.items():
            theirs = bandit.regret(baseline, fresh)
            ratios[kind].append(ours / theirs)
            detail = f"auto {ours:.3g}; baseline {theirs:.3g} ({described(baseline)})"
            yield Measurement(f"{bandit}: over the best {kind}", ours / theirs, "×", at_most=1, detail=detail)
    for kind, each in ratios.items():
        yield Measurement(
            f"Geometric mean over the best {kind}", statistics.geometric_mean(each), "×", at_most=1
        )
