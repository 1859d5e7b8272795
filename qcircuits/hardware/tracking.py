"""A job's life at IBM: submitted once, found again by its tag, and saved as soon as it ends."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Floats
from classical.errors import RunError
from classical.progress import progress

from .client import Client, UnreachableError
from .journal import CANCELLED, DONE, FAILED, LOST, TIMED_OUT, UNSENT, Job, Outcome, Setup
from .packing import REGISTER, unpacked_outcomes

Value = TypeVar("Value")
Pub = tuple[QuantumCircuit, Floats]
FIRST_POLL_SECONDS, LAST_POLL_SECONDS = 0.2, 10.0
OUTAGE_SECONDS = 30.0
# A job that was only just accepted may be missing from the search for a moment.
SEARCH_LAG_SECONDS = 5.0
RAN_TOO_LONG = 1305
# Of several jobs with one tag, the one that has come furthest is kept.
PREFERENCE = {"DONE": 0, "RUNNING": 1, "ERROR": 3, "CANCELLED": 4}
WAITING = 2
ENDED = ("DONE", "ERROR", "CANCELLED")


def submit(client: Client, job: Job, pubs: Sequence[Pub], setup: Setup, cap: int) -> None:
    """Send a job whose tag is on disk already. IBM stops it after `cap` QPU seconds."""
    from qiskit_ibm_runtime.executor_sampler import Sampler

    options = {
        "max_execution_time": cap,
        "environment": {"job_tags": ["qagents", job.tag]},
        "dynamical_decoupling": {"enable": setup.dynamical_decoupling, "sequence_type": "XY4"},
        "twirling": {"enable_gates": setup.twirling, "enable_measure": setup.twirling},
    }
    try:
        sent = client.ask(
            lambda: Sampler(client.backend, options=options).run(pubs, shots=job.plan.shots), is_transfer=True
        )
    except RunError:
        # The job may have arrived although its answer did not. If it is not found, a resume looks again.
        if not _find(client, job):
            raise
    else:
        job.record_id(sent.job_id())


def follow(client: Client, job: Job) -> Outcome:
    """Wait until the job ends, cancel its duplicates, and record its outcome."""
    pause = FIRST_POLL_SECONDS
    with progress(f"Waiting for {client.backend.name}", None):
        while found := _find(client, job):
            (kept, status), *others = found
            cancelled = [client.cancel(other) for other, state in others if state not in ENDED]
            # A duplicate that could not be cancelled has just ended, and may have been charged.
            if status in ENDED and all(cancelled):
                return _record(client, job, kept, [other for other, _ in others])
            time.sleep(pause)
            pause = min(1.5 * pause, LAST_POLL_SECONDS)
    outcome = Outcome(UNSENT) if job.id is None else Outcome(LOST, job.plan.seconds, job.id)
    job.record_outcome(outcome)
    return outcome


def cancel(client: Client, job: Job) -> int:
    """Cancel whatever still waits or runs under the job's tag. Returns how many jobs that were."""
    return sum(client.cancel(each) for each, status in states(client, job) if status not in ENDED)


def states(client: Client, job: Job) -> list[tuple[Any, str]]:
    """IBM's jobs with this job's tag, each with its status, and the one to keep first."""
    found = [(each, client.ask(each.status)) for each in client.tagged(job.tag, job.id)]
    return sorted(
        found,
        key=lambda pair: (PREFERENCE.get(pair[1], WAITING), pair[0].job_id() != job.id, pair[0].job_id()),
    )


def _find(client: Client, job: Job) -> list[tuple[Any, str]]:
    if found := _patiently(lambda: states(client, job)):
        return found
    time.sleep(SEARCH_LAG_SECONDS)
    return _patiently(lambda: states(client, job))


def _patiently(question: Callable[[], Value]) -> Value:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(UnreachableError):
            return question()
        time.sleep(OUTAGE_SECONDS / 10)
    return question()


def _record(client: Client, job: Job, kept: Any, duplicates: Sequence[Any]) -> Outcome:
    arrays: dict[str, np.ndarray] = {}
    for index, each in enumerate([kept, *duplicates]):
        if each.status() == "DONE":
            prefix = f"duplicate_{index}" if index else "outcomes"
            arrays |= {f"{prefix}_{number}": array for number, array in _fetch(client, job, each).items()}
    state = {"DONE": DONE, "CANCELLED": CANCELLED}.get(kept.status(), FAILED)
    outcome = Outcome(
        state=TIMED_OUT if kept._reason_code == RAN_TOO_LONG else state,
        seconds=sum(_charge(client, each, job.plan.seconds) for each in (kept, *duplicates)),
        id=kept.job_id(),
        reason=client.redacted(kept._reason or ""),
        duplicates=len(duplicates),
    )
    job.record_outcome(outcome, arrays)
    return outcome


def _fetch(client: Client, job: Job, remote: Any) -> dict[int, np.ndarray]:
    result = _patiently(lambda: client.ask(remote.result, is_transfer=True))
    registers = [pub.data[REGISTER] for pub in result or ()]
    expected = [(len(layout.bindings), job.plan.shots) for layout in job.plan.layouts.values()]
    if [bits.array.shape[:-1] for bits in registers] != expected:
        raise RunError(f"IBM's result of job {remote.job_id()} is missing, or not whole. Try again later.")
    return {
        number: unpacked_outcomes(bits.array, layout, bits.num_bits // len(layout.places))
        for (number, layout), bits in zip(job.plan.layouts.items(), registers, strict=True)
    }


def _charge(client: Client, remote: Any, estimate: float) -> float:
    """IBM's figure. While that is not final, a job that ran counts at least its estimate."""
    usage: dict[str, Any] = {}
    with contextlib.suppress(RunError):
        usage = client.ask(remote.metrics).get("usage") or {}
    seconds = usage.get("qpu_charge_time_seconds")
    if seconds is not None and usage.get("status", "pending") != "pending":
        return float(seconds)
    return max(float(seconds or 0), 0.0 if remote.status() == "CANCELLED" else estimate)


def failure(outcome: Outcome) -> RunError:
    """Why a job that ended has no shots."""
    name, reason = f"Job {outcome.id}", outcome.reason.rstrip(". ") or "IBM gave no reason"
    texts = {
        FAILED: f"{name} failed: {reason}. A new job can take its place.",
        CANCELLED: f"{name} was cancelled. A new job can take its place.",
        TIMED_OUT: f"{name} timed out at its cap of QPU time. A new job needs a larger --budget.",
        LOST: f"{name} is no longer known to IBM. A new job can take its place.",
        UNSENT: "The job did not reach IBM. A new job can take its place.",
    }
    return RunError(texts[outcome.state])
