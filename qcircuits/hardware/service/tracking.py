"""A job's life at IBM: submitted once, found again by its tag, and saved as soon as it ends."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Floats
from classical.errors import InputError, RunError, option
from classical.progress import progress

from ..folders import DeviceError
from ..journal import (
    CANCELLED,
    DONE,
    EMPTY,
    FAILED,
    LOST,
    SURPLUS,
    TIMED_OUT,
    UNCONFIRMED,
    UNSENT,
    Job,
    Outcome,
    Setup,
)
from ..planning.packing import REGISTER, unpacked_outcomes
from .client import ONLINE, QUEUED, RETIRED, RUNNING, Client, RemoteJob
from .devices import Device
from .transport import MAX_RATE_LIMIT_SECONDS, RateLimitError, Submission, UnreachableError

Value = TypeVar("Value")
Pub = tuple[QuantumCircuit, Floats]
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.2, 10.0
OUTAGE_SECONDS = 30.0
# A job that was only just accepted may be missing from the search for a moment, and so may a result.
SEARCH_LAG_SECONDS = 20.0
# Of several jobs with one tag, which format 1 could have, the one that has come furthest is kept.
PREFERENCE = {DONE: 0, RUNNING: 1, FAILED: 3, TIMED_OUT: 3, CANCELLED: 4}
WAITING = 2


def polls(seconds: float) -> Iterator[None]:
    """Yields at once, and then after growing pauses until so many seconds have passed."""
    start, slept, pause = time.monotonic(), 0.0, MIN_POLL_SECONDS
    yield
    while (left := seconds - max(slept, time.monotonic() - start)) > 0:
        time.sleep(min(pause, left))
        slept, pause = slept + pause, min(1.5 * pause, MAX_POLL_SECONDS)
        yield


def submit(device: Device, job: Job, pubs: Sequence[Pub], setup: Setup) -> None:
    """Send a job whose tag and time limit are on disk already. No tag is ever sent twice."""
    from qiskit_ibm_runtime.executor_sampler import Sampler

    options = {
        "max_execution_time": job.time_limit,
        "environment": {"job_tags": ["qagents", job.tag]},
        "dynamical_decoupling": {
            "enable": setup.dynamical_decoupling,
            "sequence_type": "XY4",
            # Or else every unused qubit gets pulses too, calibrated or not.
            "skip_reset_qubits": True,
        },
        "twirling": {"enable_gates": setup.twirling, "enable_measure": setup.twirling},
    }

    def send() -> str:
        return str(Sampler(device.backend, options=options).run(pubs, shots=job.plan.shots).job_id())

    submission = Submission()
    try:
        name = device.client.submit(send, submission)
    except BaseException as error:
        if not submission.may_have_arrived:
            job.record_outcome(Outcome(UNSENT))
            raise
        if not isinstance(error, InputError | RunError):
            raise
        if isinstance(error, RateLimitError):
            device.client.tell(error.remark)
            time.sleep(min(error.retry_after, MAX_RATE_LIMIT_SECONDS))
        if not (found := _find(device.client, job)):
            # After a 429 the run goes on. Any other job stays outstanding, and a resume looks again.
            if isinstance(error, RateLimitError) and error.retry_after <= MAX_RATE_LIMIT_SECONDS:
                job.record_outcome(Outcome(UNCONFIRMED))
            raise
        name = found[0].id
    job.record_id(name)


def follow(client: Client, job: Job) -> Outcome:
    """Wait until the job ends, and record its outcome. One that has been replaced is cancelled."""
    device_state = ONLINE
    with progress(f"Waiting for {job.device}", None):
        for _ in polls(math.inf):
            if not (found := _find(client, job)):
                outcome = Outcome(_missing_state(job), job.id)
                job.record_outcome(outcome)
                return outcome
            if job.id is None:
                job.record_id(found[0].id)
            if all(each.has_ended for each in found):
                break
            unwanted = found if job.is_replaced else found[1:]
            for each in unwanted:
                if not each.has_ended:
                    client.cancel(each)
            if not (found[0].has_ended or job.is_replaced):
                device_state = _watch_device(client, job, device_state)
    return _record(client, job, found)


def _missing_state(job: Job) -> str:
    """The state of a job that IBM does not show. Format 1 saved no time limit at which to count it."""
    if job.id is not None:
        return LOST
    return UNSENT if job.budget is None else UNCONFIRMED


def review(client: Client, job: Job) -> None:
    """Follow a job that is outstanding, or that ended without shots and has turned up after all."""
    if job.state in (UNSENT, UNCONFIRMED, LOST, EMPTY):
        found = _retry_outages(lambda: states(client, job))
        if found and (job.state != EMPTY or _shots(client, job, found[0])):
            job.reopen(found[0].id)
    if job.outcome is None:
        follow(client, job)


def read_usage(client: Client, job: Job) -> None:
    """Set the `usage` of a job that has ended, if IBM has its final figure. Nothing is saved."""
    if job.usage is not None or job.state in (None, UNSENT):
        return
    unconfirmed, job.unconfirmed_usage = job.unconfirmed_usage, None
    with contextlib.suppress(RunError):
        if not (found := states(client, job)):
            job.unconfirmed_usage = unconfirmed
            return
        if job.budget is None:
            job.time_limit = found[0].time_limit or job.time_limit
        total = 0.0
        for each in found:
            if not each.has_ended or (seconds := client.final_usage(each)) is None:
                return
            if seconds == math.inf:
                job.is_in_other_units = True
                return
            total += max(seconds, job.time_limit) if each.state == TIMED_OUT else seconds
        job.usage = total


def is_stranded(client: Client, job: Job) -> bool:
    """Whether a job at a device that the run has left is still queued there, or waits for a retired one."""
    waiting = [each.state for each in states(client, job) if not each.has_ended]
    return bool(waiting) and (QUEUED in waiting or client.status(job.device).state == RETIRED)


def cancel(client: Client, job: Job) -> int:
    """Cancel whatever still waits or runs under the job's tag. Returns how many jobs that were."""
    return sum(client.cancel(each) for each in states(client, job) if not each.has_ended)


