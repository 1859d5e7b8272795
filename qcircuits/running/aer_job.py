"""One job on Aer, and an estimate of its time.

Aer holds Python's interpreter lock until a job ends, so Ctrl-C cannot stop it. A long job therefore runs
this file in a process of its own, which can be killed. Its seed gives the same shots there.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from qiskit import QuantumCircuit
from qiskit_aer import AerError, AerSimulator

LONG_JOB_SECONDS = 1.0
# The time of updating one amplitude by one gate, and in that unit, of a gate and of reading one bit.
UPDATE_SECONDS = 4e-9
GATE_OVERHEAD = 2_000
BIT_OVERHEAD = 30
# Without noise, Aer needs about this many times less for each update, while the state fits the cache.
IDEAL_SPEEDUP = 3
CACHED_QUBITS = 14


def estimated_seconds(gates: int, qubits: int, shots: int, *, shot_by_shot: bool) -> float:
    """The time that one core takes for one binding of a circuit.

    With noise, Aer follows each shot on its own, or one density matrix once shots outnumber amplitudes.
    """
    amplitudes = 2.0 ** min(qubits, 100)
    if not shot_by_shot:
        updates = gates * amplitudes / (IDEAL_SPEEDUP if qubits <= CACHED_QUBITS else 1)
    elif shots > amplitudes:
        updates = gates * (amplitudes**2 + GATE_OVERHEAD)
    else:
        updates = shots * gates * (amplitudes + GATE_OVERHEAD)
    return UPDATE_SECONDS * (updates + shots * qubits * BIT_OVERHEAD)


def run_job(
    simulator: AerSimulator, circuit: QuantumCircuit, options: Mapping[str, Any], seconds: float = 0
) -> list[dict[str, int]] | str:
    """The counts of each binding, by hexadecimal outcome, or Aer's account of why it failed."""
    can_be_copied = type(simulator) is AerSimulator and simulator.options.executor is None
    if seconds > LONG_JOB_SECONDS and can_be_copied:
        child = subprocess.run(
            [sys.executable, "-P", __file__],
            input=pickle.dumps((simulator, circuit, options)),
            capture_output=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        if child.returncode:
            last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return f"its process ended with status {child.returncode}. {last_words}"
        answer: list[dict[str, int]] | str = pickle.loads(child.stdout)
        return answer
    try:
        result = simulator.run(circuit, **options).result()
    except (RuntimeError, AerError) as error:  # Such as a GPU that is not there.
        return str(error)
    return [experiment.data.counts for experiment in result.results] if result.success else str(result.status)


if __name__ == "__main__":
    pickle.dump(run_job(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
