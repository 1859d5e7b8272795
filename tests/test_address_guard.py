"""The guard is asked about addresses. Nothing here opens a connection to one that it should refuse."""

import socket
import subprocess
import sys

import address_guard
import pytest


@pytest.fixture
def tcp():
    with socket.socket() as opened:
        yield opened


@pytest.mark.parametrize("host", ["service.invalid", "192.0.2.1", "2001:db8::1", b"service.invalid"])
def test_other_hosts_are_refused_and_recorded(host, tcp):
    calls = {
        "socket.getaddrinfo": (host, 443),
        "socket.gethostbyname": (host,),
        "socket.connect": (tcp, (host, 443)),
        "socket.sendto": (tcp, (host, 53)),
    }
    for event, arguments in calls.items():
        with pytest.raises(address_guard.ForeignAddressError):
            address_guard.check(event, arguments)
    assert len(address_guard.take_refusals()) == len(calls)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "::ffff:127.0.0.1", "localhost", None])
def test_loopback_is_allowed(host, tcp):
    assert address_guard.foreign_host("socket.getaddrinfo", (host, 80)) is None
    assert address_guard.foreign_host("socket.connect", (tcp, (host, 80))) is None


def test_the_guard_is_installed_here_and_in_child_processes():
    # An audit event alone looks nothing up.
    with pytest.raises(address_guard.ForeignAddressError):
        sys.audit("socket.gethostbyname", "service.invalid")
    program = "import sys; sys.audit('socket.gethostbyname', 'service.invalid')"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 1
    assert address_guard.take_refusals() == ["socket.gethostbyname service.invalid"] * 2
