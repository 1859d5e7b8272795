"""What a noisy result says about the circuits that the noise acted on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from classical.wording import counted
from qcircuits.recording import Executed

from .content import Table

MITIGATED_STYLE: dict[str, Any] = {"ls": "", "marker": "x", "color": "black", "label": "mitigated"}
MITIGATED_TERM = {
    "Mitigated": "The sampled figure, corrected for the errors that the backend makes in reading qubits."
}
FLAG_FORM = "grover_flag"
FLAG_REMARK = "The flag form has few or no two-qubit gates. To study gate noise, use the register form."

KINDS = {
    "depolarizing": "The chance that a two-qubit gate leaves its qubits in a wholly random state. For a "
    "one-qubit gate it is a tenth of that.",
    "readout": "The chance that a measured bit is read wrongly.",
}
CIRCUITS = {
    FLAG_FORM: "The flag form of a Grover selection. One qubit says whether to take a marked action, and a "
    "classical draw picks which. In the register form, the qubits hold the action itself.",
    "grover_register": "The register form of a Grover selection, whose qubits hold the action's number.",
    "grover_oracle": "A Grover selection in which a further qubit tells the marked actions from the others.",
    "ewl": "The circuit of the quantum game, after Eisert, Wilkens and Lewenstein.",
    "decision": "The circuit that gives both players' decisions, from a qubit each.",
    "bell_game": "The circuit in which two players each measure one qubit of an entangled pair.",
    "team": "The circuit that prepares the agents' shared state, and measures each agent's part.",
    "pair": "One entangled pair of qubits, which says whether an agent takes a target.",
    "chained": "Several entangled pairs side by side. Each says whether an agent takes a target.",
    "rank_choice": "One entangled state, which says which of the targets still free each agent takes.",
    "swap_choice": "One entangled state, from which each agent reads its target.",
}


class NoisyForm(NamedTuple):
    """The circuits of one name that ran with noise: their range of two-qubit gates, and their shots."""

    circuit: str
    fewest_two_qubit_gates: int
    two_qubit_gates: int
    shots: int


def noisy_forms(executed: Sequence[Executed]) -> list[NoisyForm]:
    """The forms of circuit that ran with noise, the most used first."""
    forms = []
    for name in dict.fromkeys(each.name for each in executed if each.is_noisy):
        from qcircuits.running.transpiling import cost_of

        named = [each for each in executed if each.is_noisy and each.name == name]
        gates = [cost_of(each.circuit).two_qubit_gates for each in named]
        forms.append(NoisyForm(name, min(gates), max(gates), sum(each.shots for each in named)))
    return sorted(forms, key=lambda form: -form.shots)


def noise_data(executed: Sequence[Executed]) -> dict[str, Any] | None:
    """The key `noise` of `--json`: the most used circuit and its qubits, all forms, and calibration shots."""
    if not (forms := noisy_forms(executed)):
        return None
    from qcircuits.running.layout import layout_of

    return {
        "circuit": forms[0].circuit,
        "two_qubit_gates": forms[0].two_qubit_gates,
        "layout": layout_of(executed[0].circuit),
        "copies": executed[0].copies,
        "forms": [form._asdict() for form in forms],
        "calibration_shots": sum(each.calibration_shots for each in executed),
    }


def noise_tables(executed: Sequence[Executed], noise_model: dict[str, Any] | None) -> list[Table]:
    """The same for the terminal and the report. There is no table if there was no noise."""
    rows = []
    if noise_model is not None and "instructions" in noise_model:
        rows.append(("Noise model", f"your own, on {', '.join(noise_model['instructions']) or 'nothing'}"))
    elif noise_model is not None:
        rows.append(("Noise model", ", ".join(f"{kind} {level:g}" for kind, level in noise_model.items())))
    forms = noisy_forms(executed)
    for name, fewest, most, _ in forms:
        gates = (
            f"{fewest:,} to {most:,} two-qubit gates" if fewest < most else counted(most, "two-qubit gate")
        )
        rows.append(("Noise acted on", f"the circuit {name}, with {gates}"))
    if any(form.circuit == FLAG_FORM for form in forms):
        rows.append(("", FLAG_REMARK))
    if shots := sum(each.calibration_shots for each in executed):
        rows.append(("Readout calibrated by", f"{shots:,} further shots"))
    return [Table(rows)] if rows else []


def noise_terms(executed: Sequence[Executed], noise_model: dict[str, Any] | None) -> dict[str, str]:
    """The words of that table, each with a plain explanation."""
    terms = {}
    if noise_model is not None:
        terms["Noise model"] = "The errors that the simulator was told to add." + (
            " The table names the gates and other instructions that have them."
            if "instructions" in noise_model
            else ""
        )
        terms |= {kind: meaning for kind, meaning in KINDS.items() if kind in noise_model}
    if names := [form.circuit for form in noisy_forms(executed)]:
        terms["Noise acted on"] = (
            "The circuit as it really ran. Gates that join two qubits err far more often than others on a "
            "device, so their number shows how much noise can harm it."
        )
        terms |= {f"The circuit {name}": CIRCUITS[name] for name in names if name in CIRCUITS}
    if any(each.calibration_shots for each in executed):
        terms["Readout calibrated by"] = (
            "Extra runs that read qubits known to be 0 or 1, to find how often each is read wrongly."
        )
    return terms
