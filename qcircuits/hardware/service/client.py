"""One instance of the user's account: its allowance, its devices and its jobs, as plain values."""

import contextlib
import copy
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..journal import CANCELLED, DONE, FAILED, TIMED_OUT
from .transport import ConflictError, NotFoundError, Submission, Transport

RAN_TOO_LONG = "1305"
ENDINGS = {
    "completed": DONE,
    "done": DONE,
    "failed": FAILED,
    "error": FAILED,
    "cancelled": CANCELLED,
    "cancelled - ran too long": TIMED_OUT,
}
QUEUED, RUNNING = "queued", "running"
ONLINE, PAUSED, OFFLINE, RETIRED = "online", "paused", "offline", "retired"


class Instance(NamedTuple):
    """An instance of the account, which pays for jobs. `crn` is its Cloud Resource Name."""

    crn: str
    name: str
    plan: str
    is_free: bool

    def is_called(self, name: str | None) -> bool:
        """Whether this is its name or its CRN."""
        return name in (self.crn, self.name)

    def __str__(self) -> str:
        return f"{self.plan} ({'free' if self.is_free else 'PAID'}), instance {self.name}"


class Allowance(NamedTuple):
    """What is left before IBM stops running the instance's jobs. `seconds` is None where that is unknown."""

    seconds: float | None
    text: str
    is_in_resource_units: bool

    @classmethod
    def of(cls, usage: Mapping[str, Any]) -> "Allowance":
        """Only a limit stops jobs. An allocation is the instance's share of the queue."""

        def left(kind: str, unit: str) -> float | None:
            whole, used = usage.get(f"usage_{kind}_{unit}"), usage.get(f"usage_consumed_{unit}") or 0
            return max(0.0, float(whole - used)) if whole else None

        seconds, units = left("limit", "seconds"), left("limit", "ru")
        if usage.get("usage_limit_reached") or units == 0:
            seconds = 0.0
        if seconds is not None:
            text = f"{seconds:,.0f} s"
        elif units is not None:
            text = f"{units:,g} resource units, which is unknown in seconds"
        elif (share := left("allocation", "seconds")) is not None:
            text = f"unknown. The allocation has {share:,.0f} s left, but sets only a share of the queue"
        else:
            text = "unknown: IBM reports none in seconds"
        return cls(seconds, text, any(key.endswith("_ru") and value for key, value in usage.items()))


class DeviceStatus(NamedTuple):
    """A device that is `PAUSED` runs no jobs for now, and may still accept them."""

    state: str
    accepts_jobs: bool = False
    queue: int = 0
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.state} ({self.reason})" if self.reason not in ("", self.state) else self.state


class RemoteJob(NamedTuple):
    """A job as IBM sees it. One that has ended has a state of the journal's."""

    id: str
    state: str
    reason: str
    time_limit: float | None

    @property
    def has_ended(self) -> bool:
        """Whether it neither waits nor runs."""
        return self.state in ENDINGS.values()


