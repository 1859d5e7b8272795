"""Learned gains u = K ε (Abouheaf and Gueaieb, Eq. 34), with their certificate, costs and trajectories."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, Ints, finite_array, whole_number
from ..errors import InputError
from .analysis.candidates import Baseline, assess
from .analysis.certificate import Certificate
from .analysis.costs import MAX_EXACT_STATES, idle_cost
from .analysis.references import Evaluation, References, evaluate, references
from .analysis.rollouts import Motion, every_step, motion, respond
from .graphs import Sparse, name_some
from .learners.views import RECORDED_AGENTS, Training, Views
from .model import Model

MAX_STEPS = 100_000
MAX_KEPT_SAMPLES = 2_000
COMPARED = ("policy", "textbook", "nothing")


class Trajectory(NamedTuple):
    """One run under a policy. `states` and `errors` are (samples, agents, states), for the first agents."""

    leader: Floats
    states: Floats
    errors: Floats
    largest_error: Floats
    """At each step, the largest entry of any agent's tracking error."""
    cost: float
    """What all the agents paid together, over these steps."""
    steps: Ints
    """The step of each sample."""
    worst_agent: int
    """Of all the agents, the one with the largest sum of squared tracking errors."""
    worst_states: Floats
    """Its states, (samples, states)."""
    worst_errors: Floats


