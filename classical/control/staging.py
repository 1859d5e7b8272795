"""Decides how long to train, and over which region."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..checks import Floats
from ..progress import progress
from .assessing import Trial, run_trial
from .critic import Critic
from .judging import Verdict, draw_seed, judge
from .meshing import AMPLE_CELLS, most_cells
from .polishing import polished
from .quadratic import riccati_critic
from .sizing import full_layout, quadratic_layout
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
MAX_FITTED_WEIGHTS = 1900
"""A linear-quadratic problem that needs more is solved by its Riccati equation."""
MAX_WIDENINGS = 4
HOPELESS_ESCAPES = 0.1
SMALL_FLAW, TOLERABLE_FLAW = 5e-4, 3e-3

Advance = Callable[[float], None]


def train(system: System, periods: Floats, rng: np.random.Generator) -> tuple[Verdict, list[Critic]]:
    """The best critic, and the critic after each iteration."""
    findings = survey(system, system.problem.box, np.random.default_rng(0))
    # Nothing can depend on an angle in a linear-quadratic problem.
    layout = quadratic_layout(findings, system.problem.box, 0 * periods)
    if findings.is_quadratic and layout.parameters > MAX_FITTED_WEIGHTS:
        # Knots cost nothing here.
        critic = riccati_critic(system, replace(layout, knots=2 * layout.knots))
        return judge(system, critic, None, draw_seed(rng))._replace(appraiser=critic), [critic]
    with progress("Training the critic", None) as advance:
        trainer = _open(system, periods, rng, advance)
        # A larger network takes longer to settle, unless a fine table will finish its work.
        width = max(trainer.critic.layout.hidden, default=0)
        settling = 0 if most_cells(system, trainer.critic) >= AMPLE_CELLS else width**2 // 8
        thorough = THOROUGH._replace(iterations=THOROUGH.iterations + settling)
        stages = [LIGHT, thorough, LAST_RESORT] if trainer.misfit() < EASY_MISFIT else [thorough, LAST_RESORT]
        verdicts = []
        for stage in stages:
            trainer.train(stage, advance)
            verdicts.append(judge(system, trainer.critic, None, draw_seed(rng)))
            is_hopeless = verdicts[-1].trial.escaped > HOPELESS_ESCAPES
            # Light training must prove good enough. The last resort is slow, and must prove necessary.
            if stage is LIGHT and not is_hopeless and not verdicts[-1].flaw.interval[1] < SMALL_FLAW:
                continue
            best = polished(system, min(verdicts, key=lambda verdict: sum(verdict.flaw)))
            # More training adds little to a table, unless the critic under it is far off.
            tolerable = TOLERABLE_FLAW * (10 if best.critic.table else 1)
            if is_hopeless or best.flaw.interval[0] < tolerable:
                break
    return best, trainer.iterates


def _open(system: System, periods: Floats, rng: np.random.Generator, advance: Advance) -> Trainer:
    """A rough policy. While its paths leave the region, training starts again on a wider one."""
    region = system.problem.box
    for _ in range(MAX_WIDENINGS):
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
        misfit = trainer.misfit()
    except Diverged:
        misfit = np.inf
    fits = misfit < USEFUL_MISFIT
    if fits:
        yield trainer
    else:
        trainer = Trainer(system, layout, rng)
    is_easy = misfit < EASY_MISFIT and most_cells(system, trainer.critic) >= AMPLE_CELLS
    trainer.grow(full_layout(trainer.critic.layout, findings, is_easy=is_easy))
    if not fits:
        trainer.fit_guess(15)
    trainer.train(opening, advance)
    yield trainer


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
