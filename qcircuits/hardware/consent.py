"""The quote for some work, and the consent that it needs before any job is submitted."""

import contextlib
import math
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from classical.errors import InputError, RunError, option

_is_rehearsing = ContextVar("is_rehearsing", default=False)


@dataclass(frozen=True)
class Quote:
    """What some work will cost. Times are QPU seconds."""

    device: str
    choice: str | None
    """Why this device was chosen, unless it was named."""
    status: str | None
    """Why the device is running no jobs, if it is not."""
    plan: str
    queue: int
    jobs: int
    sub_jobs: int
    shots: int
    executions: int
    qpu_seconds: float
    allowance: float | None
    """What the plan has left, or None where IBM does not give that in seconds."""
    allowance_text: str
    budget: float
    spent: float
    reserved: float
    """The part of `spent` that is the time limits of jobs whose usage IBM has not reported."""
    is_usage_pending: bool
    """Whether waiting may lower `reserved`."""
    sufficient_budget: int
    """One that pays for all the jobs known to be left, even if IBM never reports their usage."""
    is_whole: bool
    """Whether the whole run was rehearsed, or only its next step is known."""

    def __str__(self) -> str:
        parts = f", in about {self.sub_jobs:,} sub-jobs" if self.sub_jobs > self.jobs else ""
        spent = f", of which {self.spent - self.reserved:,.1f} s are spent" if self.spent else ""
        reserved = f" and {self.reserved:,.1f} s reserved for unreported usage" if self.reserved else ""
        rows = {
            "Device": f"{self.device}, with a queue of {self.queue:,}",
            "Chosen for": self.choice,
            "Status": self.status and f"{self.status}: it is running no jobs",
            "Plan": self.plan,
            "Jobs": f"{self.jobs:,}{'' if self.is_whole else ' for the next step'}{parts}",
            "Shots": f"{self.shots:,}, packed into {self.executions:,} executions",
            "Estimated QPU time": f"{self.qpu_seconds:,.1f} s",
            "Allowance left": self.allowance_text,
            "Budget": f"{self.budget:,g} s{spent}{reserved}. Further jobs may follow, but only within it.",
        }
        return "\n".join(f"{label:<20}{text}" for label, text in rows.items() if text)

    def question(self) -> "Question":
        """The request to submit this work."""
        return Question(
            "Submit to IBM?",
            f"Estimated QPU time {self.qpu_seconds:,.1f} s on {self.device}, plan {self.plan}. "
            f"Budget {self.budget:,g} s.",
            "spending QPU time needs a confirmation. Add --yes, or from Python pass "
            "backend=qagents.IBM(..., yes=True).",
        )

    def obstacle(self) -> InputError | RunError | None:
        """Why this cannot be submitted, if it cannot."""
        if not self.jobs:
            return None
        needs = f"The work needs about {self.qpu_seconds:,.1f} QPU seconds"
        if self.allowance is not None and self.qpu_seconds > self.allowance:
            return RunError(
                f"{needs}, and the plan's allowance has {self.allowance:,.0f} left. Wait until it renews, "
                "make the run smaller, or use fake_kingston meanwhile."
            )
        # Each job of a rehearsed run is checked again in its turn, when IBM may have freed what is reserved.
        left = max(0, self.budget - self.spent + (self.reserved if self.is_whole else 0))
        # IBM limits a job in whole seconds.
        if self.qpu_seconds <= int(left):
            return None
        shortage = f"{needs}, and the budget of {self.budget:,g} has {left:,.1f} left."
        if self.qpu_seconds <= left:
            shortage += f" IBM takes time limits in whole seconds, so only {int(left):,} of that can be used."
        enough = self.sufficient_budget if self.reserved else math.ceil(self.spent + 1.5 * self.qpu_seconds)
        if self.reserved and not self.is_whole:
            return RunError(
                f"{shortage} IBM has not reported the final usage of earlier jobs in seconds, so they count "
                f"at their time limits, {self.reserved:,.0f} s. "
                f"{'Resume later, or allow' if self.is_usage_pending else 'Allow'} more with "
                f"{option('budget', enough)}."
            )
        return (RunError if self.spent else InputError)(
            f"{shortage} Allow more with {option('budget', enough)}, or make the run smaller."
        )


class DryRun(RunError):
    """Ends a dry run before its first job. `quote` is what the work would cost."""

    def __init__(self, quote: Quote) -> None:
        super().__init__(f"Dry run: nothing was submitted.\n{quote}")
        self.quote = quote


class Question(NamedTuple):
    """A request for consent: its words, the cost in one line, and what to do where nobody can answer."""

    text: str
    cost: str
    remedy: str

    def unanswered(self) -> InputError:
        """The error for when nobody can answer."""
        return InputError(f"Nothing was submitted: {self.remedy}")


class Console:
    """Where a run's remarks and its question go. This one has no user, so it never consents."""

    def tell(self, text: str) -> None:
        """Pass on a remark."""

    def confirm(self, question: Question) -> None:
        """Return only on a yes."""
        raise question.unanswered()


@contextlib.contextmanager
def rehearsing() -> Iterator[None]:
    """Inside this block, work is only being priced, and `refuse_in_rehearsal` raises."""
    token = _is_rehearsing.set(True)
    try:
        yield
    finally:
        _is_rehearsing.reset(token)


def refuse_in_rehearsal() -> None:
    """Raise if work that is being priced has reached a backend that costs money."""
    if _is_rehearsing.get():
        raise InputError(
            "Nothing was submitted: the work is being priced, and used a real backend. Give each call "
            "the backend that it receives, as in: lambda backend: qagents.learn(..., backend=backend)"
        )


def check_switches(**switches: bool) -> None:
    """Any text is true to Python, and `yes="no"` must not give consent."""
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise InputError(f"{name} must be True or False, not {value!r}.")
