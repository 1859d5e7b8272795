"""A solved control problem, as a table, JSON and a report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from classical.control import Paths, Policy, Problem
from classical.wording import counted

from ..runs import Captioned, Result, Section, Table
from . import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ControlResult(Result):
    """A problem, its policy, and paths simulated under that policy."""

    problem: Problem
    policy: Policy
    paths: Paths
    seconds: float
    is_built_in: bool
    """Whether the problem is one of the examples, whatever a user has named their own."""

    @property
    def title(self) -> str:
        """The problem's name."""
        return f"Stochastic control: {self.problem.name}"

    @property
    def origin(self) -> str:
        """That no circuit was run."""
        return "No circuit ran: the policy was computed, and its paths simulated, on a classical computer."

    @property
    def is_interrupted(self) -> bool:
        """Whether Ctrl-C ended this run's training."""
        return self.policy.stopped == "interrupt" and self.settings["load"] is None

    def data(self) -> dict[str, Any]:
        """The expected cost and the estimated gap to the optimum, with their 95% intervals."""
        policy, gap = self.policy, self.policy.gap
        return {
            "cost": policy.cost.mean,
            "cost_interval": policy.cost.interval,
            "excess": None if policy.excess is None else policy.excess.mean,
            "gap": None if gap is None else gap.mean,
            "gap_interval": None if gap is None else np.maximum(gap.interval, 0),
            "start": policy.start,
            "path_costs": self.paths.costs,
            "iterations": policy.iterations,
            "stopped": policy.stopped,
            "seconds": self.seconds,
        }

    def introduction(self) -> list[str]:
        """What control asks, the expected cost and its gap, and the cost of the kept paths."""
        return [
            wording.question(self.problem, is_built_in=self.is_built_in),
            wording.finding(self.policy, is_loaded=self.settings["load"] is not None),
            wording.paths_finding(self.paths, has_noise=self.settings["noise"]),
        ]

    def terms(self) -> dict[str, str]:
        """The method, and the rows of the table."""
        method, hold = self.policy.method, {} if self.policy.hold is None else wording.HOLD
        box = wording.BOX if self.policy.start is None else {}
        return {method: wording.METHODS[method], **wording.TERMS, **box, **hold}

    def tables(self) -> list[Table]:
        """A summary of the problem, the training and the costs."""
        policy, excess = self.policy, wording.gap_text(self.policy)
        states, inputs = self.problem.states, self.problem.inputs
        start = "anywhere in the box" if policy.start is None else ", ".join(f"{x:.4g}" for x in policy.start)
        training = f"{counted(policy.iterations, 'iteration')} in {self.seconds:.1f} s"
        training += {"time_limit": ", cut short by the time limit", "interrupt": ", interrupted"}.get(
            policy.stopped or "", ""
        )
        loaded = f"loaded from {self.settings['load']}, trained on {policy.name}"
        rows = [
            ("States, inputs, horizon", f"{states}, {inputs}, {policy.horizon:g}"),
            ("Method", policy.method),
            ("Training", training if policy.iterations else loaded),
            ("Start", start),
            *([] if policy.hold is None else [("Hold", f"{policy.hold:g}")]),
            ("Expected cost (95% interval)", policy.cost),
            ("Estimated gap to the optimum", excess or "unknown: not trained for this problem or start"),
            (f"Cost of {self._paths_text}", self.paths.cost),
            ("Seed", str(self.settings["seed"])),
        ]
        return [Table(rows)]

    def plot(self) -> "Figure":
        """States and controls along the simulated paths."""
        return self.paths.plot()

    def sections(self) -> list[Section]:
        """A built-in problem's equations, and figures of the paths and of the policy."""
        return [
            *([Section("The problem", wording.statement(self.problem))] if self.is_built_in else []),
            Section("Paths under the policy", [Captioned(self.plot(), wording.paths_caption(self.paths))]),
            Section("The policy", [Captioned(self.policy.plot(), wording.policy_caption(self.problem))]),
        ]

    def arrays(self) -> dict[str, Any]:
        """The paths' times, states, controls and costs."""
        return {key: getattr(self.paths, key) for key in ("times", "states", "controls", "costs")}

    def save_extras(self, folder: Path) -> None:
        """Write the policy, for `Policy.load`."""
        self.policy.save(folder)

    @property
    def _paths_text(self) -> str:
        kind = "simulated" if self.settings["noise"] else "noise-free"
        return counted(len(self.paths.costs), f"{kind} path")
