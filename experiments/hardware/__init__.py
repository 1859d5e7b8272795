"""Hardware runs as results, reports and commands."""

from qcircuits.hardware.ibm import IBM
from qcircuits.hardware.messages import DryRun, Quote
from qcircuits.running.any_backend import RemoteBackend

from .jobs import JobsResult, cancel_jobs, list_jobs

__all__ = ["IBM", "DryRun", "JobsResult", "Quote", "RemoteBackend", "cancel_jobs", "list_jobs"]
