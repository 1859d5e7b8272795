"""From a network to a certified policy."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, finite_array, one_of, real_number, resolve_seed, whole_number
from ..compiled import stopwatch
from ..errors import InputError
from .analysis.certificate import Certificate, certify, confirm
from .analysis.references import Evaluation, References, evaluate, references
from .analysis.refinement import ACCEPTABLE_PEAK, refine
from .graphs import Sparse, name_some
from .learners import actor_critic, least_squares, printed
from .learners.views import WATCHED_AGENTS, GainLayout, Training, Views
from .model import Model
from .neighbourhoods import local_views
from .network import Network
from .plant import LinearSimulator, identify
from .simulator import CheckedSimulator, Simulator

LEARNERS = {
    "least-squares": least_squares.train,
    "actor-critic": actor_critic.train,
    "printed-least-squares": printed.least_squares,
    "printed-actor-critic": printed.actor_critic,
}
METHODS = ("auto", *LEARNERS)
ALWAYS_REFINED_STATES = 100
MAX_ITERATIONS = 10_000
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
        return self.certificate.stable

    @property
    def peak_amplification(self) -> float:
        return self.certificate.peak_amplification

    @property
    def iterations(self) -> int:
        return len(self.training.history) - 1

    @property
    def failure(self) -> str | None:
        """Why the policy is not certified, if it is not."""
        if self.certified:
            return None
        network, stuck = self.model.network, self.model.unstabilisable_agents()
        cause = f" No input can stabilise {name_some(network.names, stuck)}: check B." if stuck else ""
        return f"The policy is not certified: {self.certificate.evidence}.{cause}"

    def critic_history(self, agent: int = 0) -> Floats:
        """An agent's Π in V = ½ εᵀΠē (Eq. 8), as (iterations + 1, states, view). The first 12 are kept."""
        agent = whole_number("agent", agent, 0, min(self.views.agents, WATCHED_AGENTS) - 1)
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
        positions, errors, largest, paid = [], [], [], []
        with np.errstate(all="ignore"):
            for _ in range(steps + 1):
                measured = self.model.C @ offsets
                positions.append(offsets.reshape(shape)[:kept] + path[-1])
                errors.append(measured.reshape(shape)[:kept].copy())
                largest.append(np.abs(measured).max())
                inputs = self.gain @ measured
                paid.append((measured @ (self.model.Q @ measured) + inputs @ (self.model.R @ inputs)) / 2)
                offsets = self.model.step(offsets, inputs)
                path.append(self.model.dynamics @ path[-1])
            cost = float(sum(paid[:-1]))
        return Trajectory(np.array(path[:-1]), np.array(positions), np.array(errors), np.array(largest), cost)

    def __repr__(self) -> str:
        verdict = "certified" if self.certified else "NOT certified"
        return f"<Policy from stage {self.stage}, {verdict}: {self.certificate.evidence}>"


def learn(
    network: Network,
    *,
    method: str = "auto",
    simulator: Simulator | None = None,
    noise: float = 0.0,
    iterations: int | None = None,
    seed: int | None = None,
) -> Policy:
    """Learn gains that synchronise the agents with the leader, and check that they do.

    Args:
        method: `least-squares` (Algorithm 1), `actor-critic` (Algorithm 2), or `auto`: least squares, then
            refinement on an identified model if the network is small or the learned gains are not good.
        simulator: The source of all data. With it, the network's A is not read at all.
        noise: The standard deviation of the built-in simulator's sensor noise. Offsets start at about 1.
        iterations: The most that the learner runs.

    >>> from classical.sync import example
    >>> learn(example("six"), seed=0).certified
    True
    """
    if not isinstance(network, Network):
        raise InputError(f"network must be a Network, not {type(network).__name__}.")
    method, seed = one_of("method", method, METHODS), resolve_seed(seed)
    if iterations is not None:
        iterations = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    if real_number("noise", noise, 0) and simulator is not None:
        raise InputError("noise is for the built-in simulator. Add the noise in your own simulator instead.")
    for_learning, for_noise, generator = np.random.default_rng(seed).spawn(3)
    with stopwatch() as seconds:
        source: Simulator
        if simulator is None:
            source, model = LinearSimulator(network, noise=noise, seed=for_noise), Model(network)
        else:
            source = CheckedSimulator(simulator)
            model = identify(network, source, generator)

        def check(gain: Sparse) -> Certificate:
            certificate = certify(model, gain, generator)
            return certificate if simulator is None else confirm(certificate, model, gain, source, generator)

        stage, views = "least-squares" if method == "auto" else method, local_views(network)
        training = LEARNERS[stage](views, source, for_learning, iterations)
        gain = GainLayout(views).gain(training.weights.actor)
        learned = check(gain)
        policy = Policy(
            gain=gain, certificate=learned, stage=stage, seed=seed, seconds=0.0, model=model,
            learned_gain=gain, learned_certificate=learned, training=training, views=views,
        )  # fmt: skip
        is_good = _shortfall(learned) == (False, ACCEPTABLE_PEAK)
        if method == "auto" and (network.size <= ALWAYS_REFINED_STATES or not is_good):
            identified = identify(network, source, generator) if simulator is None else model
            if not identified.unstabilisable_agents():
                gain = refine(identified, gain, generator)
                refined = check(gain)
                if _shortfall(refined) <= _shortfall(learned):
                    policy = replace(policy, gain=gain, certificate=refined, stage="refined")
        return replace(policy, seconds=seconds())


def _shortfall(certificate: Certificate) -> tuple[bool, float]:
    """Lower is better: stability first, and then any peak above the acceptable."""
    return not certificate.stable, max(certificate.peak_amplification, ACCEPTABLE_PEAK)


def _start(name: str, given: ArrayLike | None, default: Floats) -> Floats:
    start = default if given is None else finite_array(name, given)
    if start.shape != default.shape:
        raise InputError(f"{name} must have shape {default.shape}, not {start.shape}.")
    return start
