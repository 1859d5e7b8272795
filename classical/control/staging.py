"""Decides how long to train, and over which region."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..progress import progress
from ..statistics import Estimate, estimate
from .assessing import Trial, estimate_excess, run_trial
from .critic import Critic
from .layouts import full_layout, quadratic_layout
from .survey import survey, uniform
from .system import System
from .targets import Diverged
from .training import Stage, Trainer

OPENING = Stage(iterations=16, starts=1, pairs=1, is_fine=False, shares=(1, 1))
LIGHT = Stage(iterations=25, starts=1, pairs=1, is_fine=True, shares=(1, 0.1))
THOROUGH = Stage(iterations=38, starts=1, pairs=3, is_fine=True, shares=(1, 0.06))
LAST_RESORT = Stage(iterations=90, starts=2, pairs=2, is_fine=True, shares=(0.8, 0.05))
EASY_MISFIT = 0.04
"""After the opening, a misfit below this suggests that light training will do."""
USEFUL_MISFIT = 0.25
"""A quadratic critic with a misfit above this would only mislead the network."""
MOST_WIDENINGS = 4
HOPELESS_ESCAPES = 0.1
SMALL_FLAW, TOLERABLE_FLAW, WORST_FLAW = 5e-4, 3e-3, 0.25
UNBOUNDED = Estimate(np.inf, 0.0)

Advance = Callable[[float], None]


class Verdict(NamedTuple):
    critic: Critic
    cost: Estimate
    excess: Estimate
    flaw: Estimate
    """The excess cost as a share of what is at stake. Unlike the gap, it ignores constants in the costs."""
    trial: Trial


def train(system: System, periods: Floats, rng: np.random.Generator) -> tuple[Verdict, list[Critic]]:
    """The best critic, and the critic after each iteration."""
    with progress("Training the critic", None) as advance:
        trainer = _open(system, periods, rng, advance)
        # A larger network takes longer to settle.
        width = max(trainer.critic.layout.hidden, default=0)
        thorough = THOROUGH._replace(iterations=THOROUGH.iterations + width**2 // 8)
        stages = [LIGHT, thorough, LAST_RESORT] if trainer.misfit() < EASY_MISFIT else [thorough, LAST_RESORT]
        verdicts = []
        for stage in stages:
            trainer.train(stage, advance)
            verdicts.append(judge(system, trainer.critic, None, rng))
            if verdicts[-1].trial.escaped > HOPELESS_ESCAPES:
                break
            low, high = verdicts[-1].flaw.interval
            # Light training must prove good enough. The last resort is slow, and must prove necessary.
            if (high < SMALL_FLAW) if stage is LIGHT else (low < TOLERABLE_FLAW):
                break
    return min(verdicts, key=lambda verdict: sum(verdict.flaw)), trainer.iterates


def _open(system: System, periods: Floats, rng: np.random.Generator, advance: Advance) -> Trainer:
    """A rough policy. While its paths leave the region, training starts again on a wider one."""
    region = system.problem.box
    for _ in range(MOST_WIDENINGS):
        for trainer in _drafts(system, region, periods, rng, advance):
            trial = run_trial(system, trainer.critic, uniform(system.problem.box, 256, rng), rng, fineness=1)
            if (wider := _widened(region, periods, trial)) is not None:
                region = wider
                break
        else:
            return trainer
    *_, trainer = _drafts(system, region, periods, rng, advance)
    return trainer


def _drafts(
    system: System, region: Floats, periods: Floats, rng: np.random.Generator, advance: Advance
) -> Iterator[Trainer]:
    """A quadratic critic, if one fits at all, and then the same with the network, if that is needed."""
    findings = survey(system, region, rng)
    layout, clock = quadratic_layout(findings, region, periods), findings.clock
    # Each iteration carries the terminal cost one window further back.
    opening = OPENING._replace(iterations=OPENING.iterations + int(clock.steps / clock.window))
    trainer = Trainer(system, layout, rng)
    if findings.is_quadratic:
        trainer.train(opening, advance)
        yield trainer
        return
    try:
        trainer.train(opening, advance)
        fits = trainer.misfit() < USEFUL_MISFIT
    except Diverged:
        fits = False
    if fits:
        yield trainer
    else:
        trainer = Trainer(system, layout, rng)
    trainer.grow(full_layout(trainer.critic.layout, findings))
    if not fits:
        trainer.fit_guess(15)
    trainer.train(opening, advance)
    yield trainer


def judge(system: System, critic: Critic, start: Floats | None, rng: np.random.Generator) -> Verdict:
    """Try a critic from one start, or from all over the box."""
    paths = int(np.clip(4e5 / critic.layout.clock.steps, 256, 4096))
    starts = uniform(system.problem.box, paths, rng) if start is None else np.tile(start, (paths, 1))
    trial = run_trial(system, critic, starts, rng, 2 * critic.layout.clock.fineness)
    if trial.escaped:
        return Verdict(critic, UNBOUNDED, UNBOUNDED, UNBOUNDED, trial)
    excess = estimate_excess(system, critic, trial, rng)
    stake = trial.efforts.mean() + np.subtract(*np.quantile(trial.costs, [0.75, 0.25])) / 2
    flaw = Estimate(abs(excess.mean) / stake, excess.margin / stake) if stake else Estimate(0.0, 0.0)
    return Verdict(critic, estimate(trial.costs), excess, flaw, trial)


def accept(verdict: Verdict, worst_flaw: float = WORST_FLAW) -> None:
    if not np.isfinite(verdict.flaw.mean):
        raise Diverged("some of the policy's paths blow up, or reach states where a function is not finite")
    if verdict.flaw.mean > worst_flaw:
        raise Diverged(f"the policy costs {verdict.cost}, and is still far from settled")


def _widened(region: Floats, periods: Floats, trial: Trial) -> Floats | None:
    """A region that holds the policy's paths, or None if this one does well enough."""
    if trial.escaped > HOPELESS_ESCAPES:
        return None
    visited = trial.x[np.isfinite(trial.x).all(1)]
    centre, half = region.mean(1), np.diff(region)[:, 0] / 2
    reach = ((np.quantile(visited, [0.01, 0.99], axis=0) - centre) / half).clip(-8, 8)
    reach[:, (periods > 0) & (2 * half > 0.99 * periods)] = 0
    if abs(reach).max() < 1.5:
        return None
    wider: Floats = centre + half * np.array([np.minimum(1.1 * reach[0], -1), np.maximum(1.1 * reach[1], 1)])
    return wider.T
