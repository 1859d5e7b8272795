"""Every call of IBM's client: with a time limit, plain errors, and no token in any message."""

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, NamedTuple, TypeVar

from classical.errors import InputError, RunError

from . import LEAST_BUSY

Value = TypeVar("Value")
FREE_PRICING = ("free", "trial")
ANSWER_SECONDS = 90.0
TRANSFER_SECONDS = 1800.0
NO_ACCOUNT = (
    "No IBM Quantum account was found. Create an API key on the IBM Quantum Platform, and set "
    "QISKIT_IBM_TOKEN to it, or save it with QiskitRuntimeService.save_account(token=...). "
    "The backend fake_kingston needs no account."
)
BAD_TOKEN = (
    "IBM did not accept the API token. Create a new API key on the IBM Quantum Platform, and set "
    "QISKIT_IBM_TOKEN to it, or save it with QiskitRuntimeService.save_account(token=..., overwrite=True)."
)


class UnreachableError(RunError):
    """IBM gave no answer, or only a server's error. Another try may work."""


class Instance(NamedTuple):
    crn: str
    name: str
    plan: str
    is_free: bool

    def __str__(self) -> str:
        return f"{self.plan} ({'free' if self.is_free else 'PAID'}), instance {self.name}"


class Client:
    """One device, reached through one instance of the user's account."""

    def __init__(self, backend: Any, instance: Instance) -> None:
        self.backend, self.instance = backend, instance
        self._token = backend.service.active_account()["token"]

    def ask(self, question: Callable[[], Value], *, is_transfer: bool = False) -> Value:
        return ask(question, self._token, TRANSFER_SECONDS if is_transfer else ANSWER_SECONDS)

    def status(self) -> Any:
        return self.ask(self.backend.status)

    def allowance(self) -> float | None:
        """The QPU seconds left in the plan, or None where it has no limit."""
        # `service.usage()` would answer for whichever instance the service used last.
        usage = self.ask(self.backend._api_client.cloud_usage)
        limit = usage.get("usage_limit_seconds") or usage.get("usage_allocation_seconds")
        if usage.get("usage_limit_reached"):
            return 0.0
        return max(0.0, float(limit - usage.get("usage_consumed_seconds", 0))) if limit else None

    def tagged(self, tag: str, known_id: str | None = None) -> list[Any]:
        """The jobs with this tag, and the job with this id even if the search does not show it yet."""
        from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound

        def search() -> list[Any]:
            service = self.backend.service
            found = service.jobs(limit=50, job_tags=[tag], instance=self.instance.crn, include_mocks=True)
            jobs = [job for job in found if tag in (job.tags or ())]
            if known_id is None or any(job.job_id() == known_id for job in jobs):
                return jobs
            try:
                return [*jobs, service.job(known_id)]
            except RuntimeJobNotFound:
                return jobs

        return self.ask(search)

    def cancel(self, job: Any) -> bool:
        """False if the job has ended already."""
        from qiskit_ibm_runtime.exceptions import RuntimeInvalidStateError

        def cancel() -> bool:
            try:
                job.cancel()
            except RuntimeInvalidStateError:
                return False
            return True

        return self.ask(cancel)

    def redacted(self, text: str) -> str:
        return _redacted(text, self._token)


def connect(device: str, instance: str | None) -> Client:
    """Use the instance named here or in the account. With none named, only free ones are considered."""
    from qiskit_ibm_runtime import QiskitRuntimeService

    # "auto" keeps the account's own instance if it has one.
    service = ask(lambda: QiskitRuntimeService(instance=instance or "auto"))
    account = service.active_account()
    instances = _instances(service)
    usable = [each for each in instances if each.crn == account.get("instance")]
    usable = usable or [each for each in instances if each.is_free]
    if not usable:
        raise _paid_only(instances)
    names = [LEAST_BUSY]
    for each in usable:
        offered = ask(partial(service._get_api_client(each.crn).list_backends, True), account["token"])
        names += [entry["name"] for entry in offered if entry.get("class") != "mock"]
        if name := _pick(device, offered):
            return Client(ask(partial(service.backend, name, instance=each.crn), account["token"]), each)
    if device == LEAST_BUSY:
        raise RunError("None of this account's devices is online. Try later, or use fake_kingston meanwhile.")
    raise InputError(
        f"The device {device!r} is unknown to the instance {', '.join(each.name for each in usable)}. "
        f"Use one of: {', '.join(dict.fromkeys(names))}."
    )


