"""Running circuits on IBM's devices. The command line reads these names, so this file stays light."""

import sys

ANY_DEVICE = "ibm"
DEFAULT_BUDGET = 60.0
HARDWARE = "hardware"
"""The kind of record that marks a folder as a hardware run."""
RUNS_FOLDER = "qagents-runs"


def is_hardware(backend: object) -> bool:
    """Whether a backend's name or object means one of IBM's real devices."""
    if isinstance(backend, str):
        return backend == ANY_DEVICE or backend.startswith("ibm_")
    # Whoever holds an `IBMBackend` has imported its slow package already.
    runtime = sys.modules.get("qiskit_ibm_runtime")
    return runtime is not None and isinstance(backend, runtime.IBMBackend)
