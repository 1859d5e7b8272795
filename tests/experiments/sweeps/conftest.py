"""Sweeps draw no report in these tests, unless one puts `REAL_REPORT` back."""

import pytest

from qagents.runs import Result


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(Result, "report", lambda self: "report")
