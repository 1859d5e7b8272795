"""Stops a process from reaching, or even looking up, any address but this machine's loopback.

Clients swallow errors and retry, so each refusal is also written to a file, which fails the test.
"""

import ipaddress
import os
import socket
import sys
from pathlib import Path

LOG_VARIABLE = "QAGENTS_TEST_REFUSED_ADDRESSES"
LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
TRANSFERS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
WATCHED = {*LOOKUPS, *TRANSFERS, "socket.getnameinfo"}
OWN_NAME = socket.gethostname()


class ForeignAddressError(RuntimeError):
    pass


def is_loopback(host):
    name = host.decode() if isinstance(host, bytes) else host
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name in (None, "", "localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def foreign_host(event, arguments):
    """The host that an audited call must not reach, if it names one."""
    if event in LOOKUPS:
        host = None if arguments[0] == OWN_NAME else arguments[0]
    elif event == "socket.getnameinfo":
        host = arguments[0][0]
    elif event in TRANSFERS and arguments[0].family in (socket.AF_INET, socket.AF_INET6):
        host = arguments[1] and arguments[1][0]
    else:
        return None
    return None if is_loopback(host) else host


def check(event, arguments):
    if event in WATCHED and (host := foreign_host(event, arguments)):
        if LOG_VARIABLE in os.environ:
            with Path(os.environ[LOG_VARIABLE]).open("a", encoding="utf-8") as log:
                print(event, host, file=log)
        raise ForeignAddressError(f"Tests stay on loopback, and {host} is not.")


def install():
    sys.addaudithook(check)


def take_refusals():
    """What this process and its children were refused since the last call."""
    log = Path(os.environ[LOG_VARIABLE])
    refusals = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return refusals