def adopt(backend: Any, instance: str | None) -> Client:
    """A client for a user's own `IBMBackend`, under the same rule for paid instances."""
    service = backend.service
    [own] = [each for each in _instances(service) if each.crn == backend._instance]
    if instance not in (None, own.crn, own.name):
        raise InputError(f"{backend.name} was opened on the instance {own.name}, not {instance!r}.")
    if not (own.is_free or instance or service.active_account().get("instance") == own.crn):
        raise InputError(
            f"{backend.name} was opened on the paid instance {own.name}, which the account does not name. "
            f"To pay for this run, pass qagents.IBM(backend, instance={own.name!r})."
        )
    return Client(backend, own)


def _pick(device: str, offered: list[dict[str, Any]]) -> str | None:
    if device != LEAST_BUSY:
        return device if any(entry["name"] == device for entry in offered) else None
    online = [each for each in offered if each["status"]["name"] == "online" and each.get("class") != "mock"]
    return min(online, key=lambda entry: entry["queue_length"])["name"] if online else None


def _instances(service: Any) -> list[Instance]:
    return [
        Instance(entry["crn"], entry["name"], entry["plan"], entry["pricing_type"] in FREE_PRICING)
        for entry in ask(service.instances, service.active_account()["token"])
    ]


def _paid_only(instances: list[Instance]) -> InputError:
    names = ", ".join(each.name for each in instances)
    return InputError(
        f"This account has no free instance, and a paid one is used only when you name it. To pay for this "
        f"run, add --instance with one of: {names}."
    )


def ask(question: Callable[[], Value], token: str | None = None, seconds: float | None = None) -> Value:
    """The client sets no read timeout, so it runs in a thread that can be left behind."""
    answer: Future[Value] = Future()

    def work() -> None:
        try:
            answer.set_result(question())
        except BaseException as error:
            answer.set_exception(error)

    with warnings.catch_warnings():
        # Its warnings repeat what the quote and the errors say, and may quote the server.
        warnings.filterwarnings("ignore", module="qiskit_ibm_runtime")
        threading.Thread(target=work, daemon=True).start()
        # Short waits let Ctrl-C through on Windows.
        if not any(wait([answer], 0.1).done for _ in range(round(10 * (seconds or ANSWER_SECONDS)))):
            raise UnreachableError("IBM did not answer in time. Check the connection.")
    if (error := answer.exception()) is None:
        return answer.result()
    raise _explained(error, token or os.environ.get("QISKIT_IBM_TOKEN")) from None


def _explained(error: BaseException, token: str | None) -> BaseException:
    from qiskit.exceptions import QiskitError
    from qiskit_ibm_runtime.accounts.exceptions import AccountNotFoundError, InvalidAccountError
    from qiskit_ibm_runtime.exceptions import IBMInputValueError, IBMNotAuthorizedError
    from requests import RequestException

    chain = list(_causes(error))
    status = next((code for cause in chain if (code := getattr(cause, "status_code", None) or 0) > 0), None)
    text = _redacted(getattr(error, "message", None) or str(error), token)
    is_sign_in = isinstance(error, InvalidAccountError)
    if isinstance(error, AccountNotFoundError):
        return InputError(NO_ACCOUNT)
    if any(isinstance(cause, IBMNotAuthorizedError) for cause in chain) or (
        is_sign_in and status in (400, 401, 403)
    ):
        return InputError(BAD_TOKEN)
    if status is not None and status < 500 and status not in (408, 429):
        return RunError(f"IBM refused the request: {text}")
    if status is not None or any(isinstance(cause, RequestException) for cause in chain):
        return UnreachableError("IBM cannot be reached, or its service is down. Check the connection.")
    if is_sign_in or isinstance(error, IBMInputValueError):
        return InputError(f"{text} Check --instance, QISKIT_IBM_INSTANCE and the saved IBM Quantum account.")
    if isinstance(error, QiskitError | ValueError | LookupError):
        return RunError(f"IBM's client failed with {type(error).__name__}: {text}")
    return error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _redacted(text: str, token: str | None) -> str:
    text = text.replace(token, "<token>") if token else text
    return re.sub(r"(?i)\b(bearer|apikey)[ =][\w.~+/=-]+", r"\1 <token>", text)
