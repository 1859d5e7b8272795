"""Verdicts on critics: what each costs, how far that is from the least, and whether it may be used."""

from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..statistics import Estimate, estimate
from .assessing import Trial, estimate_excess, run_trial
from .critic import Critic
from .survey import uniform
from .system import System
from .targets import Diverged

WORST_FLAW = 0.25
CHEAP_STATES, CHEAP_PRODUCTS = 4, 1500
"""Beyond this many states, or monomials times states, a step takes longer in proportion."""
UNBOUNDED = Estimate(np.inf, 0.0)


class Verdict(NamedTuple):
    """A critic, with its policy's cost and estimated excess cost from sampled paths."""

    critic: Critic
    cost: Estimate
    excess: Estimate
    flaw: Estimate
    """The excess cost as a share of what is at stake. Unlike the gap, it ignores constants in the costs."""
    trial: Trial
    seed: int
    appraiser: Critic | None = None
    """A critic whose values need no further fitting, if there is one."""


def judge(system: System, critic: Critic, start: Floats | None, seed: int) -> Verdict:
    """Try a critic from one start, or from all over the box. The seed sets the starts and the noise."""
    rng, layout = np.random.default_rng(seed), critic.layout
    step_cost = max(1, len(layout.region) * max(1 / CHEAP_STATES, len(layout.pairs) / CHEAP_PRODUCTS))
    paths = int(np.clip(2.5e5 / (layout.clock.steps * step_cost), 256, 3072))
    starts = uniform(system.problem.box, paths, rng) if start is None else np.tile(start, (paths, 1))
    trial = run_trial(system, critic, starts, rng, layout.clock.finest)
    if trial.escaped:
        return Verdict(critic, UNBOUNDED, UNBOUNDED, UNBOUNDED, trial, seed)
    excess, stake = estimate_excess(system, critic, trial, rng), trial.stake
    flaw = Estimate(abs(excess.mean) / stake, excess.margin / stake) if stake else Estimate(0.0, 0.0)
    return Verdict(critic, estimate(trial.costs), excess, flaw, trial, seed)


def draw_seed(rng: np.random.Generator) -> int:
    """A seed, so that several critics can be compared under the same noise."""
    return int(rng.integers(2**63))


def preferred(rival: Verdict, verdict: Verdict) -> Verdict | None:
    """`rival`, if it is cheaper or not worse beyond chance. Both must have been judged with the same seed."""
    if rival.trial.escaped:
        return None
    least_loss, most_loss = estimate(rival.trial.costs - verdict.trial.costs).interval
    if most_loss < 0:
        # Costs are better evidence than flaws, which overstate what a sharp policy loses beside a jump.
        return rival._replace(flaw=min(rival.flaw, verdict.flaw))
    return rival if least_loss <= 0 and rival.flaw.interval[0] <= verdict.flaw.interval[1] else None


def accept(verdict: Verdict, worst_flaw: float = WORST_FLAW) -> None:
    """Raise `Diverged` if paths blow up, or the relative excess cost is above `worst_flaw`."""
    if not np.isfinite(verdict.flaw.mean):
        raise Diverged("some of the policy's paths blow up, or reach states where a function is not finite")
    if verdict.flaw.mean > worst_flaw:
        raise Diverged(f"the policy costs {verdict.cost}, and is still far from settled")