class Client:
    """Has a copy of the service that knows no other instance, and uses its REST client directly.

    The service's own calls go to whichever instance was used last, hide a 429 as a missing device, and fail
    for some jobs of retired devices.
    """

    def __init__(self, service: Any, instance: Instance, transport: Transport) -> None:
        self.instance, self.ask, self.tell = instance, transport.ask, transport.tell
        self._redacted = transport.redacted
        self._backends: dict[str, Any] = {}
        own = self._service = copy.copy(service)
        self._api = own._active_api_client = own._create_new_cloud_api_client(instance.crn)
        own._api_clients, own._backend_configs = {instance.crn: self._api}, {}
        # The sampler passes on only its backend's name. The service would look that up in the instance that
        # the account prefers, and send the job there.
        own.backend = lambda name: self._backends[name]

    def allowance(self) -> Allowance:
        """What the instance has left now."""
        return self.ask(lambda: Allowance.of(self._api.cloud_usage()))

    def devices(self) -> dict[str, Any]:
        """IBM's entry for each device, by name. Its mock devices are among them."""
        return {entry["name"]: entry for entry in self.ask(lambda: self._api.list_backends(True))}

    def status(self, device: str, entries: Mapping[str, Any] | None = None) -> DeviceStatus:
        """`entries` are those of `devices`, if they are at hand."""
        try:
            listed = (entries or self.devices())[device].get("status") or {}
            status = self.ask(lambda: self._api.backend_status(device))
        except (KeyError, NotFoundError):
            return DeviceStatus(RETIRED)
        state, message = listed.get("name", ONLINE), status["status_msg"]
        message = "" if message == "active" else message
        accepts_jobs = status["operational"] and state in (ONLINE, PAUSED)
        if state == ONLINE and (message or not accepts_jobs):
            state = PAUSED if accepts_jobs else OFFLINE
        reason = self._redacted(listed.get("reason") or message)
        return DeviceStatus(state, accepts_jobs, status["pending_jobs"], reason)

    def backend(self, device: str, calibration_id: str | None = None) -> Any:
        """The device's `IBMBackend` in this instance, without fractional gates."""
        self._backends[device] = self.ask(
            lambda: self._service._create_backend_obj(device, self.instance.crn, False, calibration_id)
        )
        return self._backends[device]

    def submit(self, send: Callable[[], str], submission: Submission) -> str:
        """The id of the job that `send` makes. Once it has been sent, it is never repeated."""

        def attempt() -> str:
            with submission.mounted(self._api._session):
                return send()

        try:
            return self.ask(attempt, submission=submission, is_transfer=True)
        finally:
            submission.is_abandoned = True

    def jobs(self, tag: str, known_id: str | None) -> list[RemoteJob]:
        """The jobs with this tag, and the job with this id even if the search does not show it yet."""
        jobs = []
        for name in dict.fromkeys(filter(None, [known_id, *self.ask(lambda: self._search(tag))])):
            with contextlib.suppress(NotFoundError):
                jobs.append(self._job(name))
        return jobs

    def _search(self, tag: str) -> list[str]:
        found = self._api.jobs_get(limit=50, job_tags=[tag], include_mocks=True)["jobs"]
        return [job["id"] for job in found if tag in (job.get("tags") or [tag])]

    def _job(self, name: str) -> RemoteJob:
        def read() -> RemoteJob:
            job = self._api.job_get(name)
            status, reason = job["state"]["status"].lower(), job["state"].get("reason") or ""
            code = job["state"].get("reasonCode") or job["state"].get("reason_code")
            state = TIMED_OUT if str(code) == RAN_TOO_LONG else ENDINGS.get(status, status)
            reason = f"Error code {code}; {reason}" if code else reason
            return RemoteJob(name, state, self._redacted(reason), job.get("cost"))

        return self.ask(read)

    def cancel(self, job: RemoteJob) -> bool:
        """False if the job has ended already."""
        try:
            self.ask(lambda: self._api.job_cancel(job.id))
        except (ConflictError, NotFoundError):
            return False
        return True

    def result(self, job: RemoteJob, register: str) -> Sequence[Any]:
        """The register's `BitArray` for each circuit of a job that is done. Empty if IBM has none to read."""
        from qiskit_ibm_runtime import RuntimeJobV2
        from qiskit_ibm_runtime.exceptions import IBMError

        def fetch() -> Sequence[Any]:
            try:
                result = RuntimeJobV2(None, self._api, job.id, "executor", self._service).result()
                return [pub.data[register] for pub in result or ()]
            except IBMError:
                raise
            except (ValueError, LookupError, TypeError, AttributeError):
                return []

        try:
            return self.ask(fetch, is_transfer=True)
        except NotFoundError:
            return []

    def final_usage(self, job: RemoteJob) -> float | None:
        """The QPU seconds that IBM charges. None while pending, and infinite if given in other units."""
        usage = self.ask(lambda: self._api.job_metadata(job.id).get("usage") or {})
        seconds = usage.get("qpu_charge_time_seconds")
        if str(usage.get("status") or "pending").lower() == "pending":
            return None
        return math.inf if seconds is None else float(seconds)
