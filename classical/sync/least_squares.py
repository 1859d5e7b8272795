"""Algorithm 1, repaired: least-squares policy iteration on the reduced value function.

Each iteration runs the policy for some short episodes. Then each agent, from its own view alone:

1. regresses ē(k+1) ≈ F ē(k), and the inputs that it pays for on ē(k);
2. evaluates the policy, by sweeps of Bellman's Eq. 9 projected on the reduced value function;
3. improves the policy, by a damped Newton step on its cost plus its next value.
"""

import math

import numpy as np

from ..checks import Floats
from ..compiled import kernel, summing_kernel
from ..progress import progress
from .graphs import Sparse
from .simulator import Simulator
from .views import GainLayout, Training, Views, Weights, observe, value_slope

ITERATIONS = 100
EPISODE_STEPS = 8
TOLERANCE = 2e-3
SWEEPS = 3
DAMPING = 0.5
BRAKING = 0.7
NEIGHBOURS_SHARE = 0.5
RIDGE = 1e-9
# Small networks can afford more episodes than they need, which takes out the sampling error.
AGENT_EPISODES = 8_000
EPISODES_PER_STATE = 8
DIVERGED = 1e50


def train(
    views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int | None = None
) -> Training:
    episodes = max(EPISODES_PER_STATE * max(views.states, 2), min(AGENT_EPISODES // views.agents, 1024))
    # Every iteration starts from the same offsets, so that the weights settle instead of jittering.
    offsets = generator.standard_normal((views.agents * views.states, episodes))
    errors = np.empty((len(offsets), EPISODE_STEPS + 1, episodes))
    inputs = np.empty((views.first_input[-1], EPISODE_STEPS, episodes))
    layout, weights = GainLayout(views), Weights.zeros(views)
    history, brakes = [weights.watched(views)], _Brakes(views)
    with progress("Policy iteration", None) as advance, np.errstate(all="ignore"):
        for iteration in range(iterations or ITERATIONS):
            _run_episodes(simulator, layout.gain(weights.actor), offsets, errors, inputs)
            proposed = Weights(weights.critic.copy(), weights.actor.copy())
            # The first policies may not be admissible, so they get one sweep, as in value iteration.
            sweeps = min(1 + iteration // 2, SWEEPS)
            update_agents(
                views, proposed, errors.reshape(len(errors), -1), inputs.reshape(len(inputs), -1), sweeps
            )
            if not np.abs(proposed.actor).max() + np.abs(proposed.critic).max() < DIVERGED:
                break
            weights, change = brakes.apply(weights, proposed)
            history.append(weights.watched(views))
            advance(1)
            if iteration > views.states and change <= TOLERANCE * np.linalg.norm(weights.actor):
                break
    return Training(weights, np.array(history), (iteration + 1) * episodes * EPISODE_STEPS)


def _run_episodes(
    simulator: Simulator, gain: Sparse, offsets: Floats, errors: Floats, inputs: Floats
) -> None:
    errors[:, 0] = measured = simulator.reset(offsets)
    for step in range(EPISODE_STEPS):
        inputs[:, step] = applied = gain @ measured
        errors[:, step + 1] = measured = simulator.step(applied)


class _Brakes:
    """After Kesten: an agent shortens its steps whenever they turn back.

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
        self._rates[agreement < 0] *= BRAKING
        self._last_move = move
        rates = np.repeat(self._rates, np.diff(self._first_rows))[:, None]
        braked = Weights(
            weights.critic + rates * (proposed.critic - weights.critic), weights.actor + rates * move
        )
        return braked, float(np.linalg.norm(rates * move))


@kernel
def update_agents(views: Views, weights: Weights, errors: Floats, inputs: Floats, sweeps: int) -> None:
    """Columns are samples, step by step. `errors` has one step more than `inputs`."""
    states, samples = views.Q.shape[1], inputs.shape[1]
    for agent in range(len(views.Q)):
        first, last = views.first_channel[agent], views.first_channel[agent + 1]
        critic = weights.critic[first * states : last * states]
        view = observe(views, agent, errors)
        second = _moments(view, 0, view, samples)
        following = _moments(view, errors.shape[1] - samples, view, samples)
        inverse, own_inverse = _inverse(second, len(second)), _inverse(second, states)
        transition_t = _product(inverse, _transposed(following))
        # Only the stage cost's and the next value's action on E[ē | own error] survives the projection.
        expected = _product(second, own_inverse)
        cost = _product(inverse, _product(_input_cost(views, agent, inputs, view), own_inverse))
        for row in range(states):
            for column in range(states):
                cost[row, column] += views.Q[agent, row, column]
        expected_next = _product(following, own_inverse)
        for _ in range(sweeps):
            _back_up(critic, cost, _product(transition_t, value_slope(critic, expected_next)), expected)
        _improve(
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
        speaker = views.members[member]
        heard = inputs[views.first_input[speaker] : views.first_input[speaker + 1]]
        moments = _moments(heard, 0, view, inputs.shape[1])
        for left in range(len(heard)):
            for right in range(len(heard)):
                for state in range(cost.shape[1]):
                    priced = views.R[member, left, right] * moments[right, state]
                    for row in range(len(view)):
                        cost[row, state] += moments[left, row] * priced
    return cost


@kernel
def _back_up(critic: Floats, cost: Floats, next_value: Floats, expected: Floats) -> None:
    """Set the critic to the reduced value nearest to W = cost + next value, given as W times `expected`.

    The mean value of an own error is shared between the own block and the neighbours' blocks. Where errors
    are strongly correlated, as beside a hub, the best fit makes the own block negative, and so rewards an
    agent for straying alone. So the neighbours' share is capped.
    """
    rows, states = critic.shape
    whole, shared = np.zeros((states, states)), np.zeros((states, states))
    for row in range(rows):
        for state in range(states):
            critic[row, state] = cost[row, state] + next_value[row, state]
            for own in range(states):
                half = expected[row, own] * critic[row, state] / 2
                whole[own, state] += half
                whole[state, own] += half
                if row >= states:
                    shared[own, state] += 2 * half
                    shared[state, own] += 2 * half
    kept = min(1.0, NEIGHBOURS_SHARE / _relative_size(shared, whole))
    for row in range(rows):
        for state in range(states):
            if row < states:
                critic[row, state] = whole[row, state] - kept * shared[row, state]
            else:
                critic[row, state] *= kept


@kernel
def _relative_size(part: Floats, whole: Floats) -> float:
    """A bound on the eigenvalues of whole⁻¹ part."""
    ratio = _product(_inverse(whole, len(whole)), part)
    total = 0.0
    for row in range(len(ratio)):
        for column in range(len(ratio)):
            total += ratio[row, column] * ratio[column, row]
    return math.sqrt(abs(total))


@kernel
def _improve(
    actor: Floats, critic: Floats, transition_t: Floats, influence: Floats, R: Floats, size: int
) -> None:
    """Φ ← Φ − ½ H⁻¹ (RΦ + GᵀPF).

    P is indefinite, so H bounds R + Gᵀ|P|G from above, by |P| ≤ (τ + P²/τ)/2 with τ = ‖PG‖/‖G‖.
    """
    slope = value_slope(critic, influence)
    gradient, own_cost = _product(transition_t, slope), _product(actor, R)
    reach, steepness = _product(_transposed(influence), influence), _product(_transposed(slope), slope)
    total_reach = total_steepness = 1e-150
    for control in range(size):
        total_reach += reach[control, control]
        total_steepness += steepness[control, control]
    scale = math.sqrt(total_steepness / total_reach)
    curvature = np.zeros((size, size))
    for left in range(size):
        for right in range(size):
            curvature[left, right] = (
                R[left, right] + (scale * reach[left, right] + steepness[left, right] / scale) / 2
            )
    inverse = _inverse(curvature, size)
    for row in range(len(actor)):
        for left in range(size):
            for right in range(size):
                actor[row, right] -= (
                    DAMPING * (gradient[row, left] + own_cost[row, left]) * inverse[left, right]
                )


@summing_kernel
def _moments(signals: Floats, lead: int, view: Floats, samples: int) -> Floats:
    """Σ_k signals(k + lead) view(k)ᵀ."""
    sums = np.zeros((len(signals), len(view)))
    for left in range(len(signals)):
        signal = signals[left, lead:]
        for right in range(len(view)):
            total = 0.0
            for sample in range(samples):
                total += signal[sample] * view[right, sample]
            sums[left, right] = total
    return sums


@kernel
def _product(left: Floats, right: Floats) -> Floats:
    """The first columns of `left`, as many as `right` has rows, times `right`."""
    product = np.zeros((len(left), right.shape[1]))
    for row in range(len(left)):
        for column in range(right.shape[1]):
            total = 0.0
            for inner in range(len(right)):
                total += left[row, inner] * right[inner, column]
            product[row, column] = total
    return product


@kernel
def _transposed(matrix: Floats) -> Floats:
    flipped = np.zeros((matrix.shape[1], len(matrix)))
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            flipped[column, row] = matrix[row, column]
    return flipped


@kernel
def _inverse(matrix: Floats, size: int) -> Floats:
    """Of the leading block of a positive semidefinite matrix, with a slight ridge, by Gauss and Jordan."""
    inverse = np.zeros((size, size))
    for row in range(size):
        for column in range(size):
            inverse[row, column] = matrix[row, column]
        inverse[row, row] = matrix[row, row] * (1 + RIDGE) + 1e-300
    for pivot in range(size):
        reciprocal = 1 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1.0
        for column in range(size):
            inverse[pivot, column] *= reciprocal
        for row in range(size):
            if row != pivot:
                factor = inverse[row, pivot]
                inverse[row, pivot] = 0.0
                for column in range(size):
                    inverse[row, column] -= factor * inverse[pivot, column]
    return inverse
