"""The budget as a hard bound: a job counts at its time limit until IBM reports its final usage.

Each job's time limit is at most what is then left, so the limits and final figures never add up to more.
"""

import math
from collections.abc import Sequence

from . import tracking
from .client import Client
from .journal import TIMED_OUT, Job, Journal
from .messages import TIME_LIMIT_FACTOR
from .packing import MAX_JOB_SECONDS

# How long to wait for a job's usage: as soon as it ends, and when the next job needs the time that it holds.
BRIEF_USAGE_SECONDS, USAGE_SECONDS = 3.0, 60.0


def time_limit(journal: Journal, budget: float, estimate: float, *, is_in_resource_units: bool) -> int:
    """The whole QPU seconds after which IBM stops the next job: as a rule, all that are left.

    Where IBM may never report seconds, that would leave nothing for the jobs after it. Then it gets a
    multiple of its estimate, unless a job of this run has outrun its limit.
    """
    limit = min(int(budget - journal.spent), MAX_JOB_SECONDS)
    if (journal.reserved or is_in_resource_units) and all(job.state != TIMED_OUT for job in journal.jobs):
        return min(limit, math.ceil(TIME_LIMIT_FACTOR * estimate))
    return limit


def await_usage(client: Client, jobs: Sequence[Job], seconds: float, *, save: bool = True) -> None:
    """Ask for the usage of these jobs until none counts at its time limit, or so many seconds have passed."""
    for _ in tracking.polls(seconds):
        for job in jobs:
            tracking.read_usage(client, job)
            if save:
                job.save_usage()
        if not any(job.is_reserved for job in jobs):
            return
