"""`amplify`: one Grover selection, measured beside its closed form."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.checks import Floats, Ints, resolve_seed, whole_number
from classical.errors import InputError
from classical.grover import Choice, Schedule, exact_schedule
from classical.quantities import quantity
from classical.statistics import hellinger_fidelity
from qcircuits.grover import NO_ACTION, bound_grover, decode_actions, grover_circuit, phase_values
from qcircuits.running import MAX_SHOTS, Backend, Cost, backend_name, circuit_cost, open_runner

from .backends import takes_backend
from .runs import Result, Section, Table, provenance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LISTED_ACTIONS = 16


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AmplifyResult(Result):
    """`exact` and `counts` have one entry for each action. `invalid` shots were no valid action."""

    choice: Choice
    schedule: Schedule
    exact: Floats
    counts: Ints
    invalid: int
    circuit: QuantumCircuit
    cost: Cost

    @property
    def two_qubit_gates(self) -> int:
        return self.cost.two_qubit_gates

    @property
    def fidelity(self) -> float:
        """The Hellinger fidelity of the counts. Invalid shots count against it."""
        return hellinger_fidelity(self.exact, self.counts, invalid=self.invalid)

    @property
    def title(self) -> str:
        return f"Grover selection: {len(self.choice.marked)} of {len(self.choice.valid)} actions marked"

    @property
    def origin(self) -> str:
        return f"The counts came from {provenance(self.settings['backend'])}."

    def data(self) -> dict[str, Any]:
        return {
            "exact": self.exact,
            "counts": self.counts,
            "invalid": self.invalid,
            "fidelity": self.fidelity,
            **self.schedule._asdict(),
            **self.cost._asdict(),
        }

    def tables(self) -> list[Table]:
        shots = self.settings["shots"]
        groups = [(str(action), [action]) for action in range(self.choice.actions)]
        if len(groups) > LISTED_ACTIONS:
            groups = [
                (f"{len(part):,} actions" if len(part) > 1 else str(part[0]), list(part))
                for part in (self.choice.marked, self.choice.unmarked)
                if part
            ]
        rows = [
            (
                name,
                self._role(part[0]),
                self.exact[part].sum().round(12),
                self.counts[part].sum() / shots,
                self.counts[part].sum(),
            )
            for name, part in groups
        ]
        iterations, phi1, phi2 = self.schedule
        facts = [
            ("Iterations, φ1, φ2", f"{iterations}, {phi1:.6f}, {phi2:.6f}"),
            ("Qubits, depth, two-qubit gates", ", ".join(map(str, self.cost))),
            ("Invalid shots", f"{self.invalid:,} of {shots:,}"),
            ("Hellinger fidelity", self.fidelity),
            ("Seed", str(self.settings["seed"])),
        ]
        return [Table(rows, ("Action", "", "Exact", "Sampled", "Count")), Table(facts)]

    def _role(self, action: int) -> str:
        return "marked" if action in self.choice.marked else "" if action in self.choice.valid else "masked"

    def plot(self) -> "Figure":
        actions = np.arange(self.choice.actions)
        with plotting.figure() as (canvas, axes):
            axes.vlines(
                actions,
                0,
                self.counts / self.settings["shots"],
                lw=max(1, min(40, 300 / len(actions))),
                label="sampled",
            )
            axes.plot(
                actions,
                self.exact,
                "o",
                color=plotting.ORANGE,
                ms=7 if len(actions) <= 32 else 2,
                label="exact",
            )
            axes.set(xlabel="action", ylabel="probability", xlim=(-0.6, len(actions) - 0.4), ylim=(0, None))
            axes.locator_params(axis="x", integer=True)
            axes.legend().legend_handles[0].set_linewidth(6)
        return canvas

    def sections(self) -> list[Section]:
        return [Section("Distribution", [self.plot()]), Section("Circuit", [self.circuit])]

    def arrays(self) -> dict[str, Any]:
        return {"exact": self.exact, "counts": self.counts}

    def logical_circuit(self) -> QuantumCircuit:
        return self.circuit


@takes_backend
def amplify(
    actions: int,
    marked: int | Iterable[int],
    *,
    valid: Iterable[int] | None = None,
    probability: float | None = None,
    phi1: float | str | None = None,
    phi2: float | str | None = None,
    iterations: int | None = None,
    circuit: str = "register",
    shots: int = 4096,
    backend: Backend = "aer",
    seed: int | None = None,
) -> AmplifyResult:
    """Amplify the marked actions to a total `probability`, or by the phases `phi1` and `phi2`.

    >>> amplify(5, marked=[3], probability=1.0, shots=100).counts.tolist()
    [0, 0, 0, 100, 0]
    """
    choice = Choice.of(actions, marked, valid)
    schedule = _schedule(choice, probability, phi1, phi2, iterations)
    shots, seed = whole_number("shots", shots, 1, MAX_SHOTS), resolve_seed(seed)
    template = grover_circuit(
        actions, choice.marked, valid=choice.valid, iterations=schedule.iterations, form=circuit
    )
    exact = choice.probabilities(schedule)
    runner = open_runner(backend, seed)
    if runner is None:
        counts = np.random.default_rng(seed).multinomial(shots, exact)
    else:
        codes = runner.sample(template, shots, phase_values(schedule))[0]
        chosen = decode_actions(codes, choice, circuit)
        counts = np.bincount(chosen[chosen != NO_ACTION], minlength=actions)
    return AmplifyResult(
        settings={
            "actions": actions,
            "marked": choice.marked,
            "valid": None if valid is None else choice.valid,
            "probability": probability,
            **schedule._asdict(),
            "circuit": circuit,
            "shots": shots,
            "backend": backend_name(runner),
            "seed": seed,
        },
        choice=choice,
        schedule=schedule,
        exact=exact,
        counts=counts,
        invalid=shots - int(counts.sum()),
        circuit=bound_grover(template, schedule),
        cost=circuit_cost(template, runner),
    )


def _schedule(
    choice: Choice,
    probability: float | None,
    phi1: float | str | None,
    phi2: float | str | None,
    iterations: int | None,
) -> Schedule:
    if probability is not None and phi1 is None and phi2 is None and iterations is None:
        return exact_schedule(choice.share, probability)
    if probability is None and phi1 is not None and phi2 is not None:
        return Schedule(
            1 if iterations is None else iterations, quantity("phi1", phi1), quantity("phi2", phi2)
        )
    raise InputError(
        "Give either --probability P, which sets the phases and iterations itself, "
        "or both --phi1 X and --phi2 Y, with --iterations L if not 1."
    )
