"""Abouheaf and Gueaieb, Algorithm 1, repaired: least-squares policy iteration on the reduced value.

Each iteration runs the policy for some short episodes. Then each agent, from its own view alone:

1. regresses ē(k+1) ≈ F ē(k), and the inputs that it pays for on ē(k);
2. evaluates the policy, by sweeps of Bellman's Eq. 9 projected on the reduced value function;
3. improves the policy, by a damped Newton step on its cost plus its next value.
"""

import math

import numpy as np

from ...checks import Floats
from ...compiled import kernel, summing_kernel
from ...progress import progress
from ..graphs import Sparse
from ..simulator import Simulator
from .small_matrices import TINY, inner, invert, moments, multiply, transpose
from .views import GainLayout, Training, Views, Weights, observe, value_gradient

EPISODE_STEPS = 8
# Over the root of the episodes: there is no point in settling far below the sampling error.
TOLERANCE = 0.04
# Sampling error can make a slow mode seem to grow, and its value would then run away. So the mean value is
# held to this many steps of the mean cost, for each episode per state, and to more if the steps are short.
HORIZON = 0.5
SHORT_STEP = 0.2
MAX_SWEEPS = 3
DAMPING = 0.5
KESTEN_FACTOR = 0.7
MAX_NEIGHBOURS_SHARE = 0.5
# Small networks can afford more episodes than they need, which takes out the sampling error.
AGENT_EPISODES = 8_000
EPISODES_PER_STATE = 8


