"""`learn`: runs one of Abouheaf and Gueaieb's algorithms, then our certificate and refinement."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..checks import one_of, real_number, resolve_seed, whole_number
from ..compiled import stopwatch
from ..errors import InputError
from .analysis.candidates import Baseline, assess
from .analysis.certificate import Certificate, certify, confirm
from .analysis.costs import entry_rows
from .analysis.refinement import refine
from .graphs import Sparse
from .learners import actor_critic, least_squares, printed
from .learners.views import GainLayout
from .model import Model
from .neighbourhoods import local_views
from .network import Network
from .plant import LinearSimulator, identify
from .policy import Policy
from .simulator import CheckedSimulator, Simulator

LEARNERS = {
    "least-squares": least_squares.train,
    "actor-critic": actor_critic.train,
    "printed-least-squares": printed.least_squares,
    "printed-actor-critic": printed.actor_critic,
}
METHODS = ("auto", *LEARNERS)
DEFAULT_ITERATIONS = 100
MAX_ITERATIONS = 10_000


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
            refinement on the model, from the better of the learned and the textbook gain.
        simulator: The source of all data. With it, the network's A is not read, and the model is
            identified from the data.
        noise: The standard deviation of the built-in simulator's sensor noise. Offsets start at about 1.
        iterations: The most that the learner runs. Default: 100.

    >>> from classical.sync import example
    >>> learn(example("six"), seed=0).certified
    True
    """
    if not isinstance(network, Network):
        raise InputError(f"network must be a Network, not {type(network).__name__}.")
    method, seed = one_of("method", method, METHODS), resolve_seed(seed)
    iterations = DEFAULT_ITERATIONS if iterations is None else iterations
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

        def check(gain: Sparse, on_model: Certificate | None = None) -> Certificate:
            certificate = on_model or certify(model, gain, generator)
            return certificate if simulator is None else confirm(certificate, model, gain, source, generator)

        stage, views = "least-squares" if method == "auto" else method, local_views(network)
        training = LEARNERS[stage](views, source, for_learning, iterations)
        gain = GainLayout(views).gain(training.weights.actor)
        learned = check(gain)
        policy = Policy(
            gain=gain, certificate=learned, stage=stage, seed=seed, seconds=0.0, model=model,
            learned_gain=gain, learned_certificate=learned, training=training, views=views,
            baseline=Baseline(model, seed),
        )  # fmt: skip
        if method == "auto" and not model.unstabilisable_agents():
            policy = _improve(policy, check, generator)
        return replace(policy, seconds=seconds())


def _improve(
    policy: Policy, check: Callable[[Sparse, Certificate | None], Certificate], generator: np.random.Generator
) -> Policy:
    """The best of the learned gain, the textbook gain, and the refinement of the better of those two."""
    model, textbook = policy.model, policy.baseline.textbook
    candidates = {policy.stage: assess(model, policy.gain, policy.certificate, policy.seed)}
    if textbook is not None:
        candidates["textbook"] = textbook._replace(certificate=check(textbook.gain, textbook.certificate))
    start = min(candidates, key=lambda name: candidates[name].rank)
    full = _with_pattern(candidates[start].gain, policy.gain)
    gain = refine(model, candidates[start]._replace(gain=full), generator)
    candidates = {"refined": assess(model, gain, check(gain, None), policy.seed), **candidates}
    stage = min(candidates, key=lambda name: candidates[name].rank)
    gain, certificate, _ = candidates[stage]
    refined_from = start if stage == "refined" else None
    return replace(policy, gain=gain, certificate=certificate, stage=stage, refined_from=refined_from)


def _with_pattern(gain: Sparse, pattern: Sparse) -> Sparse:
    """The gain with all the stored entries of another, so that refinement can move them."""
    entries = gain[entry_rows(pattern), pattern.indices]
    return sparse.csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)
