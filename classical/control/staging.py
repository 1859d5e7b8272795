"""Decides how long to train, and over which region."""

from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..progress import progress
from ..statistics import Estimate, estimate
from .assessing import Trial, calibrated, estimate_excess, run_trial
from .critic import Critic
from .survey import survey, uniform
from .system import System
from .targets import Diverged
from .training import Stage, Trainer, choose_layout

OPENING = Stage(iterations=30, starts=1, pairs=1, is_fine=False, shares=(1, 1))
# Each stage, and the flaw below which it is the last.
REFINEMENTS = (
    (Stage(iterations=30, starts=1, pairs=2, is_fine=True, shares=(1, 0.1)), 1e-3),
    (Stage(iterations=45, starts=1, pairs=4, is_fine=True, shares=(0.6, 0.06)), 4e-3),
    (Stage(iterations=80, starts=2, pairs=3, is_fine=True, shares=(0.7, 0.05)), 0.0),
)
MOST_WIDENINGS = 4
WORST_FLAW = 0.25
PATHS = 2048


class Verdict(NamedTuple):
    critic: Critic
    cost: Estimate
    excess: Estimate
    flaw: float
    """The excess cost as a share of what is at stake. Unlike the gap, it ignores constants in the costs."""


def train(system: System, periods: Floats, rng: np.random.Generator) -> tuple[Verdict, list[Critic]]:
    """The best critic, and the critic after each iteration."""
    with progress(
        "Training the critic", OPENING.iterations + sum(stage.iterations for stage, _ in REFINEMENTS)
    ) as advance:
        region = system.problem.box
        for _ in range(MOST_WIDENINGS + 1):
            trainer = Trainer(system, choose_layout(survey(system, region, rng), region, periods), rng)
            clock = trainer.critic.layout.clock
            trainer.train(
                OPENING._replace(iterations=max(OPENING.iterations, int(14 + clock.steps / clock.window))),
                advance,
            )
            trial = run_trial(system, trainer.critic, uniform(system.problem.box, 256, rng), rng, fineness=1)
            wider = _widened(region, periods, trial)
            if wider is None:
                break
            region = wider
        verdicts = []
        for stage, good_enough in REFINEMENTS:
            trainer.train(stage, advance)
            verdicts.append(judge(system, trainer.critic, None, rng))
            if verdicts[-1].flaw < good_enough:
                break
    return min(verdicts, key=lambda verdict: verdict.flaw), trainer.iterates


def judge(system: System, critic: Critic, start: Floats | None, rng: np.random.Generator) -> Verdict:
    """Try a critic from one start, or from all over the box."""
    starts = uniform(system.problem.box, PATHS, rng) if start is None else np.tile(start, (PATHS, 1))
    trial = run_trial(system, critic, starts, rng, 2 * critic.layout.clock.fineness)
    if trial.escaped:
        return Verdict(critic, Estimate(np.inf, np.inf), Estimate(np.inf, np.inf), np.inf)
    excess = estimate_excess(system, critic, trial, rng)
    stake = trial.efforts.mean() + np.subtract(*np.quantile(trial.costs, [0.75, 0.25])) / 2
    flaw = (abs(excess.mean) + excess.margin / 2) / stake if stake else 0.0
    return Verdict(calibrated(system, critic, trial), estimate(trial.costs), excess, float(flaw))


def accept(verdict: Verdict) -> None:
    if not np.isfinite(verdict.flaw):
        raise Diverged("some of the policy's paths blow up, or reach states where a function is not finite")
    if verdict.flaw > WORST_FLAW:
        raise Diverged(f"the policy costs {verdict.cost}, and is still far from settled")


def _widened(region: Floats, periods: Floats, trial: Trial) -> Floats | None:
    """A region that holds the policy's paths, or None if this one does well enough."""
    visited = trial.x[np.isfinite(trial.x).all(1)]
    if not len(visited):
        return None
    centre, half = region.mean(1), np.diff(region)[:, 0] / 2
    reach = ((np.quantile(visited, [0.01, 0.99], axis=0) - centre) / half).clip(-8, 8)
    reach[:, (periods > 0) & (2 * half > 0.99 * periods)] = 0
    if abs(reach).max() < 1.5:
        return None
    wider: Floats = centre + half * np.array([np.minimum(1.1 * reach[0], -1), np.maximum(1.1 * reach[1], 1)])
    return wider.T
