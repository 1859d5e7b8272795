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
