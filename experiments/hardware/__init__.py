"""Hardware runs as results, reports and commands."""

from qcircuits.hardware.consent import DryRun, Quote

from .jobs import JobsResult, cancel_jobs, list_jobs
from .providers import IBM, RemoteBackend

__all__ = ["IBM", "DryRun", "JobsResult", "Quote", "RemoteBackend", "cancel_jobs", "list_jobs"]