class Performance(NamedTuple):
    """How well a gain does. The last two come from one run, from the same random offsets for every gain."""

    cost: float
    """The team's expected cost. It is infinite for a gain that is not certified."""
    settling_time: float | None
    """After it, the largest tracking error and the largest offset from the leader stay within 2% of their
    starts. It is in steps, or in the unit of `sample_time`. None if the run did not settle."""
    peak_error: float | None
    """The largest entry of any agent's tracking error. None if the gain is not certified."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Policy:
    """Neighbour-only gains, and the evidence for them. Use them only if `certified`."""

    gain: Sparse
    """K in u = K ε, with the agents stacked in order."""
    certificate: Certificate
    stage: str
    """What produced the gain: the learner's name, `textbook` or `refined`."""
    refined_from: str | None = None
    """The stage at which refinement started: `least-squares` or `textbook`."""
    seed: int
    seconds: float
    model: Model
    """What the certificate is about: the network's A, or the one identified from the user's simulator."""
    learned_gain: Sparse
    """The learner's gain, before any refinement."""
    learned_certificate: Certificate
    training: Training
    views: Views
    baseline: Baseline

    @property
    def certified(self) -> bool:
        """Whether the gain is shown to synchronise the network."""
        return self.certificate.stable

    @property
    def peak_amplification(self) -> float:
        """How many times over random offsets from the leader grow before they decay."""
        return self.certificate.peak_amplification

    @property
    def iterations(self) -> int:
        """How many iterations the learner ran."""
        return len(self.training.history) - 1

    @property
    def converged(self) -> bool:
        """Whether the learner's weights had stopped moving when it ended."""
        return self.training.converged

    @property
    def is_cost_exact(self) -> bool:
        """Whether `performance` solves Lyapunov equations. Larger networks' costs are estimates."""
        return self.model.network.size <= MAX_EXACT_STATES

    @property
    def textbook_gain(self) -> Sparse | None:
        """Each agent's LQR gain on its own error, times the best scalar. None if no scalar was found."""
        textbook = self.baseline.textbook
        return None if textbook is None else textbook.gain

    @cached_property
    def performance(self) -> dict[str, Performance]:
        """How this `policy` does, beside the `textbook` gain and doing `nothing`."""
        own, textbook = assess(self.model, self.gain, self.certificate, self.seed), self.baseline.textbook
        found = {"nothing": (0 * self.gain, idle_cost(self.model))}
        for name, candidate in (("policy", own), ("textbook", textbook)):
            if candidate is not None and candidate.certificate.stable:
                found[name] = candidate.gain, candidate.cost
        return {name: self._perform(*found.get(name, (self.gain, math.inf))) for name in COMPARED}

    @property
    def failure(self) -> str | None:
        """Why the policy is not certified, if it is not."""
        if self.certified:
            return None
        names, agents = self.model.network.names, self.model.unstabilisable_agents()
        cause = f" No input can stabilise {name_some(names, agents)}: check B and the step." if agents else ""
        return f"The policy is not certified: {self.certificate.evidence}.{cause}"

    def critic_history(self, agent: int = 0) -> Floats:
        """An agent's Π in V = ½ εᵀΠē (Eq. 8), as (iterations + 1, states, view). The first 12 are kept."""
        agent = whole_number("agent", agent, 0, min(self.views.agents, RECORDED_AGENTS) - 1)
        history = self.training.history[:, self.views.rows(agent)].transpose(0, 2, 1).copy()
        if not self.stage.startswith("printed"):
            history[:, :, self.views.states :] *= 2
        return history

    def evaluate(self) -> Evaluation:
        """The exact costs, and what each agent would save by its best response. For small networks."""
        return evaluate(self.model, self.gain.toarray())

    def references(self) -> References:
        """Doing nothing, the team optimum and the feedback Nash equilibrium. For small networks."""
        return references(self.model)

    def simulate(
        self,
        steps: int | None = 60,
        *,
        states: ArrayLike | None = None,
        leader: ArrayLike | None = None,
        kept: int = 100,
    ) -> Trajectory:
        """Run the model from these states, or from random ones, and keep the first `kept` agents' paths.

        With `steps=None` the run lasts until the errors have settled, and keeps at most 2,000 of its steps.
        """
        model, network = self.model, self.model.network
        steps = None if steps is None else whole_number("steps", steps, 1, MAX_STEPS)
        leader = _start("leader", leader, np.ones(network.states))
        start = (_start("states", states, leader + self._random_offsets()) - leader).ravel()

        def run() -> Motion:
            return (motion if steps is None else every_step)(model, self.gain, start)

        response = respond(model, self.gain, run(), steps)
        thinning = math.ceil(len(response.steps) / MAX_KEPT_SAMPLES) if steps is None else 1
        shown = {*response.steps[:-1:thinning].tolist(), int(response.steps[-1])}
        agents = [*range(network.agents)[:kept], response.worst_agent]
        path, positions, errors, largest = [], [], [], []
        with np.errstate(all="ignore"):
            for step, offsets in itertools.islice(run(), len(response.steps)):
                if step in shown:
                    measured = model.C @ offsets
                    path.append(np.linalg.matrix_power(model.dynamics, step) @ leader)
                    positions.append(offsets.reshape(network.agents, -1)[agents] + path[-1])
                    errors.append(measured.reshape(network.agents, -1)[agents])
                    largest.append(np.abs(measured).max())
        all_states, all_errors = np.array(positions), np.array(errors)
        return Trajectory(
            leader=np.array(path), states=all_states[:, :-1], errors=all_errors[:, :-1],
            largest_error=np.array(largest), cost=float(response.costs[-1]), steps=np.array(sorted(shown)),
            worst_agent=response.worst_agent, worst_states=all_states[:, -1], worst_errors=all_errors[:, -1],
        )  # fmt: skip

    def idle_run_cost(self, steps: int) -> float:
        """What `simulate` would cost over these steps with no input."""
        idle = 0 * self.gain
        run = motion(self.model, idle, self._random_offsets().ravel(), max_spacing=steps // MAX_KEPT_SAMPLES)
        response = respond(self.model, idle, run, steps)
        return float(np.interp(steps, response.steps, response.costs))

    def _random_offsets(self) -> Floats:
        network = self.model.network
        return np.random.default_rng(self.seed).standard_normal((network.agents, network.states))

    def _perform(self, gain: Sparse, cost: float) -> Performance:
        if cost == math.inf:
            return Performance(cost, None, None)
        response = respond(self.model, gain, motion(self.model, gain, self._random_offsets().ravel()))
        steps, step_time = response.settling_steps, self.model.network.sample_time or 1
        return Performance(cost, None if steps is None else steps * step_time, response.peak_error)

    def __repr__(self) -> str:
        verdict = "certified" if self.certified else "NOT certified"
        return f"<Policy from stage {self.stage}, {verdict}: {self.certificate.evidence}>"


def _start(name: str, given: ArrayLike | None, default: Floats) -> Floats:
    start = default if given is None else finite_array(name, given)
    if start.shape != default.shape:
        raise InputError(f"{name} must have shape {default.shape}, not {start.shape}.")
    return start
