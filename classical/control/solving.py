"""The entry point: from a problem to a policy."""

from dataclasses import replace

import numpy as np

from ..arguments import instance
from ..checks import one_of, resolve_seed
from ..errors import require
from .law import Law
from .policy import Policy
from .problem import Problem

METHODS = ("auto", "dissertation")


def solve(problem: Problem, *, method: str = "auto", seed: int | None = None, device: str = "cpu") -> Policy:
    """Train a critic, and return its policy. Training that diverges raises `RunError`.

    Args:
        method: `auto` needs no settings. `dissertation` is §3.5, repaired, and far less accurate.
        seed: The same seed gives the same policy on one machine. Without it, one is drawn and recorded.
        device: `cpu`, `cuda` or `cuda:N`. The problem's functions get tensors on it.

    Example:
        >>> from classical.control import examples, solve
        >>> policy = solve(examples.scalar(), seed=0)
        >>> round(policy([[0.5]], 0.0).item(), 1)
        -1.6
    """
    instance("problem", problem, Problem)
    method, seed = one_of("method", method, METHODS), resolve_seed(seed)
    require("torch", extra="control")
    from . import assessing, metropolis, probing, staging, valuing
    from .judging import accept, draw_seed, judge
    from .system import System, torch_settings

    if method == "dissertation":
        metropolis.temperature(problem)
    rng = np.random.default_rng(seed)
    with torch_settings():
        system = System(_with_start_inside(problem), device)
        probing.check_finite(system, rng)
        probing.blur_rough_functions(system, rng)
        periods = probing.find_periods(system, rng)
        if method == "dissertation":
            iterates = metropolis.train(system, periods, rng)
            verdict = judge(system, iterates[-1], None, draw_seed(rng))
        else:
            verdict, iterates = staging.train(system, periods, rng)
        accept(verdict)
        critic, appraiser, verdicts = verdict.critic, verdict.appraiser, [verdict]
        if problem.start is not None:
            verdicts.append(judge(system, critic, problem.start, draw_seed(rng)))
            # From a rest point nothing may be at stake, so only paths that blow up count against it.
            accept(verdicts[-1], worst_flaw=np.inf)
        if appraiser is None:
            trials = [each.trial for each in verdicts]
            critic = assessing.calibrated(system, critic, trials, rng)
            appraiser = valuing.appraiser(system, critic, trials, rng) if method == "auto" else critic
    report = verdicts[-1]
    return Policy(
        critic.on_numpy(),
        appraiser.on_numpy(),
        Law.create(problem.B, problem.R, problem.control_limits),
        report.cost,
        report.excess._replace(mean=max(report.excess.mean, 0.0)),
        problem.start,
        problem.name,
        method,
        seed,
        problem,
        tuple(iterate.on_numpy() for iterate in iterates),
    )


def _with_start_inside(problem: Problem) -> Problem:
    if problem.start is None:
        return problem
    low, high = problem.box.T
    return replace(problem, box=np.c_[np.minimum(low, problem.start), np.maximum(high, problem.start)])
