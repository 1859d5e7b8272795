"""What the report of `bench` says: its question, its finding, its terms and its caption."""

from collections.abc import Mapping, Sequence

from classical.wording import counted

from .measurement import Measurement

QUESTION = (
    "How fast and how good is qagents on this machine? Each suite measures one part of it, where it can "
    "beside an alternative or a known answer. Some of the figures have a target."
)
TERMS = {
    "Target": "The bound that the project set itself: ≥ is at least, and ≤ at most.",
    "Met": "Whether the figure is within that bound. A dash means that it has none, or was not measured.",
    "×": "A ratio of two measurements, such as an alternative's time over ours.",
}
CAPTION = (
    "Each bar counts one suite's targets. Look for red, the missed ones, which that suite's table names. "
    "Figures without a target are not counted."
)
SUITES = {
    "applications": (
        "The critic, our controller for noisy systems, on applications. IPOPT is a standard optimiser."
    ),
    "assignment": (
        "Sending agents to different targets: our method auto, the dissertation's, and SciPy's solver."
    ),
    "change": "How the learning rule auto copes when the best choice changes, beside standard rules.",
    "commands": "How long each command takes, from start to finish.",
    "control": (
        "The critic, our controller for noisy systems, on small problems. A gap is the cost above the "
        "optimum. "
        "MPPI steers by sampling paths, and LQR by a linear model."
    ),
    "course": "How fast exercises are checked and graded, and how often a copied answer passes.",
    "dimensions": "The critic, our controller for noisy systems, on systems with many states.",
    "files": "How fast a long table is read, beside NumPy.",
    "games": "Quantum games, beside plain Qiskit loops and the package ewl.",
    "hardware": (
        "The jobs and the estimated time on IBM's quantum processor (QPU) of two runs. Nothing is sent."
    ),
    "learning": (
        "The speed of learning on the simulator Aer, and its circuit's quality on a model of a device."
    ),
    "noise": "How much of the error in reading qubits is removed by mitigation, a correction of the counts.",
    "regret": "The reward that the rule auto loses while it learns, called regret, beside standard rules.",
    "reproduction": "How long it takes to recompute the papers' tables and figures.",
    "robots": (
        "The critic, our controller for noisy systems, on robots. IPOPT is a standard optimiser, and model "
        "predictive control (MPC) plans afresh at each step."
    ),
    "sweeps": "What running many settings at once costs, and what a second worker gains.",
    "sync": (
        "Agents that learn to follow a leader, beside Riccati solvers, which need the whole network's model."
    ),
    "teams": "Teams that share entanglement: known values, learning, and the time beside the package toqito.",
}


def finding(measurements: Mapping[str, Sequence[Measurement]], *, is_quick: bool) -> str:
    """How many targets were met, and in which suites the others are."""
    rows = [row for suite in measurements.values() for row in suite]
    verdicts = [row.met for row in rows if row.met is not None]
    sentences = [
        f"This run met {sum(verdicts)} of {counted(len(verdicts), 'target')}."
        if verdicts
        else "No measured figure of this run has a target."
    ]
    if missed := [name for name, suite in measurements.items() if any(row.met is False for row in suite)]:
        sentences.append(f"It fell short in {', '.join(missed)}.")
    if absent := sum(row.value is None for row in rows):
        sentences.append(f"{counted(absent, 'figure')} could not be measured: the column Detail says why.")
    if is_quick:
        sentences.append(
            "The targets are meant for the full sizes, so this quick run only checks that the suites work."
        )
    return " ".join(sentences)
