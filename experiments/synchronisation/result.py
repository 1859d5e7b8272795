"""What `qagents sync` returns, prints and saves."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from classical.storage import atomic_file
from classical.sync import Evaluation, Network, Policy, References, Trajectory
from classical.sync.graphs import Sparse
from classical.wording import counted

from ..runs import Captioned, Result, Section, Table
from . import figures, wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STAGES = {
    "least-squares": "Algorithm 1 (least squares), from local measurements",
    "actor-critic": "Algorithm 2 (actor and critic), from local measurements",
    "textbook": "The textbook gain, from {model}",
    "printed-least-squares": "Algorithm 1 as the paper prints it",
    "printed-actor-critic": "Algorithm 2 as the paper prints it",
}
POLICIES = {
    "learned": "This policy",
    "textbook": "Textbook gain",
    "nothing": "Doing nothing",
    "team": "Team optimum",
    "nash": "Feedback Nash",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SyncResult(Result):
    """A learned policy, one run of it, and its cost beside the textbook gain's and other references."""

    network: Network
    policy: Policy
    trajectory: Trajectory
    """A run of the policy from random states, as the plots show it."""
    idle_cost: float
    """What that run would have cost with no input."""
    evaluation: Evaluation | None
    """The policy's exact costs. This and `references` are None for large networks."""
    references: References | None

    @property
    def gain(self) -> Sparse:
        """The sparse K of u = K ε, as (all inputs, all states)."""
        return self.policy.gain

    @property
    def certified(self) -> bool:
        """Whether the gain is shown to synchronise the network."""
        return self.policy.certified

    @property
    def cost(self) -> float:
        """The team's expected cost. It is an estimate unless `policy.is_cost_exact`."""
        return self.policy.performance["policy"].cost

    @property
    def textbook_cost(self) -> float:
        """That of each agent's LQR gain times the best scalar. Infinite if that gain is not certified."""
        return self.policy.performance["textbook"].cost

    @property
    def cost_doing_nothing(self) -> float:
        """That of no input. Infinite unless A is stable."""
        return self.policy.performance["nothing"].cost

    @property
    def settling_time(self) -> float | None:
        """When a run from random offsets stays within 2% of its start, in steps or as `sample_time` is."""
        return self.policy.performance["policy"].settling_time

    @property
    def peak_error(self) -> float | None:
        """The largest entry of any agent's tracking error in that run."""
        return self.policy.performance["policy"].peak_error

    @property
    def converged(self) -> bool:
        """Whether the learner's weights had stopped moving when it ended."""
        return self.policy.converged

    @property
    def failure(self) -> str | None:
        """Why the policy is not certified, if it is not."""
        hint = "" if self.settings["method"] == "auto" else " Try the method auto."
        return None if self.policy.failure is None else self.policy.failure + hint

    @property
    def title(self) -> str:
        """The network's name and the verdict."""
        verdict = "certified" if self.certified else "NOT certified"
        return f"Synchronisation on a graph ({self.settings['network']}): {verdict}"

    @property
    def origin(self) -> str:
        """That no circuit was run."""
        return "All of this is classical: no circuit was run."

    def data(self) -> dict[str, Any]:
        """The certificate and the costs, and for small networks the gain and the references."""
        policy = self.policy
        costs = {key: entry and _costs(entry) for key, entry in self._evaluations().items()}
        return {
            "certified": self.certified,
            "stage": policy.stage,
            "refined_from": policy.refined_from,
            "model": "given" if self.settings["simulator"] is None else "identified",
            "converged": self.converged,
            "certificate": {"method": policy.certificate.method, "evidence": policy.certificate.evidence},
            "spectral_radius": policy.certificate.spectral_radius,
            "peak_amplification": policy.peak_amplification,
            "agents": self.network.agents,
            "edges": self.network.edges,
            "iterations": policy.iterations,
            "simulator_steps": policy.training.steps,
            "cost": self.cost,
            "textbook_cost": self.textbook_cost,
            "cost_doing_nothing": self.cost_doing_nothing,
            "is_cost_exact": policy.is_cost_exact,
            "settling_time": self.settling_time,
            "sample_time": self.network.sample_time,
            "peak_error": self.peak_error,
            "worst_agent": self.network.names[self.trajectory.worst_agent],
            "run_cost": self.trajectory.cost,
            "run_cost_doing_nothing": self.idle_cost,
            "names": list(self.network.names) if costs else None,
            "gain": self.gain.toarray() if costs else None,
            "comparison": costs or None,
            "seconds": policy.seconds,
        }

    def introduction(self) -> list[str]:
        """What synchronisation asks, whether the gains are certified, and what they cost."""
        return [wording.question(self.network), wording.finding(self.policy, self.references)]

    def terms(self) -> dict[str, str]:
        """The methods, and the rows and columns of the tables."""
        return {
            **wording.TERMS,
            **({} if self.policy.refined_from is None else wording.REFINED),
            **({} if self.references is None else wording.REFERENCES),
        }

    def tables(self) -> list[Table]:
        """A summary, and the policy's cost beside the alternatives."""
        network, policy = self.network, self.policy
        peak = _finite(policy.peak_amplification, "{:.3g}", "unbounded")
        if self.certified and not policy.certificate.is_acceptable:
            peak += " (stable, but errors grow greatly first)"
        verdict = "converged in" if self.converged else "did NOT converge in"
        iterations = counted(policy.iterations, "iteration")
        summary: list[tuple[str, object]] = [
            ("Network", str(network)),
            ("Gains from", self._source()),
            ("Certified", f"{'yes' if self.certified else 'NO'}: {policy.certificate.evidence}"),
            ("Peak amplification", peak),
            ("Worst agent", str(network.names[self.trajectory.worst_agent])),
            ("Learner", f"{verdict} {iterations}, {policy.training.steps:,} simulated steps"),
            ("Seconds", f"{policy.seconds:.2f}"),
            ("Seed", str(policy.seed)),
        ]
        return [Table(summary), self._performance(), *([self._comparison()] if self.references else [])]

    def plot(self) -> "Figure":
        """The graph, and the paper's Figures 1–3."""
        return figures.overview(self.network, self.policy, self.trajectory)

    def sections(self) -> list[Section]:
        """The figures, and for small networks each agent's cost."""
        overview = Captioned(self.plot(), wording.overview_caption(self.network, self.policy))
        sections = [Section("The graph, learning and one run", [overview])]
        if self.evaluation is not None:
            sections.append(Section("Each agent", [wording.AGENTS, self._agents(self.evaluation)]))
        return sections

    def arrays(self) -> dict[str, Any]:
        """The agents' names, the first agent's critic at each iteration, and the trajectory."""
        return {
            "names": np.array([str(name) for name in self.network.names]),
            "critic_history": self.policy.critic_history(),
            **self.trajectory._asdict(),
        }

    def save_extras(self, folder: Path) -> None:
        """Write the gain, under a name that says whether it is certified."""
        with atomic_file(folder / ("gain.npz" if self.certified else "uncertified-gain.npz")) as file:
            sparse.save_npz(file, self.gain)

    def _evaluations(self) -> dict[str, Evaluation | None]:
        return {} if self.references is None else {"learned": self.evaluation, **self.references._asdict()}

    def _source(self) -> str:
        policy, is_given = self.policy, self.settings["simulator"] is None
        model = "the given model" if is_given else "a model identified from the data"
        if policy.refined_from is None:
            return STAGES[policy.stage].format(model=model)
        start = "The textbook gain" if policy.refined_from == "textbook" else "Algorithm 1's learned gain"
        return f"{start}, then refined centrally on {model}"

    def _performance(self) -> Table:
        policy, rows = self.policy, list[list[object]]()
        for key, (cost, settling_time, peak_error) in policy.performance.items():
            name = POLICIES.get(key, POLICIES["learned"])
            if math.isfinite(cost):
                rows.append(
                    [name, cost, "too slow to follow" if settling_time is None else settling_time, peak_error]
                )
            else:
                rows.append([name, "unbounded" if key == "nothing" else "not certified", None, None])
        settling = "Settling steps" if self.network.sample_time is None else "Settling time"
        costs = "Exact costs" if policy.is_cost_exact else "Costs estimated from random starts"
        return Table(
            rows, ("Policy", "Team's cost", settling, "Peak error"), f"{costs}, and one run to within 2%"
        )

    def _comparison(self) -> Table:
        entries = self._evaluations()
        optimum = math.nan if entries["team"] is None else entries["team"].cost
        rows: list[list[object]] = []
        for key, entry in entries.items():
            if entry is None:
                rows.append([POLICIES[key], "none found", None, None, None])
            else:
                cost = entry.cost if math.isfinite(entry.cost) else "unbounded"
                ratio = _finite(entry.cost / optimum if optimum else math.nan, "{:.4f}")
                saving = _finite(entry.savings.max(), "{:.1%}")
                rows.append([POLICIES[key], cost, ratio, entry.spectral_radius, saving])
        header = ("Policy", "Team's cost", "Over optimum", "Spectral radius", "Best response saves")
        return Table(rows, header, "The references know the model, and their gains see every agent")

    def _agents(self, evaluation: Evaluation) -> Table:
        network, rows = self.network, []
        for agent, neighbours in enumerate(np.split(network.weights.indices, network.weights.indptr[1:-1])):
            sources = [str(network.names[other]) for other in neighbours]
            if network.pinning[agent]:
                sources.insert(0, "leader")
            cost = _finite(evaluation.agent_costs[agent], "{:.5g}", "unbounded")
            saving = _finite(evaluation.savings[agent], "{:.2%}")
            rows.append((str(network.names[agent]), ", ".join(sources), cost, saving))
        return Table(rows, ("Agent", "Listens to", "Cost", "Saving from its best response"))


def _costs(entry: Evaluation) -> dict[str, Any]:
    return {
        "cost": entry.cost,
        "agent_costs": entry.agent_costs,
        "spectral_radius": entry.spectral_radius,
        "best_response_savings": entry.savings,
    }


def _finite(number: float, form: str, otherwise: str = "–") -> str:
    return form.format(number) if math.isfinite(number) else otherwise
