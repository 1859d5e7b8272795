"""The budget as a hard bound: a job counts at its time limit until IBM reports its final usage.

Each job's time limit is at most what is then left, so the limits and final figures never add up to more.
That includes a submission that got no answer, however late IBM shows it.
"""

import math
from collections.abc import Sequence

from classical.errors import RunError, option

from .journal import TIMED_OUT, Job, Journal
from .planning.packing import MAX_JOB_SECONDS
from .service import tracking
from .service.client import Client

# A time limit of this many times a job's estimate leaves room for an estimate that is too low.
TIME_LIMIT_FACTOR = 4
# How long to wait for a job's usage: as soon as it ends, and when the next job needs the time that it holds.
BRIEF_USAGE_SECONDS, USAGE_SECONDS = 3.0, 60.0


def time_limit(journal: Journal, budget: float, estimate: float, *, is_in_resource_units: bool) -> int:
    """The whole QPU seconds after which IBM stops the next job.

    It is never below the estimate, if that fits what is left. A third of what is left is held back if it can
    pay for a replacement, in case the submission is never confirmed. Where IBM may never report seconds, the
    job gets only a multiple of its estimate, to leave room for later jobs. Once a job of the run has timed
    out, nothing is held back.
    """
    limit = int(budget - journal.spent)
    if all(job.state != TIMED_OUT for job in journal.jobs):
        if limit // 3 >= estimate:
            limit -= limit // 3
        if journal.reserved or is_in_resource_units:
            limit = min(limit, math.ceil(TIME_LIMIT_FACTOR * estimate))
    return min(limit, MAX_JOB_SECONDS)


def sufficient_budget(spent: float, estimates: Sequence[float]) -> int:
    """A budget for jobs with these estimates, even if each of them stays at its time limit."""
    return math.ceil(spent) + sum(math.ceil(TIME_LIMIT_FACTOR * seconds) for seconds in estimates)


def refuse_repeated_timeout(jobs: Sequence[Job], budget: float, spent: float) -> None:
    """Raise if one of these jobs timed out under this budget, and its replacement would get no more time."""
    for job in jobs:
        if job.state == TIMED_OUT and budget == job.budget and budget - spent <= job.time_limit:
            raise RunError(
                f"Job {job.id} timed out after {job.time_limit:,g} QPU seconds, and the budget of "
                f"{budget:,g} has {budget - spent:,.1f} left. Allow more with "
                f"{option('budget', math.ceil(spent + 2 * job.time_limit))}."
            )


def await_usage(client: Client, jobs: Sequence[Job], seconds: float, *, save: bool = True) -> None:
    """Ask for the usage of these jobs until none counts at its time limit, or so many seconds have passed."""
    for _ in tracking.polls(seconds):
        for job in jobs:
            tracking.read_usage(client, job)
            if save:
                job.save_usage()
        if not any(job.is_reserved and not job.is_in_other_units for job in jobs):
            return
