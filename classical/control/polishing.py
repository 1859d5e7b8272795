"""Finishes a critic of a few states with a table, and keeps only what sampled paths bear out."""

import numpy as np

from ..statistics import estimate
from .arrays import to_numpy
from .assessing import Trial, levels
from .critic import Critic
from .fitting import Targets, refit_offsets
from .judging import Verdict, judge, preferred
from .meshing import finer_lattice, first_lattice
from .system import System
from .tabulating import tabulated

WORTHWHILE = 2e-4
"""A table slows each call, so it steers only if it saves this share of what is at stake."""
LENIENCY, NEGLIGIBLE = 1.03, 5e-4
"""An offset gains a little from being fitted to the costs that it is tried on."""


def polished(system: System, verdict: Verdict) -> Verdict:
    """The verdict on a better critic, or the same with an appraiser, or the same where no table helps."""
    critic, trial = verdict.critic, verdict.trial
    is_good = verdict.flaw.interval[1] < WORTHWHILE
    lattice = (
        first_lattice(system, critic, trial, is_good=is_good) if np.isfinite(verdict.flaw.mean) else None
    )
    if lattice is None:
        return verdict
    corrected = tabulated(system, critic, lattice)
    result = _with_table(system, verdict, corrected)
    finer = finer_lattice(system, corrected, is_borne_out=result.appraiser is not None)
    if finer is None:
        return result
    second = _with_table(system, verdict, tabulated(system, critic, finer))
    return result if second.appraiser is None else second


def _with_table(system: System, verdict: Verdict, corrected: Critic) -> Verdict:
    critic, trial = verdict.critic, verdict.trial
    if _saving(system, corrected, critic, trial) > WORTHWHILE * trial.stake:
        rival = preferred(judge(system, corrected, None, verdict.seed), verdict)
        if rival and _explains_costs(system, corrected, critic, rival.trial):
            return rival._replace(appraiser=corrected)
    is_borne_out = _explains_costs(system, corrected, critic, trial)
    return verdict._replace(appraiser=corrected if is_borne_out else None)


def _explains_costs(system: System, appraiser: Critic, critic: Critic, trial: Trial) -> bool:
    """Whether the table predicts the paths' costs about as well as an offset fitted to those very costs."""
    targets = Targets(system.tensor(trial.x), trial.times, system.tensor(trial.costs_to_go), None)
    sizes = to_numpy(critic.at(trial.times).size)
    # Small values count for more, but a constant in the costs must not hide an error.
    trust = sizes / (levels(system, critic, trial.x, trial.times) + 1e-9 * sizes)
    trust /= np.median(trust)
    ours, theirs = (
        (to_numpy(each.value_at(targets.x, targets.times) - targets.values) * trust / sizes) ** 2
        for each in (appraiser, refit_offsets(critic, targets, system.tensor(trust)))
    )
    surplus = (ours - LENIENCY * theirs).reshape(-1, len(trial.costs)).mean(0)
    return bool(np.isfinite(surplus).all()) and estimate(surplus).interval[0] < NEGLIGIBLE**2


def _saving(system: System, better: Critic, critic: Critic, trial: Trial) -> float:
    """What a step of policy iteration from `critic` to `better` is expected to save."""
    x = system.tensor(trial.x)
    new, old = (system.law(each.gradient_at(x, each.at(trial.times))) for each in (better, critic))
    return float(np.mean(to_numpy(system.effort(new - old)) * trial.durations))
