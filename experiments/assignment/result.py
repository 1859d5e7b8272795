"""What `assign` returns."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from classical.assignment.matching import FREE
from classical.assignment.optimum import Optimum
from classical.assignment.simulation import Runs
from classical.assignment.swarm import Swarm
from classical.checks import Floats, Ints, one_of
from classical.statistics import estimate
from classical.wording import counted

from ..runs import Captioned, Result, Section, Table, provenance
from . import plots, spreadsheets, wording
from .inputs import Labels
from .methods import METHODS, PAIR

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit


@dataclass(frozen=True, eq=False)
class MethodRuns(Runs):
    """One method's runs, and what they took."""

    shots_used: int
    invalid: int
    seconds: float

    @property
    def worst_miss(self) -> float:
        """The farthest that an agent ended from its target, in any run."""
        return float(self.misses.max())

    @property
    def closest_approach(self) -> float | None:
        """The least distance between two agents at any time of any run, or None for a lone agent."""
        return float(self.closest_approaches.min()) if self.misses.shape[1] > 1 else None

    def summary(self) -> dict[str, Any]:
        """The method's entry under `methods` in JSON."""
        expected = estimate(self.steadied_costs)
        return {
            "costs": self.costs,
            "expected_cost": expected.mean,
            "expected_cost_margin": expected.margin,
            "distinct": self.distinct.mean(),
            "worst_miss": self.worst_miss,
            "closest_approach": self.closest_approach,
            "shots_used": self.shots_used,
            "invalid": self.invalid,
            "seconds": self.seconds,
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AssignResult(Result):
    """`methods` holds each method's runs. `costs`, `assignments`, `paths` and the like are the first's."""

    swarm: Swarm
    labels: Labels
    methods: Mapping[str, MethodRuns]
    best_possible: Optimum | None
    jobs: int

    @property
    def method(self) -> str:
        """The first method's name."""
        return next(iter(self.methods))

    @property
    def costs(self) -> Floats:
        """The realised cost of each run (Eq. 167). Shape (runs,)."""
        return self.methods[self.method].costs

    @property
    def distinct(self) -> float:
        """The share of runs in which every agent ended at a target of its own."""
        return float(self.methods[self.method].distinct.mean())

    @property
    def worst_miss(self) -> float:
        """The farthest that an agent ended from its target, in any run."""
        return self.methods[self.method].worst_miss

    @property
    def closest_approach(self) -> float | None:
        """The least distance between two agents at any time of any run, or None for a lone agent."""
        return self.methods[self.method].closest_approach

    @property
    def assignments(self) -> Ints:
        """The target on which each agent ended, or −1 for a spare agent. Shape (runs, agents)."""
        return self.methods[self.method].assignments

    @property
    def paths(self) -> Floats:
        """The first run's positions. Shape (times, agents, dimensions)."""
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
        """Measured shots that steered an agent, over all methods."""
        return sum(runs.shots_used for runs in self.methods.values())

    @property
    def seconds(self) -> float:
        """The time that all methods took, without compilation."""
        return sum(runs.seconds for runs in self.methods.values())

    @property
    def title(self) -> str:
        """The layout, and the numbers of agents and runs."""
        case, agents, targets, runs = (self.settings[key] for key in ("case", "agents", "targets", "runs"))
        layout = f"case {case}, " if case else f"{counted(targets, 'target')}, "
        return f"Target assignment: {layout}{counted(agents, 'agent')}, {counted(runs, 'run')}"

    @property
    def origin(self) -> str:
        """Which methods used a circuit, and for what."""
        source = provenance(self.settings["backend"])
        classical = [name for name in self.methods if not METHODS[name].circuit]
        quantum = [name for name in self.methods if METHODS[name].circuit]
        if not quantum:
            return "All of this is classical. No circuit was run."
        clauses = [f"Classical, with no circuit: {', '.join(classical)}"] if classical else []
        if self.settings["backend"] == "exact":
            clauses += [f"From {source}: {', '.join(quantum)}"]
        else:
            clauses += [
                f"{name}'s uncertain {METHODS[name].origin.format(source)}"
                if self.methods[name].shots_used
                else f"{name} used no shot, because none of its choices was uncertain"
                for name in quantum
            ]
        return ". ".join([*clauses, "The dynamics and the learning rules are classical."])

    def data(self) -> dict[str, Any]:
        """The first method's figures, the totals, and each method's under `methods`."""
        return {
            "method": self.method,
            **self.methods[self.method].summary(),
            "assignment": [None if target == FREE else target for target in self.assignments[0].tolist()],
            "optimum": self.optimum,
            "stepped_optimum": self.stepped_optimum,
            "shots_used": self.shots_used,
            "invalid": sum(runs.invalid for runs in self.methods.values()),
            "jobs": self.jobs,
            "seconds": self.seconds,
            "methods": {name: runs.summary() for name, runs in self.methods.items()},
        }

    def tables(self) -> list[Table]:
        """Each method's costs and distances, then the optimum."""
        rows = [
            (
                name,
                runs.costs.mean(),
                float(f"{statistics.stdev(runs.costs.tolist()):.4g}") if len(runs.costs) > 1 else None,
                str(estimate(np.array([float(f"{cost:.10g}") for cost in runs.steadied_costs]))),
                f"{runs.distinct.mean():.1%}",
                runs.shots_used,
                round(runs.seconds, 2),
            )
            for name, runs in self.methods.items()
        ]
        bound = "too large" if self.optimum is None else self.optimum
        facts: list[tuple[str, object]] = [("Optimum J*, a bound on the expected cost", bound)]
        if self.stepped_optimum is not None:
            facts.append(("The same with Euler steps, J_dt", self.stepped_optimum))
        if spare := int((self.assignments[0] == FREE).sum()):
            facts.append(("Spare agents, which stay where they are", spare))
        if invalid := sum(runs.invalid for runs in self.methods.values()):
            facts.append(("Invalid shots, never used", invalid))
        header = ("Method", "Mean cost", "SD", "Expected cost", "Distinct", "Shots", "Seconds")
        distances = [(name, runs.worst_miss, runs.closest_approach) for name, runs in self.methods.items()]
        return [
            Table(rows, header),
            Table(distances, ("Method", "Worst miss", "Closest approach")),
            Table([*facts, ("Seed", str(self.settings["seed"]))]),
        ]

    def plot(self) -> "Figure":
        """Each method's paths in the first run."""
        return plots.paths(self.swarm, {name: runs.paths for name, runs in self.methods.items()})

    def plot_costs(self) -> "Figure":
        """Each method's cost in each run, beside J*."""
        return plots.costs({name: runs.costs for name, runs in self.methods.items()}, self.optimum)

    def animate(self, method: str | None = None) -> "Animation":
        """The first run of one method."""
        name = one_of("method", method or self.method, self.methods)
        return plots.animation(self.swarm, self.methods[name].times, self.methods[name].paths, name)

    def introduction(self) -> list[str]:
        """The task, the cheapest method, and the optimum."""
        return [
            wording.question(self.settings),
            f"{wording.finding(self.methods)} {wording.beside_optimum(self.methods, self.optimum)}",
        ]

    def terms(self) -> dict[str, str]:
        """The methods that ran, and the tables' columns."""
        terms = {name: wording.METHODS[name] for name in self.methods} | wording.COLUMNS
        if case := self.settings["case"]:
            terms[f"Case {case}"] = "One of the dissertation's four layouts of agents and targets."
        terms |= {} if self.stepped_optimum is None else wording.STEPPED
        return terms | (wording.INVALID if any(runs.invalid for runs in self.methods.values()) else {})

    def sections(self) -> list[Section]:
        """Paths, costs, and the circuit if there is one."""
        animation = Captioned(self.animate(), wording.ANIMATION.format(self.method))
        costs = Captioned(self.plot_costs(), wording.costs_caption(len(self.costs), self.optimum))
        sections = [
            Section("Paths in the first run", [Captioned(self.plot(), wording.PATHS), animation]),
            Section("Costs", [costs]),
        ]
        if (circuit := self.logical_circuit()) is None:
            return sections
        caption = wording.PAIR_CIRCUIT if self._circuit_kind == PAIR else wording.RANK_CIRCUIT
        return [*sections, Section("Circuit", [Captioned(circuit, caption)])]

    @property
    def _circuit_kind(self) -> str | None:
        return next(filter(None, (METHODS[name].circuit for name in self.methods)), None)

    def arrays(self) -> dict[str, Any]:
        """The layout and each method's runs, under their names in `run.npz`."""
        arrays: dict[str, Any] = {"agents": self.swarm.agents, "targets": self.swarm.targets}
        for name, runs in self.methods.items():
            arrays[f"{name}_costs"] = runs.costs
            arrays[f"{name}_steadied_costs"] = runs.steadied_costs
            arrays[f"{name}_distinct"] = runs.distinct
            arrays[f"{name}_assignments"] = runs.assignments
            arrays[f"{name}_misses"] = runs.misses
            arrays[f"{name}_closest_approaches"] = runs.closest_approaches
            arrays[f"{name}_times"] = runs.times
            arrays[f"{name}_paths"] = runs.paths
        return arrays

    def save_extras(self, folder: Path) -> None:
        """Write `assignment.csv` and `paths.csv`, of the first method's first run."""
        runs = self.methods[self.method]
        spreadsheets.write_assignment(folder / "assignment.csv", self.swarm, runs, self.labels)
        spreadsheets.write_paths(folder / "paths.csv", runs, self.labels)

    def logical_circuit(self) -> "QuantumCircuit | None":
        """The circuit of the first method that has one."""
        if self._circuit_kind is None:
            return None
        from qcircuits import pair_circuit, target_choice_circuit

        agents = len(self.swarm.agents)
        return pair_circuit() if self._circuit_kind == PAIR else target_choice_circuit(max(agents, 2), "rank")
