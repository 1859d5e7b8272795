"""Lesson 8: path integrals and control on graphs."""

import math

import numpy as np

from classical.checks import Floats

from ..questions import REVERSED, Distribution, Numbers, Question, reversed_bits
from ..variants import Draw
from .matrices import normalised

COSTLY_FAVOURED = "A wrong sign: the weights are exp(−S/λ), so that cheap paths count most."


def _weights(costs: list[float], temperature: float) -> Floats:
    return normalised(np.exp(-(np.array(costs) - min(costs)) / temperature))


def soft_minimum(draw: Draw) -> Question:
    costs, temperature = draw.reals(5, 900, 904), draw.real(0.4, 0.9)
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


def weighted_kick(draw: Draw) -> Question:
    costs, kicks, temperature = draw.reals(5, 1, 3), draw.reals(5, -0.5, 0.5), draw.real(0.4, 0.9)
    step = draw.real(0.05, 0.2)
    mean = _weights(costs, temperature) @ kicks
    return Numbers(
        {"S": costs, "first_kicks": kicks, "lam": temperature, "dt": step},
        mean / step,
        [
            (COSTLY_FAVOURED, _weights(costs, -temperature) @ kicks / step),
            ("That is the distance moved in one step. Divide by dt.", mean),
            ("The weights must add up to 1.", np.exp(-np.array(costs) / temperature) @ kicks / step),
        ],
    )


def paths_as_amplitudes(draw: Draw) -> Question:
    costs, temperature = draw.reals(4, 1, 2.5), draw.real(0.6, 1.2)
    right = _weights(costs, temperature)
    return Distribution(
        {"S": costs, "lam": temperature},
        right,
        [(REVERSED, reversed_bits(right)), (COSTLY_FAVOURED, _weights(costs, -temperature))],
    )


def _network(draw: Draw) -> tuple[Floats, Floats]:
    """A directed ring of four with one chord, pinned at agent 0."""
    graph = np.zeros((4, 4))
    graph[[1, 2, 3, 0, 3], [0, 1, 2, 3, 1]] = draw.reals(5, 0.3, 1.0, 1)
    return graph, np.array([draw.real(0.5, 1.5, 1), 0, 0, 0])


def _laplacian(graph: Floats) -> Floats:
    laplacian: Floats = np.diag(graph.sum(axis=1)) - graph
    return laplacian


def local_errors(draw: Draw) -> Question:
    (graph, pinning), states, leader = _network(draw), draw.reals(4, -3, 3, 1), draw.real(-3, 3, 1)
    to_leader = pinning * (leader - np.array(states))
    right = to_leader - _laplacian(graph) @ states
    return Numbers(
        {"W": graph.tolist(), "g": pinning.tolist(), "x": states, "leader": leader},
        right,
        [
            ("A wrong sign: each term is the other's state minus the agent's own.", -right),
            ("The leader's term is missing.", right - to_leader),
            (
                "The arrows are reversed: row i lists whom i listens to.",
                to_leader - _laplacian(graph.T) @ states,
            ),
        ],
    )


def stability(draw: Draw) -> Question:
    (graph, pinning), growth, gain = _network(draw), draw.real(0.95, 1.15), draw.real(0.3, 0.9)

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


def improve(draw: Draw) -> Question:
    growth, gain, price = draw.real(1.0, 1.3), draw.real(0.4, 0.7), draw.real(0.5, 3, 1)

    def judged(value: float) -> list[float]:
        return [value, growth * value / (price + value)]

    step_cost = 1 + price * gain**2
    return Numbers(
        {"a": growth, "k": gain, "r": price},
        judged(step_cost / (1 - (growth - gain) ** 2)),
        [
            ("That is the cost of one step. Add those of all the later steps.", judged(step_cost)),
            (
                "The cost is quadratic, so it shrinks by (a − k)² a step.",
                judged(step_cost / (1 - growth + gain)),
            ),
        ],
    )


EXERCISES = (soft_minimum, weighted_kick, paths_as_amplitudes, local_errors, stability, improve)
