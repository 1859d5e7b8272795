"""What a hardware run tells its user."""

import contextlib
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from classical.errors import InputError, RunError
from classical.storage import PathLike, holds_record

from . import HARDWARE


@dataclass(frozen=True)
class Quote:
    """What some work will cost. Times are QPU seconds, and `allowance` is None in a plan without a limit."""

    device: str
    plan: str
    queue: int
    jobs: int
    shots: int
    executions: int
    qpu_seconds: float
    allowance: float | None
    budget: float
    spent: float
    is_whole: bool
    """Whether the whole run was rehearsed, or only its next step is known."""

    def __str__(self) -> str:
        spent = f", of which {self.spent:,.1f} s are spent" if self.spent else ""
        rows = {
            "Device": f"{self.device}, with a queue of {self.queue:,}",
            "Plan": self.plan,
            "Jobs": f"{self.jobs:,}" + ("" if self.is_whole else " for the next step"),
            "Shots": f"{self.shots:,}, packed into {self.executions:,} executions",
            "Estimated QPU time": f"{self.qpu_seconds:,.1f} s",
            "Allowance left": "no limit" if self.allowance is None else f"{self.allowance:,.0f} s",
            "Budget": f"{self.budget:,g} s{spent}. Further jobs may follow, but only within it.",
        }
        return "\n".join(f"{label:<20}{text}" for label, text in rows.items())

    def obstacle(self) -> InputError | RunError | None:
        """Why this cannot be submitted, if it cannot."""
        needs = f"The work needs about {self.qpu_seconds:,.1f} QPU seconds"
        if self.jobs and self.allowance is not None and self.qpu_seconds > self.allowance:
            return RunError(
                f"{needs}, and the plan's allowance has {self.allowance:,.0f} left. Wait until it renews, "
                "make the run smaller, or use fake_kingston meanwhile."
            )
        left, enough = max(0, self.budget - self.spent), self.spent + 1.5 * self.qpu_seconds + 1
        # IBM caps a job in whole seconds.
        if self.jobs and self.qpu_seconds > int(left):
            return (RunError if self.spent else InputError)(
                f"{needs}, and the budget of {self.budget:,g} has {left:,.1f} left. "
                f"Allow more with --budget {enough:.0f}, or make the run smaller."
            )
        return None


class DryRun(RunError):
    """Ends a dry run before its first job. `quote` is what the work would cost."""

    def __init__(self, quote: Quote) -> None:
        super().__init__(f"Dry run: nothing was submitted.\n{quote}")
        self.quote = quote


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def confirm() -> None:
    """Ask on standard error, so that standard output stays the result's."""
    tell("Submit to IBM? [y/N]")
    try:
        answer = input()
    except (EOFError, OSError, RuntimeError):
        raise InputError(
            "Nothing was submitted: spending QPU time needs a confirmation. Add --yes, "
            "or from Python pass backend=qagents.IBM(..., yes=True)."
        ) from None
    if answer.strip().lower() not in ("y", "yes"):
        raise RunError("Nothing was submitted, because the answer was not yes.")


def shown(folder: PathLike) -> str:
    """The folder, from here if it lies below."""
    with contextlib.suppress(ValueError):
        return str(Path(folder).absolute().relative_to(Path.cwd()))
    return str(folder)


def resume_command(folder: PathLike, verb: str = "resume") -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["qagents", "jobs", verb, shown(folder)])


def refuse_journal(folder: PathLike) -> None:
    if holds_record(folder, HARDWARE):
        raise InputError(
            f"{folder} already holds a hardware run. Choose a new folder, or finish that run: "
            + resume_command(folder)
        )