def states(client: Client, job: Job) -> list[RemoteJob]:
    """IBM's jobs with this job's tag, the one to keep first."""
    found = client.jobs(job.tag, job.id)
    return sorted(found, key=lambda each: (PREFERENCE.get(each.state, WAITING), each.id != job.id, each.id))


def _find(client: Client, job: Job) -> list[RemoteJob]:
    return _until_found(lambda: _retry_outages(lambda: states(client, job)))


def _until_found(search: Callable[[], Value]) -> Value:
    """The first answer that is not empty, or else the last."""
    for _ in polls(SEARCH_LAG_SECONDS):
        if found := search():
            break
    return found


def _retry_outages(question: Callable[[], Value]) -> Value:
    for _ in polls(OUTAGE_SECONDS):
        try:
            return question()
        except UnreachableError as error:
            last = error
    raise last


def _watch_device(client: Client, job: Job, known: str) -> str:
    """The state of the device that the job waits for. A change for the worse is told."""
    status = _retry_outages(lambda: client.status(job.device))
    if status.state == RETIRED:
        reason = f"{job.device} is retired, and job {job.id} still waits for it."
        raise DeviceError(reason, job.folder.parents[1])
    if status.state not in (ONLINE, known):
        client.tell(f"{job.device} is {status}. The job waits until it runs again, which costs nothing.")
    return status.state


def _record(client: Client, job: Job, found: Sequence[RemoteJob]) -> Outcome:
    kept, arrays = found[0], {}
    state = kept.state
    if state == DONE:
        shots = _until_found(lambda: _shots(client, job, kept))
        arrays = {f"outcomes_{number}": array for number, array in shots.items()}
        if not shots:
            state = EMPTY
        elif job.is_replaced:
            state = SURPLUS
    for index, duplicate in enumerate(found[1:], 1):
        arrays |= {f"duplicate_{index}_{n}": array for n, array in _shots(client, job, duplicate).items()}
    outcome = Outcome(state, kept.id, kept.reason)
    job.record_outcome(outcome, arrays)
    return outcome


def _shots(client: Client, job: Job, remote: RemoteJob) -> dict[int, np.ndarray]:
    """The outcomes of each circuit, or none if IBM's result is missing or not whole."""
    registers = _retry_outages(lambda: client.result(remote, REGISTER)) if remote.state == DONE else []
    expected = [(len(layout.bindings), job.plan.shots) for layout in job.plan.layouts.values()]
    if [bits.array.shape[:-1] for bits in registers] != expected:
        return {}
    return {
        number: unpacked_outcomes(bits.array, layout, bits.num_bits // len(layout.places))
        for (number, layout), bits in zip(job.plan.layouts.items(), registers, strict=True)
    }


def failure(outcome: Outcome) -> RunError:
    """Why a job that ended has no shots."""
    name, reason = f"Job {outcome.id}", outcome.reason.rstrip(". ") or "IBM gave no reason"
    texts = {
        FAILED: f"{name} failed: {reason}. A new job can take its place.",
        CANCELLED: f"{name} was cancelled. A new job can take its place.",
        TIMED_OUT: f"{name} timed out at its cap of QPU time. A new job needs a larger {option('budget')}.",
        EMPTY: f"{name} is done, but IBM's result is empty or not whole. Resuming asks for it again, and "
        "then offers a new job in its place.",
        LOST: f"{name} is no longer known to IBM, and counts at its time limit. A new job can replace it.",
    }
    return RunError(texts[outcome.state])
