"""The result of `amplify`: counts beside the closed form, and the size of the circuit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.checks import Floats, Ints
from classical.grover import Choice, Schedule
from classical.statistics import hellinger_fidelity
from qcircuits.export import qasm_text
from qcircuits.oracle import Oracle
from qcircuits.running import Cost

from ..runs import Captioned, Result, Section, Table, provenance
from ..runs.noise import MITIGATED_STYLE, MITIGATED_TERM
from . import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LISTED_ACTIONS = 16


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AmplifyResult(Result):
    """`exact`, `counts` and `mitigated` go by action. `invalid` shots were no valid action."""

    oracle: Oracle | None
    choice: Choice
    schedule: Schedule
    exact: Floats
    counts: Ints
    mitigated: Floats | None
    invalid: int
    circuit: QuantumCircuit
    cost: Cost

    @property
    def two_qubit_gates(self) -> int:
        """How many the circuit has: after routing, on a device."""
        return self.cost.two_qubit_gates

    @property
    def fidelity(self) -> float:
        """The Hellinger fidelity of the counts. Invalid shots count against it."""
        return hellinger_fidelity(self.exact, self.counts, invalid=self.invalid)

    @property
    def title(self) -> str:
        """How many actions were marked."""
        return f"Grover selection: {len(self.choice.marked)} of {len(self.choice.valid)} actions marked"

    @property
    def origin(self) -> str:
        """Where the counts came from."""
        origin = f"The counts came from {provenance(self.settings['backend'])}."
        if self.oracle is not None:
            origin += (
                " Only the oracle tells the circuit which actions are marked. The exact figures come from "
                "simulating the oracle on every action."
            )
            if self.settings["probability"] is not None:
                origin += " So does the marked share, from which the phases and iterations were set."
        return origin

    def data(self) -> dict[str, Any]:
        """The distribution, the counts, the schedule and the size of the circuit."""
        return {
            "exact": self.exact,
            "counts": self.counts,
            **({} if self.oracle is None else {"marked": self.choice.marked}),
            **({} if self.mitigated is None else {"mitigated": self.mitigated}),
            "invalid": self.invalid,
            "fidelity": self.fidelity,
            **self.schedule._asdict(),
            **self.cost._asdict(),
        }

    def introduction(self) -> list[str]:
        """What amplification does, and whether the marked actions came up as often as they should."""
        shots, is_noisy = self.settings["shots"], self.noise is not None or self.hardware is not None
        return [
            wording.question(self.choice),
            wording.finding(self.choice, self.schedule, self.exact, self.counts, shots, is_noisy=is_noisy),
        ]

    def terms(self) -> dict[str, str]:
        """The columns, and the circuit's figures."""
        return {
            **(wording.MASKED if len(self.choice.valid) < self.choice.actions else {}),
            **({} if self.choice.weights is None else wording.PRIOR),
            **wording.TERMS,
            **({} if self.mitigated is None else MITIGATED_TERM),
        }

    def tables(self) -> list[Table]:
        """Exact and sampled probabilities by action, or by group if many, and the circuit's size."""
        shots = self.settings["shots"]
        groups = [[action] for action in range(self.choice.actions)]
        if len(groups) > LISTED_ACTIONS:
            groups = [list(group) for group in (self.choice.marked, self.choice.unmarked) if group]
        rows = []
        for group in groups:
            name = f"{len(group):,} actions" if len(group) > 1 else str(group[0])
            count = self.counts[group].sum()
            rows.append((name, self._role(group[0]), self.exact[group].sum().round(12), count / shots, count))
        iterations, phi1, phi2 = self.schedule
        facts = [
            ("Iterations, φ1, φ2", f"{iterations}, {phi1:.6f}, {phi2:.6f}"),
            ("Qubits, depth, two-qubit gates", ", ".join(map(str, self.cost))),
            ("Invalid shots", f"{self.invalid:,} of {shots:,}"),
            ("Hellinger fidelity", self.fidelity),
            ("Seed", str(self.settings["seed"])),
        ]
        table = Table(rows, ("Action", "", "Exact", "Sampled", "Count"))
        if self.mitigated is not None:
            table = table.with_column("Mitigated", [self.mitigated[group].sum() for group in groups])
        if self.choice.weights is not None:
            table = table.with_column("Prior", [self.choice.prior[group].sum() for group in groups])
        return [table, Table(facts)]

    def _role(self, action: int) -> str:
        if action not in self.choice.valid:
            return "masked"
        return "marked" if action in self.choice.marked else ""

    def plot(self) -> "Figure":
        """Sampled frequencies as bars, and exact probabilities as dots."""
        actions = np.arange(self.choice.actions)
        bar_width = max(1, min(40, 300 / len(actions)))
        dot_size = 7 if len(actions) <= 32 else 2
        with plotting.figure() as (canvas, axes):
            axes.vlines(actions, 0, self.counts / self.settings["shots"], lw=bar_width, label="sampled")
            axes.plot(actions, self.exact, "o", color=plotting.ORANGE, ms=dot_size, label="exact")
            if self.mitigated is not None:
                axes.plot(actions, self.mitigated, ms=dot_size, **MITIGATED_STYLE)
            axes.set(xlabel="action", ylabel="probability", xlim=(-0.6, len(actions) - 0.4), ylim=(0, None))
            axes.locator_params(axis="x", integer=True)
            axes.legend().legend_handles[0].set_linewidth(6)
        return canvas

    def sections(self) -> list[Section]:
        """The plot and the circuit."""
        form = self.settings["circuit"] if self.oracle is None else "oracle"
        bars = Captioned(self.plot(), wording.distribution_caption(is_mitigated=self.mitigated is not None))
        circuit = Captioned(self.circuit, wording.circuit_caption(form, self.schedule.iterations))
        return [Section("Distribution", [bars]), Section("Circuit", [circuit])]

    def arrays(self) -> dict[str, Any]:
        """The exact probabilities and the counts, any mitigated ones, and any oracle as OpenQASM 3."""
        oracle = None if self.oracle is None else qasm_text(self.oracle.circuit)
        arrays = {"exact": self.exact, "counts": self.counts, "mitigated": self.mitigated, "oracle": oracle}
        return {name: array for name, array in arrays.items() if array is not None}

    def logical_circuit(self) -> QuantumCircuit:
        """The circuit that ran, with its phases bound."""
        return self.circuit
