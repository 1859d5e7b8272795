"""The result of `choose`: counts of assignments beside their probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.checks import Floats
from classical.statistics import hellinger_fidelity
from qcircuits.assignment.choice import (
    target_choice_angles,
    target_choice_circuit,
)
from qcircuits.assignment.pairs import pair_circuit
from qcircuits.running import Cost

from ..runs import Result, Section, Table, provenance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ENUMERATED = 8
LISTED, PLOTTED = 12, 24


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChooseResult(Result):
    """`exact` and `counts` are keyed like "2,0,1", with agent 0's target first.

    They list every assignment of up to eight agents, and beyond that those that were measured.
    """

    probabilities: Floats
    exact: Mapping[str, float]
    counts: Mapping[str, int]
    invalid: int
    cost: Cost

    @property
    def form(self) -> str:
        return str(self.settings["circuit"])

    @property
    def entangled(self) -> bool:
        """Whether the circuit is one entangled state, and not chained pairs."""
        return self.form != "chained"

    @property
    def circuit(self) -> QuantumCircuit:
        template = target_choice_circuit(len(self.probabilities), self.form)
        return template.assign_parameters(target_choice_angles(self.probabilities, self.form))

    @property
    def two_qubit_gates(self) -> int:
        return self.cost.two_qubit_gates

    @property
    def fidelity(self) -> float:
        """The Hellinger fidelity of the counts. Invalid shots count against it."""
        return hellinger_fidelity([*self.exact.values()], [*self.counts.values()], invalid=self.invalid)

    @property
    def random_fidelity(self) -> float | None:
        """The fidelity that uniformly random assignments would reach, which is often high."""
        if len(self.probabilities) > MOST_ENUMERATED:
            return None
        return hellinger_fidelity([*self.exact.values()], np.ones(len(self.exact)))

    @property
    def title(self) -> str:
        return f"Target choice of {len(self.probabilities)} agents: the circuit {self.form}"

    @property
    def origin(self) -> str:
        state = (
            "one entangled state"
            if self.entangled
            else "chained pairs, decoded classically: not one entangled state"
        )
        return f"The counts came from {provenance(self.settings['backend'])}. The circuit is {state}."

    def data(self) -> dict[str, Any]:
        return {
            "exact": self.exact,
            "counts": self.counts,
            "invalid": self.invalid,
            "circuit": self.form,
            "entangled": self.entangled,
            "fidelity": self.fidelity,
            "random_fidelity": self.random_fidelity,
            **self.cost._asdict(),
        }

    def _likeliest(self, count: int) -> list[str]:
        kept = set(sorted(self.exact, key=lambda key: (-self.exact[key], -self.counts[key]))[:count])
        return [key for key in self.exact if key in kept]

    def tables(self) -> list[Table]:
        shots, listed = self.settings["shots"], self._likeliest(LISTED)
        rows = [(key, self.exact[key], self.counts[key] / shots, self.counts[key]) for key in listed]
        caption = f"The {LISTED} likeliest of {len(self.exact):,} listed" if len(self.exact) > LISTED else ""
        facts: list[tuple[str, object]] = [
            ("Qubits, depth, two-qubit gates", ", ".join(map(str, self.cost))),
            ("Invalid shots, never used", f"{self.invalid:,} of {shots:,}"),
        ]
        if math.factorial(len(self.probabilities)) <= shots and self.random_fidelity is not None:
            facts.append(
                ("Hellinger fidelity", f"{self.fidelity:.4f} (random choice: {self.random_fidelity:.4f})")
            )
        header = ("Targets", "Exact", "Sampled", "Count")
        return [Table(rows, header, caption), Table([*facts, ("Seed", str(self.settings["seed"]))])]

    def shares(self) -> Floats:
        """How often each agent took each target, among the valid shots."""
        agents = len(self.probabilities)
        shares = np.zeros((agents, agents))
        for key, count in self.counts.items():
            shares[range(agents), [*map(int, key.split(","))]] += count
        return shares / max(sum(self.counts.values()), 1)

    def plot(self) -> "Figure":
        keys = self._likeliest(PLOTTED)
        with plotting.figure(1, 2, size=(10, 3.8), width_ratios=(2, 1)) as (canvas, (bars, grid)):
            places = range(len(keys))
            bars.bar(places, [self.counts[key] / self.settings["shots"] for key in keys], label="sampled")
            bars.plot(places, [self.exact[key] for key in keys], "o", color=plotting.ORANGE, label="exact")
            labelled = len(self.probabilities) <= MOST_ENUMERATED
            bars.set_xticks(
                places if labelled else [], keys if labelled else [], rotation=90 * (len(keys) > 6)
            )
            bars.set(xlabel="the likeliest assignments", ylabel="probability")
            bars.legend()
            canvas.colorbar(
                grid.imshow(self.shares(), cmap="Blues", vmin=0), label="share of shots", shrink=0.7
            )
            grid.set(xlabel="target", ylabel="agent")
            grid.locator_params(integer=True)
        return canvas

    def sections(self) -> list[Section]:
        circuit = self.circuit if self.entangled else pair_circuit()
        title = "Circuit" if self.entangled else "Each pair"
        return [Section("Distribution", [self.plot()]), Section(title, [circuit])]

    def arrays(self) -> dict[str, Any]:
        return {"probabilities": self.probabilities}

    def logical_circuit(self) -> QuantumCircuit:
        return self.circuit
