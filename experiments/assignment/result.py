"""What `assign` returns."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classical.assignment.optimum import Optimum
from classical.assignment.simulation import PER_RUN, Runs
from classical.assignment.swarm import Swarm
from classical.checks import Floats, Ints, one_of
from classical.statistics import estimate

from ..runs import Result, Section, Table, provenance
from . import plots

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit

MEASURED = {
    "approach1": "approach1's uncertain weights came from {source}, of separate pair states",
    "approach2": "approach2's uncertain draws came from {source}, of chained pairs, not one entangled state",
    "posterior": "posterior's uncertain draws came from {source}, of one entangled state",
}


@dataclass(frozen=True, eq=False)
class MethodRuns(Runs):
    """One method's runs, and what they took."""

    shots_used: int
    invalid: int
    seconds: float

    def summary(self) -> dict[str, Any]:
        expected = estimate(self.steadied_costs)
        return {
            "costs": self.costs,
            "expected_cost": expected.mean,
            "expected_cost_margin": expected.margin,
            "distinct": self.distinct.mean(),
            "shots_used": self.shots_used,
            "invalid": self.invalid,
            "seconds": self.seconds,
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AssignResult(Result):
    """`methods` holds each method's runs. `costs`, `distinct`, `assignments` and `paths` are the first's."""

    swarm: Swarm
    methods: Mapping[str, MethodRuns]
    best_possible: Optimum | None
    jobs: int

    @property
    def method(self) -> str:
        return next(iter(self.methods))

    @property
    def costs(self) -> Floats:
        return self.methods[self.method].costs

    @property
    def distinct(self) -> float:
        """The share of runs in which every agent ended at a target of its own."""
        return float(self.methods[self.method].distinct.mean())

    @property
    def assignments(self) -> Ints:
        return self.methods[self.method].assignments

    @property
    def paths(self) -> Floats:
        return self.methods[self.method].paths

    @property
    def optimum(self) -> float | None:
        """J*, which no policy beats on average, or None where it is too large to compute."""
        return None if self.best_possible is None else self.best_possible.bound

    @property
    def stepped_optimum(self) -> float | None:
        """J_dt, the counterpart of J* for Euler steps."""
        return None if self.best_possible is None else self.best_possible.stepped

    @property
    def shots_used(self) -> int:
        return sum(runs.shots_used for runs in self.methods.values())

    @property
    def seconds(self) -> float:
        return sum(runs.seconds for runs in self.methods.values())

    @property
    def title(self) -> str:
        case, agents, targets, runs = (self.settings[key] for key in ("case", "agents", "targets", "runs"))
        layout = f"case {case}, " if case else f"{_count(targets, 'target')}, "
        return f"Target assignment: {layout}{_count(agents, 'agent')}, {_count(runs, 'run')}"

    @property
    def origin(self) -> str:
        source = provenance(self.settings["backend"])
        classical = [name for name in self.methods if name not in MEASURED]
        quantum = [name for name in self.methods if name in MEASURED]
        if not quantum:
            return "All of this is classical. No circuit was run."
        clauses = [f"Classical, with no circuit: {', '.join(classical)}"] if classical else []
        if self.settings["backend"] == "exact":
            clauses += [f"From {source}: {', '.join(quantum)}"]
        else:
            clauses += [MEASURED[name].format(source=source) for name in quantum]
        return ". ".join([*clauses, "The dynamics and the learning rules are classical."])

    def data(self) -> dict[str, Any]:
        return {
            "method": self.method,
            **self.methods[self.method].summary(),
            "assignment": self.assignments[0],
            "optimum": self.optimum,
            "stepped_optimum": self.stepped_optimum,
            "shots_used": self.shots_used,
            "invalid": sum(runs.invalid for runs in self.methods.values()),
            "jobs": self.jobs,
            "seconds": self.seconds,
            "methods": {name: runs.summary() for name, runs in self.methods.items()},
        }

    def tables(self) -> list[Table]:
        rows = [
            (
                name,
                runs.costs.mean(),
                round(statistics.stdev(runs.costs.tolist()), 3) if len(runs.costs) > 1 else None,
                str(estimate(runs.steadied_costs.round(9))),
                f"{runs.distinct.mean():.1%}",
                runs.shots_used,
                round(runs.seconds, 2),
            )
            for name, runs in self.methods.items()
        ]
        facts: list[tuple[str, object]] = [
            (
                "Optimum J*, a bound on the expected cost",
                "too large" if self.optimum is None else self.optimum,
            )
        ]
        if self.stepped_optimum is not None:
            facts.append(("The same with Euler steps, J_dt", self.stepped_optimum))
        if invalid := sum(runs.invalid for runs in self.methods.values()):
            facts.append(("Invalid shots, never used", invalid))
        header = ("Method", "Mean cost", "SD", "Expected cost", "Distinct", "Shots", "Seconds")
        return [Table(rows, header), Table([*facts, ("Seed", str(self.settings["seed"]))])]

    def plot(self) -> "Figure":
        """Each method's paths in the first run."""
        return plots.paths(self.swarm, {name: runs.paths for name, runs in self.methods.items()})

    def plot_costs(self) -> "Figure":
        return plots.costs({name: runs.costs for name, runs in self.methods.items()}, self.optimum)

    def animate(self, method: str | None = None) -> "Animation":
        """The first run of one method."""
        name = one_of("method", method or self.method, self.methods)
        return plots.animation(self.swarm, self.methods[name].times, self.methods[name].paths, name)

    def sections(self) -> list[Section]:
        costs = (
            "Every method met the same noise. A lucky run can cost less than J*, which bounds the average. "
            "The expected cost in the table subtracts a term of zero mean that holds most of the luck, and "
            "comes with its 95% interval."
        )
        sections = [
            Section("Paths in the first run", [self.plot(), self.animate()]),
            Section("Costs", [self.plot_costs(), costs]),
        ]
        circuit = self.logical_circuit()
        return sections if circuit is None else [*sections, Section("Circuit", [circuit])]

    def arrays(self) -> dict[str, Any]:
        fields = (*PER_RUN, "times", "paths")
        return {
            "agents": self.swarm.agents,
            "targets": self.swarm.targets,
            **{
                f"{name}_{field}": getattr(runs, field)
                for name, runs in self.methods.items()
                for field in fields
            },
        }

    def logical_circuit(self) -> "QuantumCircuit | None":
        """The circuit of the first method that has one."""
        name = next((name for name in self.methods if name in MEASURED), None)
        if name is None:
            return None
        from qcircuits import pair_circuit, target_choice_circuit

        agents = len(self.swarm.agents)
        return target_choice_circuit(max(agents, 2), "rank") if name == "posterior" else pair_circuit()


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
