"""Where a wrong answer differs from the right one, in words that hold none of the right one's values."""

import numpy as np

from .mistakes import Array, qubit_count


def in_numbers(excess: Array, tolerance: float) -> str:
    """Which entries are too high and which too low, given the answer minus the right one."""
    verdicts = np.select([excess > tolerance, excess < -tolerance], ["too high", "too low"], "right")
    if len(verdicts) == 1:
        return f"Your value is {verdicts[0]}."
    parts = []
    for verdict in dict.fromkeys(verdicts):
        *others, last = np.flatnonzero(verdicts == verdict)
        subject = f"entries {', '.join(map(str, others))} and {last} are" if others else f"entry {last} is"
        parts.append(f"{subject} {verdict}")
    return f"Counting from 0, {'; '.join(parts)}."


def in_probabilities(found: Array, right: Array) -> str:
    """The outcome that is most in excess. In matrices, each column is one input's distribution."""
    place = np.unravel_index(np.argmax(found - right), found.shape)
    outcome, *inputs = (_ket(code, found) for code in place)
    subject = f"From the input {inputs[0]}, your circuit" if inputs else "Your circuit"
    return f"{subject} gives {outcome} with probability {found[place]:.3g}, which is too high."


def in_phases(found: Array, right: Array) -> str:
    """Two entries of a state or a matrix whose relative phase is wrong, though their sizes are right."""
    ratios = (found * right.conj()).ravel()
    # The first is a large entry that is in phase with most of the others.
    first = np.argmax((ratios * np.exp(-1j * np.angle(ratios.sum()))).real)
    second = np.argmax(np.abs(found * np.exp(-1j * np.angle(ratios[first])) - right))
    one, other = (
        " → ".join(_ket(code, found) for code in reversed(np.unravel_index(entry, found.shape)))
        for entry in (first, second)
    )
    return f"The sizes of the amplitudes are right, but the phase of {other} relative to {one} is not."


def _ket(code: np.intp, array: Array) -> str:
    return f"|{code:0{qubit_count(array)}b}⟩"
