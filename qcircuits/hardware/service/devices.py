"""Opening a device by its name, or choosing one by its cost and its queue."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from classical.errors import InputError, RunError

from .. import ANY_DEVICE
from ..planning.calibration import RESET_SECONDS, Calibration
from .client import ONLINE, Client
from .transport import NotFoundError

# Costs within this ratio of the lowest are alike. Beyond it, twice the cost weighs as much as this queue.
SIMILAR_COST, DOUBLING_QUEUE = 2.0, 100


class Device(NamedTuple):
    """A device as it is now, and why it was chosen, unless it was named."""

    client: Client
    backend: Any
    calibration: Calibration
    choice: str | None = None

    @classmethod
    def of(cls, client: Client, backend: Any) -> "Device":
        """The backend with its present calibration."""
        return cls(client, backend, client.ask(lambda: Calibration.of(backend)))

    @property
    def name(self) -> str:
        """Such as `ibm_kingston`."""
        return str(self.backend.name)


class _Candidate(NamedTuple):
    client: Client
    backend: Any
    queue: int

    @property
    def seconds(self) -> float:
        """What an execution costs, apart from the circuit itself."""
        return float(self.backend.configuration().default_rep_delay) + RESET_SECONDS

    def __str__(self) -> str:
        return f"{self.backend.name}: {1000 * self.seconds:.2g} ms an execution, queue {self.queue:,}"


def open_device(clients: Sequence[Client], name: str) -> Device:
    """The named device, through the first instance that has it, or else the best one for `"ibm"`."""
    if name == ANY_DEVICE:
        return _choose(clients)
    names = [ANY_DEVICE]
    for client in clients:
        names += _real_devices(client)
        if name in names:
            return Device.of(client, client.backend(name))
    instances = ", ".join(each.instance.name for each in clients)
    raise InputError(
        f"The device {name!r} is unknown to the instance {instances}. "
        f"Use one of: {', '.join(dict.fromkeys(names))}."
    )


def _real_devices(client: Client) -> dict[str, Any]:
    return {name: entry for name, entry in client.devices().items() if entry.get("class") != "mock"}


def _choose(clients: Sequence[Client]) -> Device:
    candidates: dict[str, _Candidate] = {}
    unusable = {}
    for client in clients:
        entries = _real_devices(client)
        for name in sorted(entries.keys() - candidates.keys()):
            if (status := client.status(name, entries)).state != ONLINE:
                unusable[name] = f"{name} is {status}"
                continue
            try:
                candidates[name] = _Candidate(client, client.backend(name), status.queue)
            except NotFoundError:
                unusable[name] = f"{name} is retired"
    floor = SIMILAR_COST * min((each.seconds for each in candidates.values()), default=0)

    def rank(each: _Candidate) -> tuple[float, float]:
        return max(each.seconds, floor) * (1 + each.queue / DOUBLING_QUEUE), each.seconds

    ranked = sorted(candidates.values(), key=rank)
    while ranked:
        best = ranked.pop(0)
        device = Device.of(best.client, best.backend)
        if device.calibration.usable_qubits:
            others = "; ".join([*map(str, ranked), *unusable.values()]) or "none"
            return device._replace(choice=f"its cost and queue ({best}). Others: {others}")
        unusable[device.name] = f"{device.name} has no calibration"
    raise RunError(
        f"None of this account's devices is online: {'; '.join(unusable.values()) or 'it has none'}. "
        "Try later, or use fake_kingston meanwhile."
    )
