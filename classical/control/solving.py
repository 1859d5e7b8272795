"""The entry point: from a problem to a policy."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..arguments import instance
from ..checks import one_of, positive_number, resolve_seed
from ..errors import require
from ..progress import progress
from .core.deadline import Deadline, OutOfTime
from .policy import Policy
from .problem import Problem

METHODS = ("auto", "dissertation")


def solve(
    problem: Problem,
    *,
    method: str = "auto",
    seed: int | None = None,
    device: str = "cpu",
    time_limit: float | None = None,
) -> Policy:
    """Train a critic, and return its policy. Training that diverges raises `RunError`.

    Args:
        method: `auto` needs no settings. `dissertation` is §3.5, repaired, and far less accurate.
        seed: Without a time limit, the same seed gives the same policy on one machine, on any number of
            threads. Without it, one is drawn and recorded.
        device: `cpu`, `cuda` or `cuda:N`. The problem's functions get tensors on it.
        time_limit: Seconds. When they are up, or on Ctrl-C, the best policy so far is returned.

    Example:
        >>> from classical.control import examples, solve
        >>> policy = solve(examples.scalar(), seed=0)
        >>> round(policy([[0.5]], 0.0).item(), 1)
        -1.6
    """
    deadline = Deadline(math.inf if time_limit is None else positive_number("time_limit", time_limit))
    instance("problem", problem, Problem)
    method, seed = one_of("method", method, METHODS), resolve_seed(seed)
    require("torch", extra="control")
    from .auto import plans, training
    from .auto.selection import Selection
    from .auto.validation import Validation
    from .core import probing
    from .core.system import torch_settings
    from .dissertation import metropolis

    if method == "dissertation":
        metropolis.temperature(problem)
    starts = problem.box if problem.start is None else np.c_[problem.box, problem.start]
    box = np.c_[starts.min(1), starts.max(1)]
    with torch_settings(), progress("Planning", None) as advance:
        system = probing.checked_system(replace(problem, box=box), device)
        planner = plans.Planner(system, rng := np.random.default_rng(seed))
        validation = Validation(planner, deadline)
        selection = Selection(validation, deadline, advance)
        try:
            with suppress(OutOfTime):
                if method == "auto":
                    training.train(selection)
                else:
                    limit, rough = selection.allowance(), planner.rough_system
                    selection.offer(metropolis.train(rough, planner.clock, validation.states, rng, limit))
            stopped = "time_limit" if deadline.has_cut_short else None
            best, cost, excess = selection.conclude(is_finished=stopped is None)
        except KeyboardInterrupt:
            if not (selection.best or selection.latest):
                raise
            stopped, (best, cost, excess) = "interrupt", selection.conclude(is_finished=False)
    return Policy(
        **vars(best), cost=cost, excess=excess, start=problem.start, name=problem.name, method=method,
        seed=seed, stopped=stopped, is_nonnegative=validation.is_nonnegative, problem=problem,
        iterates=tuple(selection.iterates),
    )  # fmt: skip
