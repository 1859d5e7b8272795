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
from qcircuits.assignment.choice import target_choice_angles, target_choice_circuit
from qcircuits.assignment.pairs import pair_circuit
from qcircuits.running import Cost

from ..runs import Result, Section, Table, provenance
from ..runs.noise import MITIGATED_STYLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ENUMERATED_AGENTS = 8
MAX_ROWS, MAX_BARS = 12, 24


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChooseResult(Result):
    """`exact`, `counts` and `mitigated` are keyed like "2,0,1", with agent 0's target first.

    They list every assignment of up to eight agents, and beyond that those that were measured.
    """

    probabilities: Floats
    exact: Mapping[str, float]
    counts: Mapping[str, int]
    mitigated: Mapping[str, float] | None
    invalid: int
    cost: Cost

    @property
    def form(self) -> str:
        """`swap`, `rank` or `chained`."""
        return str(self.settings["circuit"])

    @property
    def entangled(self) -> bool:
        """Whether the circuit is one entangled state, and not chained pairs."""
        return self.form != "chained"

    @property
    def circuit(self) -> QuantumCircuit:
        """The circuit, bound to the angles of these probabilities."""
        template = target_choice_circuit(len(self.probabilities), self.form)
        return template.assign_parameters(target_choice_angles(self.probabilities, self.form))

    @property
    def two_qubit_gates(self) -> int:
        """How many the circuit has after transpilation."""
        return self.cost.two_qubit_gates

    @property
    def fidelity(self) -> float:
        """The Hellinger fidelity of the counts. Invalid shots count against it."""
        return hellinger_fidelity([*self.exact.values()], [*self.counts.values()], invalid=self.invalid)

    @property
    def random_fidelity(self) -> float | None:
        """The fidelity that uniformly random assignments would reach, which is often high."""
        if len(self.probabilities) > MAX_ENUMERATED_AGENTS:
            return None
        return hellinger_fidelity([*self.exact.values()], np.ones(len(self.exact)))

    @property
    def title(self) -> str:
        """The number of agents, and the form."""
        return f"Target choice of {len(self.probabilities)} agents: the circuit {self.form}"

    @property
    def origin(self) -> str:
        """The backend, and whether the circuit is one entangled state."""
        state = "one entangled state"
        if not self.entangled:
            state = f"chained pairs, decoded classically: not {state}"
        return f"The counts came from {provenance(self.settings['backend'])}. The circuit is {state}."

    def data(self) -> dict[str, Any]:
        """The distribution, the counts, their fidelity and the circuit's size."""
        return {
            "exact": self.exact,
            "counts": self.counts,
            **({} if self.mitigated is None else {"mitigated": self.mitigated}),
            "invalid": self.invalid,
            "circuit": self.form,
            "entangled": self.entangled,
            "fidelity": self.fidelity,
            "random_fidelity": self.random_fidelity,
            "qubits": self.cost.qubits,
            "depth": self.cost.depth,
            "two_qubit_gates": self.cost.two_qubit_gates,
        }

    def _likeliest(self, count: int) -> list[str]:
        kept = set(sorted(self.exact, key=lambda key: (-self.exact[key], -self.counts[key]))[:count])
        return [key for key in self.exact if key in kept]

    def tables(self) -> list[Table]:
        """The likeliest assignments, then the circuit's size and fidelity."""
        shots, listed = self.settings["shots"], self._likeliest(MAX_ROWS)
        rows = [(key, self.exact[key], self.counts[key] / shots, self.counts[key]) for key in listed]
        caption = (
            f"The {MAX_ROWS} likeliest of {len(self.exact):,} listed" if len(self.exact) > MAX_ROWS else ""
        )
        facts: list[tuple[str, object]] = [
            ("Qubits, depth, two-qubit gates", ", ".join(map(str, self.cost))),
            ("Invalid shots, never used", f"{self.invalid:,} of {shots:,}"),
        ]
        if math.factorial(len(self.probabilities)) <= shots and self.random_fidelity is not None:
            fidelities = f"{self.fidelity:.4f} (random choice: {self.random_fidelity:.4f})"
            facts.append(("Hellinger fidelity", fidelities))
        header = ("Targets", "Exact", "Sampled", "Count")
        table = Table(rows, header, caption)
        if self.mitigated is not None:
            table = table.with_column("Mitigated", [self.mitigated[key] for key in listed])
        return [table, Table([*facts, ("Seed", str(self.settings["seed"]))])]

    def shares(self) -> Floats:
        """How often each agent took each target, among the valid shots. Shape (agents, targets)."""
        agents = len(self.probabilities)
        shares = np.zeros((agents, agents))
        for key, count in self.counts.items():
            shares[range(agents), [*map(int, key.split(","))]] += count
        return shares / max(sum(self.counts.values()), 1)

    def plot(self) -> "Figure":
        """The likeliest assignments, and each agent's shares of the targets."""
        keys = self._likeliest(MAX_BARS)
        with plotting.figure(1, 2, size=(10, 3.8), width_ratios=(2, 1)) as (canvas, (bars, grid)):
            places = range(len(keys))
            bars.bar(places, [self.counts[key] / self.settings["shots"] for key in keys], label="sampled")
            bars.plot(places, [self.exact[key] for key in keys], "o", color=plotting.ORANGE, label="exact")
            if self.mitigated is not None:
                bars.plot(places, [self.mitigated[key] for key in keys], **MITIGATED_STYLE)
            labels = keys if len(self.probabilities) <= MAX_ENUMERATED_AGENTS else []
            bars.set_xticks(range(len(labels)), labels, rotation=90 if len(keys) > 6 else 0)
            bars.set(xlabel="the likeliest assignments", ylabel="probability")
            bars.legend()
            image = grid.imshow(self.shares(), cmap="Blues", vmin=0)
            canvas.colorbar(image, label="share of shots", shrink=0.7)
            grid.set(xlabel="target", ylabel="agent")
            grid.locator_params(integer=True)
        return canvas

    def sections(self) -> list[Section]:
        """The plot, and the circuit or one of its pairs."""
        circuit = self.circuit if self.entangled else pair_circuit()
        title = "Circuit" if self.entangled else "Each pair"
        return [Section("Distribution", [self.plot()]), Section(title, [circuit])]

    def arrays(self) -> dict[str, Any]:
        """The acceptance probabilities."""
        return {"probabilities": self.probabilities}

    def logical_circuit(self) -> QuantumCircuit:
        """The bound circuit."""
        return self.circuit