def train(views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int) -> Training:
    """Iterate from the zero policy until the actors settle or diverge, at most `iterations` times."""
    episodes = max(EPISODES_PER_STATE * max(views.states, 2), min(AGENT_EPISODES // views.agents, 1024))
    tolerance, horizon = TOLERANCE / math.sqrt(episodes), HORIZON * episodes / views.states
    # Every iteration starts from the same offsets, so that the weights settle instead of jittering.
    offsets = generator.standard_normal((views.agents * views.states, episodes))
    errors = np.empty((len(offsets), EPISODE_STEPS + 1, episodes))
    inputs = np.empty((views.first_input[-1], EPISODE_STEPS, episodes))
    samples = errors.reshape(len(errors), -1), inputs.reshape(len(inputs), -1)
    layout, weights = GainLayout(views), Weights.zeros(views)
    history, step_rule, converged = [weights.recorded(views)], _KestenRule(views), False
    with progress("Policy iteration", None) as advance, np.errstate(all="ignore"):
        for iteration in range(iterations):
            _run_episodes(simulator, layout.gain(weights.actor), offsets, errors, inputs)
            proposed = weights.copy()
            # The first policies may not be admissible, so they get one sweep, as in value iteration.
            sweeps = min(1 + iteration // 2, MAX_SWEEPS)
            update_agents(views, proposed, *samples, sweeps, horizon)
            if proposed.have_diverged():
                break
            weights, change = step_rule.apply(weights, proposed)
            history.append(weights.recorded(views))
            advance(1)
            converged = iteration > views.states and change <= tolerance * float(
                np.linalg.norm(weights.actor)
            )
            if converged:
                break
    return Training(weights, np.array(history), (iteration + 1) * episodes * EPISODE_STEPS, converged)


def _run_episodes(
    simulator: Simulator, gain: Sparse, offsets: Floats, errors: Floats, inputs: Floats
) -> None:
    errors[:, 0] = measured = simulator.reset(offsets)
    for step in range(EPISODE_STEPS):
        inputs[:, step] = applied = gain @ measured
        errors[:, step + 1] = measured = simulator.step(applied)


class _KestenRule:
    """Kesten's rule for step sizes: an agent shortens its steps whenever they reverse.

    That quiets sensor noise, and the swings that arise when a hub's many neighbours all react at once.
    """

    def __init__(self, views: Views) -> None:
        self._first_rows = views.first_channel * views.states
        self._rates = np.ones(views.agents)
        self._last_move = np.zeros_like(views.influence)

    def apply(self, weights: Weights, proposed: Weights) -> tuple[Weights, float]:
        """The new weights, and how far the actors moved."""
        move = proposed.actor - weights.actor
        agreement = np.add.reduceat(np.vecdot(move, self._last_move), self._first_rows[:-1])
        self._rates[agreement < 0] *= KESTEN_FACTOR
        self._last_move = move
        rates = np.repeat(self._rates, np.diff(self._first_rows))[:, None]
        critic = weights.critic + rates * (proposed.critic - weights.critic)
        return Weights(critic, weights.actor + rates * move), float(np.linalg.norm(rates * move))


@kernel
def update_agents(
    views: Views, weights: Weights, errors: Floats, inputs: Floats, sweeps: int, horizon: float
) -> None:
    """Evaluate and improve every agent's policy, in place: steps 2 and 3 of Algorithm 1.

    Columns of `errors` and `inputs` are samples, step by step, and `errors` has one step more. An agent's
    mean value is held to `horizon` steps of its mean cost.
    """
    states, samples = views.Q.shape[1], inputs.shape[1]
    for agent in range(len(views.Q)):
        first, last = views.first_channel[agent], views.first_channel[agent + 1]
        critic = weights.critic[first * states : last * states]
        view = observe(views, agent, errors)
        # Sums over the samples: of ē(k) ē(k)ᵀ, and of ē(k+1) ē(k)ᵀ.
        second_moment = moments(view, 0, view, samples)
        lagged_moment = moments(view, errors.shape[1] - samples, view, samples)
        inverse, own_inverse = invert(second_moment, len(second_moment)), invert(second_moment, states)
        transition_t = multiply(inverse, transpose(lagged_moment))
        # Only the stage cost's and the next value's action on E[ē | own error] survives the projection.
        expected = multiply(second_moment, own_inverse)
        cost = multiply(inverse, multiply(_input_cost(views, agent, inputs, view), own_inverse))
        for row in range(states):
            for column in range(states):
                cost[row, column] += views.Q[agent, row, column]
        expected_next = multiply(lagged_moment, own_inverse)
        steps = horizon * max(1.0, SHORT_STEP / _relative_change(view, states, samples))
        mean_cost = inner(cost, second_moment) + TINY
        for _ in range(sweeps):
            next_value = multiply(transition_t, value_gradient(critic, expected_next))
            discount = min(1.0, steps * mean_cost / (abs(inner(next_value, second_moment)) + TINY))
            _bellman_backup(critic, cost, next_value, discount, expected)
        _improve_policy(
            weights.actor[first * states : last * states],
            critic,
            transition_t,
            views.influence[first * states : last * states],
            views.R[views.first_member[first]],
            views.first_input[agent + 1] - views.first_input[agent],
        )


@kernel
def _input_cost(views: Views, agent: int, inputs: Floats, view: Floats) -> Floats:
    """The first columns of Σ_j U_jᵀ R_ij U_j, where U_j sums u_j ēᵀ over the samples."""
    cost = np.zeros((len(view), views.Q.shape[1]))
    first, last = views.first_channel[agent], views.first_channel[agent + 1]
    for member in range(views.first_member[first], views.first_member[last]):
        source = views.members[member]
        applied = inputs[views.first_input[source] : views.first_input[source + 1]]
        sums = moments(applied, 0, view, inputs.shape[1])
        for left in range(len(applied)):
            for right in range(len(applied)):
                for state in range(cost.shape[1]):
                    weighted = views.R[member, left, right] * sums[right, state]
                    for row in range(len(view)):
                        cost[row, state] += sums[left, row] * weighted
    return cost


@summing_kernel
def _relative_change(view: Floats, states: int, samples: int) -> float:
    """How far the agent's own error moves in a step, relative to its size."""
    moved = size = TINY
    for state in range(states):
        before, after = view[state], view[state, view.shape[1] - samples :]
        for sample in range(samples):
            moved += (after[sample] - before[sample]) ** 2
            size += before[sample] ** 2
    return math.sqrt(moved / size)


@kernel
def _bellman_backup(
    critic: Floats, cost: Floats, next_value: Floats, discount: float, expected: Floats
) -> None:
    """Set the critic to the reduced value nearest to W = cost + next value, given as W times `expected`.

    The mean value of an own error is shared between the own block and the neighbours' blocks. Where errors
    are strongly correlated, as beside a hub, the best fit makes the own block negative, and so rewards an
    agent for straying alone. So the neighbours' share is capped.
    """
    rows, states = critic.shape
    whole, shared = np.zeros((states, states)), np.zeros((states, states))
    for row in range(rows):
        for state in range(states):
            critic[row, state] = cost[row, state] + discount * next_value[row, state]
            for own in range(states):
                half = expected[row, own] * critic[row, state] / 2
                whole[own, state] += half
                whole[state, own] += half
                if row >= states:
                    shared[own, state] += 2 * half
                    shared[state, own] += 2 * half
    kept = min(1.0, MAX_NEIGHBOURS_SHARE / _relative_size(shared, whole))
    for row in range(rows):
        for state in range(states):
            if row < states:
                critic[row, state] = whole[row, state] - kept * shared[row, state]
            else:
                critic[row, state] *= kept


@kernel
def _relative_size(part: Floats, whole: Floats) -> float:
    """A bound on the eigenvalues of whole⁻¹ part."""
    ratio = multiply(invert(whole, len(whole)), part)
    return math.sqrt(abs(inner(ratio, transpose(ratio))))


@kernel
def _improve_policy(
    actor: Floats, critic: Floats, transition_t: Floats, influence: Floats, R: Floats, size: int
) -> None:
    """Φ ← Φ − ½ H⁻¹ (RΦ + GᵀPF).

    P is indefinite, so H bounds R + Gᵀ|P|G from above, by |P| ≤ (τ + P²/τ)/2 with τ = ‖PG‖/‖G‖.
    """
    PG = value_gradient(critic, influence)
    value_term, cost_term = multiply(transition_t, PG), multiply(actor, R)
    gram_G, gram_PG = multiply(transpose(influence), influence), multiply(transpose(PG), PG)
    trace_G = trace_PG = 1e-150
    for control in range(size):
        trace_G += gram_G[control, control]
        trace_PG += gram_PG[control, control]
    tau = math.sqrt(trace_PG / trace_G)
    curvature = np.zeros((size, size))
    for left in range(size):
        for right in range(size):
            bound = (tau * gram_G[left, right] + gram_PG[left, right] / tau) / 2
            curvature[left, right] = R[left, right] + bound
    inverse = invert(curvature, size)
    for row in range(len(actor)):
        for left in range(size):
            gradient = value_term[row, left] + cost_term[row, left]
            for right in range(size):
                actor[row, right] -= DAMPING * gradient * inverse[left, right]
