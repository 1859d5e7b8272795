"""Calls of IBM's client: with a time limit, plain errors, and no token in any message or log."""

import contextlib
import contextvars
import logging
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from requests import PreparedRequest, RequestException, Response
from requests.adapters import HTTPAdapter

from classical.errors import InputError, RunError, option

Value = TypeVar("Value")
ANSWER_SECONDS = 90.0
TRANSFER_SECONDS = 1800.0
MAX_RATE_LIMIT_SECONDS = 120.0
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


class NotFoundError(RunError):
    """HTTP 404 or 410."""


class ConflictError(RunError):
    """HTTP 409."""


class TemporaryError(RunError):
    """A fault that is waited out, with this remark, for at least `retry_after` seconds."""

    remark = "IBM's answer was not whole. Asking again."
    retry_after = 0.0


class RateLimitError(TemporaryError):
    """HTTP 429."""

    remark = "IBM is limiting the rate of requests. Waiting."


class Transport(logging.Filter):
    """Makes the calls of one account. As a logging filter, it takes the token out of the client's logs."""

    def __init__(self, token: str | None, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._token, self.tell = token, tell

    def ask(
        self,
        question: Callable[[], Value],
        *,
        submission: "Submission | None" = None,
        is_transfer: bool = False,
    ) -> Value:
        """The answer of `question`, which is repeated after a temporary fault, unless its job was sent."""
        waited = 0.0
        while True:
            try:
                return self._ask_once(question, TRANSFER_SECONDS if is_transfer else ANSWER_SECONDS)
            except TemporaryError as error:
                pause = max(error.retry_after, 1.0, waited / 2)
                if waited + pause > MAX_RATE_LIMIT_SECONDS or (submission and submission.may_have_arrived):
                    raise
                if not waited:
                    self.tell(error.remark)
                time.sleep(pause)
                waited += pause

    def _ask_once(self, question: Callable[[], Value], seconds: float) -> Value:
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
            threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
            # Short waits let Ctrl-C through on Windows.
            if not any(wait([answer], 0.1).done for _ in range(round(10 * seconds))):
                raise UnreachableError("IBM did not answer in time. Check the connection.")
        if (error := answer.exception()) is None:
            return answer.result()
        raise self._explained(error) from None

    def redacted(self, text: str) -> str:
        """The text without the API key or any access token."""
        text = text.replace(self._token, "<token>") if self._token else text
        return re.sub(r"(?i)\b(bearer|apikey)[ =][\w.~+/=-]+", r"\1 <token>", text)

    def redact_logs(self) -> None:
        """The client logs IBM's answers, and those may repeat the token."""
        for name in list(logging.root.manager.loggerDict):
            if name.startswith(("qiskit_ibm_runtime", "ibm_cloud_sdk_core")):
                logging.getLogger(name).addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        """Redact a log record, and let it pass."""
        record.msg, record.args, record.exc_info = self.redacted(record.getMessage()), (), None
        return True

    def __eq__(self, other: object) -> bool:
        """A logger takes no second filter that equals one of its own."""
        return isinstance(other, Transport) and self._token == other._token

    def _explained(self, error: BaseException) -> BaseException:
        from qiskit_ibm_runtime.accounts.exceptions import AccountNotFoundError, InvalidAccountError
        from qiskit_ibm_runtime.exceptions import IBMInputValueError

        if isinstance(error, InputError | RunError) or not isinstance(error, Exception):
            return error
        if isinstance(error, AccountNotFoundError):
            return InputError(NO_ACCOUNT)
        causes = list(_causes(error))
        response = _response(causes)
        status = 0 if response is None else response.status_code
        text = self.redacted(getattr(error, "message", None) or str(error))
        is_sign_in = isinstance(error, InvalidAccountError)
        # Where the client has used up its own retries, only its message names the status.
        if status == 429 or any("too many 429" in str(cause) for cause in causes):
            return _rate_limit(response)
        if status == 401 or (is_sign_in and status in (400, 403)):
            return InputError(BAD_TOKEN)
        if 400 <= status < 500 and status != 408:
            kind = {404: NotFoundError, 409: ConflictError, 410: NotFoundError}.get(status, RunError)
            return kind(f"IBM refused the request: {text}")
        if status or any(isinstance(cause, RequestException) for cause in causes):
            return UnreachableError("IBM cannot be reached, or its service is down. Check the connection.")
        if is_sign_in or isinstance(error, IBMInputValueError):
            return InputError(
                f"{text} Check {option('instance')}, QISKIT_IBM_INSTANCE and the saved IBM Quantum account."
            )
        return RunError(f"IBM's client failed with {type(error).__name__}: {text}")


class Submission(HTTPAdapter):
    """Sends a job once. The client's own adapter repeats it after a server's error, making a second job."""

    def __init__(self) -> None:
        super().__init__(max_retries=0)
        self.may_have_arrived = False
        self.is_abandoned = False
        """Set by a caller that no longer waits, so that the thread which it left behind sends nothing."""

    def send(self, request: PreparedRequest, *arguments: Any, **options: Any) -> Response:
        """From here on IBM may have made a job, whatever it answers."""
        self.may_have_arrived = True
        if self.is_abandoned:
            raise RunError("The submission was abandoned.")
        return super().send(request, *arguments, **options)

    @contextlib.contextmanager
    def mounted(self, session: Any) -> Iterator[None]:
        """For jobs alone, so that the sampler's other requests keep the client's retries."""
        url = f"{session.base_url}/jobs"
        session.mount(url, self)
        try:
            yield
        finally:
            if session.adapters.get(url) is self:
                del session.adapters[url]
            self.close()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _response(causes: list[BaseException]) -> Response | None:
    """`requests` and IBM's sign-in library each have their own name for it."""
    found = (getattr(cause, name, None) for cause in causes for name in ("response", "http_response"))
    return next((each for each in found if isinstance(each, Response)), None)


def _rate_limit(response: Response | None) -> RateLimitError:
    error = RateLimitError("IBM is limiting the rate of requests (HTTP 429). Try again in some minutes.")
    if response is not None and (seconds := response.headers.get("Retry-After", "")).isdigit():
        error.retry_after = float(seconds)
    return error
