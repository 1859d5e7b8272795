"""Signing in, and choosing the instance that pays."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from classical.errors import InputError, option

from .client import Client, Instance
from .transport import TemporaryError, Transport

FREE_PRICING = ("free", "trial")
INSTANCE_VARIABLE = "QISKIT_IBM_INSTANCE"
AUTOMATIC = "auto"


def sign_in(instance: str | None, tell: Callable[[str], None]) -> list[Client]:
    """A client for the instance named here, in the environment or in the saved account, in that order.

    With none named, one for each free instance.
    """
    from qiskit_ibm_runtime import QiskitRuntimeService
    from qiskit_ibm_runtime.accounts import AccountManager

    account = Transport(None, tell).ask(AccountManager.get)
    transport = Transport(account.token, tell)
    transport.redact_logs()
    # IBM's client reads the variable only where the token comes from the environment too.
    named = instance or os.environ.get(INSTANCE_VARIABLE) or account.instance
    named = named or transport.ask(lambda: _saved_instance(account)) or AUTOMATIC

    def connect() -> tuple[Any, list[Instance]]:
        service = QiskitRuntimeService(instance=named)
        return service, _usable(_instances(service), named)

    service, instances = transport.ask(connect)
    return [Client(service, each, transport) for each in instances]


def _saved_instance(account: Any) -> str | None:
    """That of the default saved account, if it has this token. The client skips it for QISKIT_IBM_TOKEN."""
    from qiskit_ibm_runtime.accounts import AccountManager, management

    if not Path(path := management._DEFAULT_ACCOUNT_CONFIG_JSON_FILE).is_file():
        return None
    accounts, default = management.read_config(path), AccountManager._get_default_account
    saved = default(accounts) or default(accounts, account.channel) or default(accounts, "ibm_cloud") or {}
    return saved.get("instance") if saved.get("token") == account.token else None


def adopt(backend: Any, instance: str | None, tell: Callable[[str], None]) -> Client:
    """A client for a user's own `IBMBackend`, under the same rule for paid instances."""
    service = backend.service
    transport = Transport(service.active_account()["token"], tell)
    transport.redact_logs()
    [own] = [each for each in transport.ask(lambda: _instances(service)) if each.crn == backend._instance]
    if instance is not None and not own.is_called(instance):
        raise InputError(f"{backend.name} was opened on the instance {own.name}, not {instance!r}.")
    if not (own.is_free or instance or _is_named(own, service)):
        raise InputError(
            f"{backend.name} was opened on the paid instance {own.name}, which is not the one that "
            f"{INSTANCE_VARIABLE}, or else the account, names. To pay for this run, pass "
            f"qagents.IBM(backend, instance={own.name!r})."
        )
    return Client(service, own, transport)


def _is_named(own: Instance, service: Any) -> bool:
    """An instance that the service took from a saved account yields to the variable."""
    variable = os.environ.get(INSTANCE_VARIABLE)
    is_saved = any(own.is_called(saved.get("instance")) for saved in service.saved_accounts().values())
    is_the_services = service.active_account().get("instance") == own.crn
    return own.is_called(variable) or (is_the_services and not (variable and is_saved))


def _instances(service: Any) -> list[Instance]:
    return [
        Instance(entry["crn"], entry["name"], entry["plan"], entry["pricing_type"] in FREE_PRICING)
        for entry in service.instances()
    ]


def _usable(instances: list[Instance], named: str) -> list[Instance]:
    if named != AUTOMATIC:
        matches = [each for each in instances if each.is_called(named)]
        if len(matches) > 1:
            raise InputError(
                f"{len(matches)} instances are called {named!r}. Name one by its CRN: "
                + ", ".join(f"{each.crn} ({each.plan})" for each in matches)
            )
        return matches
    if free := [each for each in instances if each.is_free]:
        return free
    names = ", ".join(each.name for each in instances)
    # The client turns any error of IBM's catalogue, a 429 among them, into this plan.
    if any(each.plan == "unknown" for each in instances):
        raise TemporaryError(
            f"IBM did not say which instances are free. Try later, or add "
            f"{option('instance')} with one of: {names}."
        )
    raise InputError(
        f"This account has no free instance, and a paid one is used only when you name it. To pay for this "
        f"run, add {option('instance')} with one of: {names}."
    )
