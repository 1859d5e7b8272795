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
from classical.wording import counted
from qcircuits.assignment.choice import target_choice_angles, target_choice_circuit
from qcircuits.assignment.pairs import pair_circuit
from qcircuits.running import Cost

from ..assignment.wording import INVALID, PAIR_CIRCUIT, RANK_CIRCUIT
from ..runs import Captioned, Result, Section, Table, provenance
from ..runs.noise import MITIGATED_STYLE, MITIGATED_TERM

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ENUMERATED_AGENTS = 8
MAX_ROWS = 12
FORMS = {
    "swap": "A circuit in which each agent reads its target from qubits of its own, all in one entangled "
    "state.",
    "rank": "A circuit of one entangled state, which says which of the targets still free each agent takes.",
    "chained": "A circuit of separate entangled pairs. Each says whether one agent accepts one target, and a "
    "classical program puts the answers together.",
}
SWAP_CIRCUIT = (
    "Read from left to right. The rotations decide which free target each agent accepts, the swaps hand it "
    "to that agent's qubits, and the measurements read every agent's target."
)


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

    @property
    def _shows_fidelity(self) -> bool:
        """With fewer shots than assignments, it would say little about the circuit."""
        agents = len(self.probabilities)
        return agents <= MAX_ENUMERATED_AGENTS and math.factorial(agents) <= int(self.settings["shots"])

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
        if self._shows_fidelity:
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
        keys = self._likeliest(MAX_ROWS)
        with plotting.figure(1, 2, size=(10, 3.8), width_ratios=(2, 1)) as (canvas, (bars, grid)):
            places = range(len(keys))
            bars.bar(places, [self.counts[key] / self.settings["shots"] for key in keys], label="sampled")
            bars.plot(places, [self.exact[key] for key in keys], "o", color=plotting.ORANGE, label="exact")
            if self.mitigated is not None:
                bars.plot(places, [self.mitigated[key] for key in keys], **MITIGATED_STYLE)
            labels = keys if len(self.probabilities) <= MAX_ENUMERATED_AGENTS else []
            bars.set_xticks(range(len(labels)), labels, rotation=90 if len(keys) > 6 else 0)
            bars.set(xlabel="the likeliest assignments", ylabel="probability")
            canvas.legend(loc="outside upper left", ncols=3)
            image = grid.imshow(self.shares(), cmap="Blues", vmin=0)
            canvas.colorbar(image, label="share of shots", shrink=0.7)
            grid.set(xlabel="target", ylabel="agent")
            grid.locator_params(integer=True)
        return canvas

    def introduction(self) -> list[str]:
        """The task, how many shots were assignments, and how well they follow the probabilities."""
        shots = self.settings["shots"]
        finding = (
            f"{shots - self.invalid:,} of {counted(shots, 'shot')} gave an assignment without a conflict."
        )
        if self.invalid < shots:
            key = max(self.counts, key=self.counts.__getitem__)
            name = f" ({key})" if len(self.probabilities) <= MAX_ENUMERATED_AGENTS else ""
            finding += (
                f" The commonest{name} came up in {self.counts[key] / shots:.3g} of the shots, and its exact "
                f"probability is {self.exact[key]:.3g}."
            )
        if self._shows_fidelity:
            finding += (
                f" The counts match the exact probabilities with a fidelity of {self.fidelity:.4f}, where 1 "
                f"is perfect and assignments picked at random would reach {self.random_fidelity:.4f}."
            )
        return [
            "Can one measurement of a quantum circuit give each agent a target of its own? The agents go in "
            "order, and each accepts a target that is still free with a chance that you gave. The circuit "
            "holds those chances, and each shot, or run of it, should give one whole assignment.",
            finding,
        ]

    def terms(self) -> dict[str, str]:
        """The circuit's form, and the tables' columns and rows."""
        terms = {
            self.form: FORMS[self.form],
            "Targets": "An assignment. 2,0,1 gives agent 0 target 2, agent 1 target 0, and agent 2 target 1.",
            "Exact, sampled": "Its probability by the formula, and its share of the shots.",
            **({} if self.mitigated is None else MITIGATED_TERM),
            "Depth, two-qubit gates": "How many layers of gates the circuit has, and how many of its gates "
            "join two qubits. On a device, more of either means more errors.",
            **INVALID,
        }
        if self._shows_fidelity:
            terms["Hellinger fidelity"] = "The overlap of two distributions, from 0 (none) to 1 (the same)."
        return terms

    def sections(self) -> list[Section]:
        """The plot, and the circuit or one of its pairs."""
        plot = Captioned(
            self.plot(),
            "The bars are the sampled shares of assignments, and the dots their exact probabilities: look "
            "for gaps between them. In the grid, a darker square means that the agent took that target more "
            "often.",
        )
        if self.entangled:
            caption = SWAP_CIRCUIT if self.form == "swap" else RANK_CIRCUIT
            circuit = Section("Circuit", [Captioned(self.circuit, caption)])
        else:
            circuit = Section("Each pair", [Captioned(pair_circuit(), PAIR_CIRCUIT)])
        return [Section("Distribution", [plot]), circuit]

    def arrays(self) -> dict[str, Any]:
        """The acceptance probabilities."""
        return {"probabilities": self.probabilities}

    def logical_circuit(self) -> QuantumCircuit:
        """The bound circuit."""
        return self.circuit
