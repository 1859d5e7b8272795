"""What the report of `amplify` says: its question, its finding, its terms and its captions."""

from classical.checks import Floats, Ints
from classical.grover import Choice, Schedule
from classical.wording import counted

from ..runs.content import cell_text

SIGNIFICANCE = 1e-3
TERMS = {
    "Exact": "The probability that theory gives, for a circuit without noise.",
    "Sampled, Count": "The share and the number of the shots that gave the action.",
    "Iterations, φ1, φ2": (
        "An iteration has two steps. The oracle turns the phase of the marked actions by the angle φ1. The "
        "diffusion, with the angle φ2, makes that a change of probability. Angles are in radians."
    ),
    "Qubits, depth, two-qubit gates": (
        "The circuit's size: its quantum bits, its layers of gates, and the gates that act on two qubits at "
        "once, which are the noisiest on a device."
    ),
    "Invalid shots": "Those whose bits stand for no allowed action. Only noise gives them.",
    "Hellinger fidelity": "How alike the sampled and exact probabilities are, from 0 to 1 (the same).",
}
MASKED = {"masked": "An action that is not allowed."}
PRIOR = {"Prior": "The action's probability before amplification, from the weights that were given."}
_STEPS = "Each iteration's oracle (φ1) and diffusion (φ2) then move probability"
FORMS = {
    "register": (
        f"The first gates spread the qubits over the allowed actions. {_STEPS} between the marked actions "
        "and the rest. The measured bits number the chosen action among those allowed."
    ),
    "flag": (
        f"The qubit flag says whether the chosen action is a marked one. {_STEPS} between its two values. "
        "Any other qubits pick one action among the marked, and one among the rest."
    ),
    "oracle": (
        f"The first gates spread the qubits over the allowed actions. {_STEPS} between the actions that your "
        "oracle recognises and the rest. The measured bits are the chosen action's number."
    ),
}


def question(choice: Choice) -> str:
    """What amplification is for, and where this one starts."""
    return (
        "Can a quantum circuit pick chosen actions as often as theory says? Each run of the circuit, called "
        f"a shot, picks one of {counted(len(choice.valid), 'allowed action')}. The chosen ones are called "
        f"marked: here {len(choice.marked):,}, with a total probability of {cell_text(choice.share)} at "
        "first. Grover's amplification moves probability between them and the rest."
    )


def finding(
    choice: Choice, schedule: Schedule, exact: Floats, counts: Ints, shots: int, *, is_noisy: bool
) -> str:
    """The marked actions' share of the shots beside theory, and whether chance explains the difference."""
    from scipy.stats import binomtest

    marked = list(choice.marked)
    probability, count = min(float(exact[marked].sum().round(12)), 1.0), int(counts[marked].sum())
    if abs(count - shots * probability) < 1e-9:
        verdict = "The two agree."
    elif binomtest(count, shots, probability).pvalue >= SIGNIFICANCE:
        verdict = "The difference is within sampling error, the scatter of a limited number of shots."
    elif is_noisy:
        verdict = "The difference is more than chance explains: noise disturbs the circuit."
    else:
        verdict = "Chance alone gives so large a difference in fewer than 1 run in 1,000. Try another seed."
    return (
        f"After {counted(schedule.iterations, 'iteration')}, theory gives the marked actions a probability "
        f"of {cell_text(probability)}. They came up in {count:,} of {counted(shots, 'shot')}, a share of "
        f"{cell_text(count / shots)}. {verdict}"
    )


def distribution_caption(*, is_mitigated: bool) -> str:
    """For the bars and dots of each action."""
    crosses = " Crosses are the shares once reading errors are corrected." if is_mitigated else ""
    return (
        "Compare each bar, an action's share of the shots, with its dot, the exact probability. Without "
        f"noise they differ only by chance, and less with more shots.{crosses}"
    )


def circuit_caption(form: str, iterations: int) -> str:
    """For a selection in one of `FORMS`."""
    reading = (
        "Read from left to right: each line is a qubit, each box a gate, and each dial a measurement, whose "
        "result goes to the double line."
    )
    if not iterations:
        return f"{reading} This circuit has no iteration, so it draws from the starting probabilities."
    return f"{reading} {FORMS[form]}"
