"""Matches the calls of this process to those in a journal, so that no shot is paid for or used twice."""

from classical.errors import InputError

from .folders import display_path
from .journal import DONE, Job, Journal


class Calls:
    """Numbers calls. A call that repeats a saved or interrupted one takes over its number, and its jobs."""

    def __init__(self, saved: Journal | None = None) -> None:
        self.task: str | None = None
        """The sweep's task that is running. Tasks may have the same circuits, and resume in any order."""
        self.taken: set[int] = set()
        """The calls that are running or have finished. One that has stopped may be made again."""
        self._unreplayed = set() if saved is None else {job.origin.call for job in saved.jobs}
        self._begun: set[int] = set()

    def number(self, journal: Journal, digest: str, seed: int) -> int:
        """For the call whose first batch has this digest. The journal must be locked."""
        free = [
            job for job in journal.jobs if job.origin.call not in self.taken and self._may_take(job, seed)
        ]
        starts = [job.origin for job in free if job.origin.batch == 0 and job.origin.digest == digest]
        call = next((origin.call for origin in starts if origin.seed == seed), None)
        if call is None:
            call = next(
                (origin.call for origin in starts if self._has_used_no_shots(origin.call, free)), None
            )
            # A call without a seed draws a new one each time. The jobs then belong to that seed alone.
            for job in free:
                if job.origin.call == call:
                    job.record_seed(seed)
        if call is None:
            for job in free:
                if job.outcome is None or job.origin.call in self._unreplayed:
                    raise mismatch(job, seed)
            call = max([-1, *self.taken, *(job.origin.call for job in journal.jobs)]) + 1
        self._unreplayed.discard(call)
        self._begun.add(call)
        return call

    def _has_used_no_shots(self, call: int, free: list[Job]) -> bool:
        """Whether it stopped in its first batch: before the last job's end, or in this process."""
        last = [job for job in free if job.origin.call == call][-1]
        return last.origin.batch == 0 and (last.state != DONE or call in self._begun)

    def _may_take(self, job: Job, seed: int) -> bool:
        """Format 1 saved no tasks, so there the seed tells them apart."""
        return self.task is None or job.task == self.task or (job.task is None and job.origin.seed == seed)


def mismatch(saved: Job, seed: int) -> InputError:
    """The error for a call that has other circuits or another seed than the saved job."""
    remedy = "the same inputs and release" if seed == saved.origin.seed else f"seed={saved.origin.seed}"
    return InputError(
        f"This call asks for other circuits than the one saved in {display_path(saved.folder.parents[1])}, "
        f"or has another seed, so nothing was submitted. Repeat that call first, with {remedy}, or start a "
        "new run elsewhere."
    )
