"""What the report of `reproduce` says: its question, its finding, and the papers' terms."""

import re
from collections.abc import Mapping

from classical.wording import counted

from .catalogue import PARTS
from .exhibit import CORRECTED, PARTLY, SKIPPED, Exhibit
from .findings import NOT_JUDGED, NOT_REPRODUCED, REPRODUCED, UNDECIDED

QUESTION = (
    "Do the published results hold when they are computed afresh? The sources are Rajagopal's dissertation "
    "on quantum-inspired learning and control, and Abouheaf and Gueaieb's paper on agents that learn to "
    "follow a leader. Each published number or claim is set beside ours, as one finding, and tested."
)
VERDICTS = {
    REPRODUCED: "Ours agrees with what was published. Methods run with their known misprints corrected.",
    CORRECTED: "It agrees with an equation corrected, and a trial of the printed form fails.",
    PARTLY: "Some of its findings agree, and others disagree or are undecided.",
    NOT_REPRODUCED: "Ours disagrees with what was published.",
    UNDECIDED: "Our runs scatter too widely to tell.",
    SKIPPED: "It was not computed.",
    NOT_JUDGED: "A figure that is shown for comparison only.",
    "as printed": (
        "A trial of an equation with its misprint. It is left out of the findings that are counted."
    ),
    "Eq.": "An equation, by its number in the source.",
}
SHOTS = {"shots": "A shot is one run of a quantum circuit, and gives one random outcome."}
GLOSSARY = {
    "learning": {
        **SHOTS,
        "Grover, marked": (
            "A Grover selection is a circuit that picks an action, and favours the marked ones."
        ),
        "phases, φ": (
            "The angles φ1 and φ2 of the circuit's two steps set how likely the marked action is. The "
            "dissertation sets both from one number φ, which says how good that action looks."
        ),
        "episode, episodes": "One attempt at a task. The fewer steps it takes, the better.",
        "S1, S2": "The maze's two starts. G is its goal, and each cell is a state.",
        "α, γ": "In learning: how fast estimates change, and how much a reward one step later counts.",
        "Pursuit, races": "A predator learns to catch a moving prey. In a race, two chase the same one.",
        "softmax": "A classical learner that draws actions at random, and favours those that look better.",
    },
    "control": {
        "critic": (
            "An estimate of the cost still to come in steering a noisy system. The control follows from it."
        ),
        "Riccati": "The equation that gives the exact answer for a linear system.",
        "T, Qf": (
            "T holds the weights of the cost to come, and Qf those of the final cost. A is the system's own "
            "motion, and I the identity matrix."
        ),
        "x": "The state of the system, which the control should bring to zero.",
        "Van der Pol": "An oscillator that, left alone, settles into a steady swing: its limit cycle.",
    },
    "games": {
        **SHOTS,
        "Prisoner's dilemma": (
            "Two players each choose C or D. D pays each more whatever the other does, yet (C, C) pays both "
            "more than (D, D). Q is a further move that only the quantum game has."
        ),
        "γ": (
            "In games: the entanglement, from none at 0 to the most at π/2. In the decision model, a belief."
        ),
        "equilibrium": "A pair of moves, or profile, that neither player gains by leaving alone.",
        "SU(2)": "All the moves that can be made on one qubit. The dissertation allows only some.",
        "Pr": "The probability of what follows in brackets.",
    },
    "assignment": {
        **SHOTS,
        "Case, Approach": (
            "Agents, pushed about by noise, must each reach a different target at a low cost of steering. "
            "Cases I to IV are the dissertation's layouts. Its Approaches 1 and 2 settle who goes where by "
            "measuring entangled pairs of qubits, called pair states."
        ),
        "fictitious play": ("The classical baseline: each agent replies to the others' past choices."),
        "K": (
            "Approach 1's gain: how fast it changes its probabilities. T − t is the time left, and c an "
            "offset."
        ),
        "μ1, μ2, μ3": "The three targets. Pr is a probability.",
    },
    "sync": {
        "Algorithm": (
            "Agents learn to follow a leader from their neighbours' errors. Algorithm 1 fits by least "
            "squares, and Algorithm 2 in small steps."
        ),
        "critic's weights": "The numbers in an agent's estimate of its cost to come.",
        "tracking errors": "How far each agent is from those that it listens to.",
        "pinned": "A pinned agent hears the leader itself.",
    },
}


def finding(
    counts: Mapping[str, int], exhibits: Mapping[str, Exhibit], *, is_quick: bool, is_noisy: bool
) -> str:
    """How many tables and figures got each verdict, and how many findings agree."""
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
    sentences = [
        f"This run covers {counted(len(exhibits), 'table or figure', 'tables and figures')}: {verdicts}."
    ]
    if judged := [each for exhibit in exhibits.values() for each in exhibit.judged]:
        agreeing = sum(each.reproduced is True for each in judged)
        sentences.append(f"Ours agrees in {agreeing} of {counted(len(judged), 'finding')} tested.")
    if is_quick:
        sentences.append("It was a quick run, with fewer repeats, so its tests are looser.")
    if is_noisy:
        sentences.append("The circuits ran with noise, for which the tests make no allowance.")
    return " ".join(sentences)


def terms(exhibits: Mapping[str, Exhibit]) -> dict[str, str]:
    """The verdicts, and those of each part's terms that its tables and figures use."""
    texts = {
        part: " ".join(_text(entry.subject, exhibits[entry.id]) for entry in entries if entry.id in exhibits)
        for part, entries in PARTS.items()
    }
    found = _used(VERDICTS, " ".join(texts.values()))
    for part, text in texts.items():
        found |= _used(GLOSSARY[part], text)
    return found


def _text(subject: str, exhibit: Exhibit) -> str:
    findings = (f"{each.quantity} {each.published} {each.verdict} {each.reason}" for each in exhibit.findings)
    return " ".join([subject, exhibit.verdict, exhibit.method, *findings])


def _used(glossary: Mapping[str, str], text: str) -> dict[str, str]:
    """The entries of which a name is a word of the text. A symbol must match in case too."""

    def occurs(name: str) -> bool:
        flags = re.IGNORECASE if len(name) > 2 else 0
        return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, flags) is not None

    return {term: meaning for term, meaning in glossary.items() if any(map(occurs, term.split(", ")))}
