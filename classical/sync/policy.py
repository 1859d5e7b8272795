"""Learned gains u = K ε (Abouheaf and Gueaieb, Eq. 34), with their certificate, costs and trajectories."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, finite_array, whole_number
from ..errors import InputError
from .analysis.certificate import Certificate
from .analysis.references import Evaluation, References, evaluate, references
from .graphs import Sparse, name_some
from .learners.views import RECORDED_AGENTS, Training, Views
from .model import Model

MAX_STEPS = 100_000


class Trajectory(NamedTuple):
    """One run under a policy. `states` and `errors` are (steps + 1, agents, states), for the first agents."""

    leader: Floats
    states: Floats
    errors: Floats
    largest_error: Floats
    """At each step, the largest entry of any agent's tracking error."""
    cost: float
    """What all the agents paid together, over these steps."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Policy:
    """Neighbour-only gains, and the evidence for them. Use them only if `certified`."""

    gain: Sparse
    """K in u = K ε, with the agents stacked in order."""
    certificate: Certificate
    stage: str
    """What produced the gain: the learner's name, or `refined`."""
    seed: int
    seconds: float
    model: Model
    """What the certificate is about: the network's A, or the one identified from the user's simulator."""
    learned_gain: Sparse
    """The learner's gain, before any refinement."""
    learned_certificate: Certificate
    training: Training
    views: Views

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
    def failure(self) -> str | None:
        """Why the policy is not certified, if it is not."""
        if self.certified:
            return None
        names, agents = self.model.network.names, self.model.unstabilisable_agents()
        cause = f" No input can stabilise {name_some(names, agents)}: check B." if agents else ""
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
        steps: int = 60,
        *,
        states: ArrayLike | None = None,
        leader: ArrayLike | None = None,
        kept: int = 100,
    ) -> Trajectory:
        """Run the model from these states, or from random ones, and keep the first `kept` agents' paths."""
        steps, network = whole_number("steps", steps, 1, MAX_STEPS), self.model.network
        generator, shape = np.random.default_rng(self.seed), (network.agents, network.states)
        path = [_start("leader", leader, np.ones(network.states))]
        offsets = (_start("states", states, path[0] + generator.standard_normal(shape)) - path[0]).ravel()
        positions, errors, largest, costs = [], [], [], []
        with np.errstate(all="ignore"):
            for _ in range(steps + 1):
                measured = self.model.C @ offsets
                positions.append(offsets.reshape(shape)[:kept] + path[-1])
                errors.append(measured.reshape(shape)[:kept].copy())
                largest.append(np.abs(measured).max())
                inputs = self.gain @ measured
                costs.append((measured @ (self.model.Q @ measured) + inputs @ (self.model.R @ inputs)) / 2)
                offsets = self.model.step(offsets, inputs)
                path.append(self.model.dynamics @ path[-1])
            cost = float(sum(costs[:-1]))
        return Trajectory(np.array(path[:-1]), np.array(positions), np.array(errors), np.array(largest), cost)

    def __repr__(self) -> str:
        verdict = "certified" if self.certified else "NOT certified"
        return f"<Policy from stage {self.stage}, {verdict}: {self.certificate.evidence}>"


def _start(name: str, given: ArrayLike | None, default: Floats) -> Floats:
    start = default if given is None else finite_array(name, given)
    if start.shape != default.shape:
        raise InputError(f"{name} must have shape {default.shape}, not {start.shape}.")
    return start
