"""Small runs on the loopback server, and ways to interrupt them."""

import pytest

import qagents
from qcircuits.hardware.service import tracking

AMPLIFY = "amplify --actions 3 --marked 1 --probability 0.8 --shots 600 --backend ibm"
RUN = f"{AMPLIFY} --yes --out run --json"
TWO_JOBS = (
    "assign --case I --method approach1,approach2 --runs 1 --dt 0.5 --shots 1 --seed 3 --backend ibm --json"
)
SWEEP = """command = "amplify"
seeds = 3
options = {actions = 4, marked = 1, probability = 0.5, shots = 600, backend = "ibm"}
"""


def charged(ibm):
    return sum(map(ibm.seconds, ibm.jobs))


def amplify(backend, **options):
    return qagents.amplify(3, [1], probability=0.8, **{"shots": 600, "seed": 1, **options}, backend=backend)


def stop_at(patch, name, call=1):
    """Press Ctrl-C in place of that call of a step of tracking."""
    real, calls = getattr(tracking, name), iter(range(1, 99))

    def step(*arguments):
        if next(calls) == call:
            raise KeyboardInterrupt
        return real(*arguments)

    patch.setattr(tracking, name, step)


def interrupted(cli, words, name="follow", call=1):
    with pytest.MonkeyPatch.context() as patch:
        stop_at(patch, name, call)
        finished = cli(words)
    assert finished.status not in (0, 2), finished.err
    assert "qagents jobs resume" in finished.err
    return finished
