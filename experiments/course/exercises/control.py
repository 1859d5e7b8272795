"""Lesson 8: path integrals and control on graphs."""

import math

import numpy as np

from classical.checks import Floats

from ..mistakes import (
    REVERSED,
    Formula,
)
from ..questions import Distribution, Numbers, Question
from ..variants import PortableRandom
from .matrices import normalised

COSTLY_FAVOURED = "A wrong sign: the weights are exp(−S/λ), so that cheap paths count most."


def _weights(costs: list[float], temperature: float) -> Floats:
    return normalised(np.exp(-(np.array(costs) - min(costs)) / temperature))


def soft_minimum(rng: PortableRandom) -> Question:
    """8a: the value −λ·log mean exp(−S/λ) of paths with the costs S."""
    costs, temperature = rng.decimals(5, 900, 904), rng.decimal(0.4, 0.9)
    excess = -temperature * math.log(np.exp(-(np.array(costs) - min(costs)) / temperature).mean())
    right = min(costs) + excess
    return Numbers(
        {"S": costs, "lam": temperature},
        right,
        [
            ("That is the plain mean: the cost of not steering at all.", np.mean(costs)),
            ("That is the hard minimum, but noise keeps you from holding to the best path.", min(costs)),
            ("Take the mean inside the logarithm, not the sum.", right - temperature * math.log(len(costs))),
            ("Add back the cost that you subtracted.", excess),
        ],
    )


def path_integral_control(rng: PortableRandom) -> Question:
    """8b: the control, as the weighted mean of the first noise increments over dt."""
    costs, increments, temperature = rng.decimals(5, 1, 3), rng.decimals(5, -0.5, 0.5), rng.decimal(0.4, 0.9)
    step = rng.decimal(0.05, 0.2)
    mean = _weights(costs, temperature) @ increments
    return Numbers(
        {"S": costs, "first_kicks": increments, "lam": temperature, "dt": step},
        mean / step,
        [
            (COSTLY_FAVOURED, _weights(costs, -temperature) @ increments / step),
            ("That is the distance moved in one step. Divide by dt.", mean),
            ("The weights must add up to 1.", np.exp(-np.array(costs) / temperature) @ increments / step),
        ],
    )


def paths_as_amplitudes(rng: PortableRandom) -> Question:
    """8c: a circuit that samples paths by their weights exp(−S/λ)."""
    costs, temperature = rng.decimals(4, 1, 2.5), rng.decimal(0.6, 1.2)
    right = _weights(costs, temperature)

    def shares(high: float, after_zero: float, after_one: float) -> Floats:
        """From the chance that qubit 1 is 1, and those of qubit 0 for each value of qubit 1."""
        given = np.array([after_zero, after_one])
        return np.ravel(np.transpose([1 - given, given]) * [[1 - high], [high]])

    chances = [right[2:].sum(), right[1] / right[:2].sum(), right[3] / right[2:].sum()]
    return Distribution(
        {"S": costs, "lam": temperature},
        right,
        [(COSTLY_FAVOURED, _weights(costs, -temperature))],
        formula=Formula(shares, chances, by_rotation=True),
        separated=[REVERSED],
    )


def _network(rng: PortableRandom) -> tuple[Floats, Floats]:
    """A directed ring of four with one chord, pinned at agent 0."""
    graph = np.zeros((4, 4))
    graph[[1, 2, 3, 0, 3], [0, 1, 2, 3, 1]] = rng.decimals(5, 0.3, 1.0, 1)
    return graph, np.array([rng.decimal(0.5, 1.5, 1), 0, 0, 0])


def _laplacian(graph: Floats) -> Floats:
    return np.asarray(np.diag(graph.sum(axis=1)) - graph)


def local_errors(rng: PortableRandom) -> Question:
    """8d: each agent's local tracking error on a graph."""
    (graph, pinning), states, leader = _network(rng), rng.decimals(4, -3, 3, 1), rng.decimal(-3, 3, 1)
    to_leader = pinning * (leader - np.array(states))
    right = to_leader - _laplacian(graph) @ states
    transposed = to_leader - _laplacian(graph.T) @ states
    return Numbers(
        {"W": graph.tolist(), "g": pinning.tolist(), "x": states, "leader": leader},
        right,
        [
            ("A wrong sign: each term is the other's state minus the agent's own.", -right),
            ("The leader's term is missing.", right - to_leader),
            ("The arrows are reversed: row i lists whom i listens to.", transposed),
        ],
    )


def stability(rng: PortableRandom) -> Question:
    """8e: the spectral radius of the closed loop aI − k(L + G)."""
    (graph, pinning), growth, gain = _network(rng), rng.decimal(0.95, 1.15), rng.decimal(0.3, 0.9)

    def radius(coupling: Floats) -> float:
        return float(np.abs(np.linalg.eigvals(growth * np.eye(4) - gain * coupling)).max())

    coupling = _laplacian(graph) + np.diag(pinning)
    return Numbers(
        {"W": graph.tolist(), "g": pinning.tolist(), "a": growth, "k": gain},
        radius(coupling),
        [
            ("A wrong sign: the feedback is subtracted.", radius(-coupling)),
            ("The pinning gains are missing from the diagonal.", radius(_laplacian(graph))),
            ("The degrees are the sums of the rows of W.", radius(_laplacian(graph.T).T + np.diag(pinning))),
        ],
    )


def policy_iteration(rng: PortableRandom) -> Question:
    """8f: one step of policy iteration for a scalar system: the value, and the new gain."""
    growth, gain, control_weight = rng.decimal(1.0, 1.3), rng.decimal(0.4, 0.7), rng.decimal(0.5, 3, 1)

    def improved(value: float) -> list[float]:
        return [value, growth * value / (control_weight + value)]

    step_cost = 1 + control_weight * gain**2
    unsquared = improved(step_cost / (1 - growth + gain))
    return Numbers(
        {"a": growth, "k": gain, "r": control_weight},
        improved(step_cost / (1 - (growth - gain) ** 2)),
        [
            ("That is the cost of one step. Add those of all the later steps.", improved(step_cost)),
            ("The cost is quadratic, so it shrinks by (a − k)² a step.", unsquared),
        ],
    )


EXERCISES = (
    soft_minimum,
    path_integral_control,
    paths_as_amplitudes,
    local_errors,
    stability,
    policy_iteration,
)
