"""What a report says of a run on hardware: how well the device did, the terms and the caption."""

from qcircuits.hardware.quality import Quality

TERMS = {
    "Job, shots": "A job is one batch of circuits sent to IBM. A shot is one run of a circuit.",
    "QPU seconds": "Time on the quantum processor, which is what IBM charges for.",
}
SCORES = {
    "Busiest circuit": "The one that took the most shots.",
    "Ideal, Device model, Uniform noise": (
        "What the hardware is compared with: the circuit without noise, a simulation of the device's noise, "
        "and wholly random bits."
    ),
    "Fidelity": (
        "How alike a column's outcomes and the ideal ones are, from 0 (no overlap) to 1 (the same). It is "
        "the Hellinger fidelity."
    ),
    "Impossible shots": (
        "Those that the ideal circuit never gives. They include the invalid ones, which stand for no action "
        "or assignment and are never used."
    ),
}
EXPLANATION = (
    "Few shots lower the fidelity, for the model as for the hardware. The device model simulates the used "
    "qubits from the calibration at the start of the run, without idle time, crosstalk between qubits, or "
    "any suppression of errors. A dash means that a source could not be simulated, as a rule for its size.",
    "Each circuit has a table. Its depth is its layers of gates, copies ran side by side on different "
    "qubits, and a binding is one setting of its angles.",
)
CAPTION = (
    "For each outcome, compare the hardware's blue bar with the ideal grey one. Where the device model's "
    "orange bar is as far off, the device's known errors explain the difference."
)
JOBS = (
    "Dynamical decoupling shields idle qubits with extra pulses, and twirling turns systematic errors into "
    "random ones. The plan is that of the IBM account."
)


def finding(busiest: Quality) -> str:
    """The hardware's fidelity on the busiest circuit, beside that of random bits and of the device model."""
    question = "How well did the device run its circuits?"
    fidelity = {source: round(score.fidelity, 4) for source, score in busiest.scores.items()}
    if "hardware" not in fidelity:
        return f"{question} The busiest could not be simulated, so there is nothing to compare it with."
    hardware, uniform = fidelity["hardware"], fidelity["uniform_noise"]
    verdict = (
        f"above the {uniform:.4f} of random bits"
        if hardware > uniform
        else f"and random bits reach {uniform:.4f}, so this circuit does not show that the device works"
    )
    model = f" The device model gives {fidelity['device_model']:.4f}." if "device_model" in fidelity else ""
    return f"{question} On the busiest, its fidelity to the ideal was {hardware:.4f}, {verdict}.{model}"
