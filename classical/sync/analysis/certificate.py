"""Whether a policy synchronises the network, and how far errors grow first.

The reduced value function is indefinite, so a learner's convergence proves nothing. Every policy is checked.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ...checks import Floats, Ints
from ..graphs import Sparse
from ..model import Model
from ..simulator import Simulator

MARGIN = 1e-9
PROBES = 4
SETTLED = 0.01
EXPLODED = 1e30
# Budgets of arithmetic. Eigenvalues come first where they are cheap, and last where a rollout cannot decide.
CHEAP_EIGENVALUES, DEAR_EIGENVALUES = 250**3, 2500**3
ROLLOUT_WORK = 4e9
MIN_STEPS, MAX_STEPS = 2_000, 50_000


@dataclass(frozen=True)
class Certificate:
    stable: bool
    method: str
    """`eigenvalues` or `rollout`."""
    spectral_radius: float | None
    """Of the closed loop, where eigenvalues were computed."""
    peak_amplification: float
    """The largest offset from the leader at any step, over the largest at the start, from random starts."""
    evidence: str


class _Rollout(NamedTuple):
    settled: bool
    steps: int
    peak: float


def certify(model: Model, gain: Sparse, generator: np.random.Generator) -> Certificate:
    """Check u = K ε on a model, by eigenvalues or by rolling out random offsets.

    An unstable mode with a unit left eigenvector w keeps the norm of a rollout from δ at or above |wᴴδ|. For
    Gaussian δ that is below 0.01 with probability under 0.012, whatever the size. So the chance that an
    unstable policy passes all four rollouts is under 2e-8.
    """
    start = generator.standard_normal((model.network.size, PROBES))

    def roll_out() -> _Rollout:
        return _roll_out(
            lambda offsets: model.step(offsets, gain @ (model.C @ offsets)), start, model, SETTLED
        )

    radius = spectral_radius(model, gain, CHEAP_EIGENVALUES)
    rollout = _Rollout(False, 0, math.inf) if radius is not None and radius > 1 + MARGIN else roll_out()
    if radius is None and not rollout.settled and math.isfinite(rollout.peak):
        radius = spectral_radius(model, gain, DEAR_EIGENVALUES)
    if radius is None:
        return Certificate(rollout.settled, "rollout", None, rollout.peak, _account(rollout))
    objection = ""
    if not radius < 1 - MARGIN:
        objection = ", not below 1"
    elif math.isinf(rollout.peak):
        objection = f", but {_account(rollout)}"
    evidence = f"the closed loop's spectral radius is {radius:.6g}{objection}"
    return Certificate(not objection, "eigenvalues", radius, rollout.peak, evidence)


def confirm(
    certificate: Certificate, model: Model, gain: Sparse, simulator: Simulator, generator: np.random.Generator
) -> Certificate:
    """A certificate on an identified model stands only if the errors also die out on the simulator itself."""
    if not certificate.stable:
        return certificate
    shape = (model.network.size, PROBES)
    simulator.reset(np.zeros(shape))
    noise = np.linalg.norm(simulator.step(np.zeros((gain.shape[0], PROBES))), axis=0).max()
    # The plant is linear, so starting far out puts the threshold well above the noise.
    amplitude = max(1.0, 1e5 * noise)
    start = simulator.reset(amplitude * generator.standard_normal(shape))
    threshold = amplitude * SETTLED * min(1.0, model.network.laplacian.diagonal().min())
    rollout = _roll_out(lambda errors: simulator.step(gain @ errors), start, model, threshold)
    link = "and" if rollout.settled else "but"
    evidence = f"on the identified model {certificate.evidence}, {link} on the simulator {_account(rollout)}"
    return replace(certificate, stable=rollout.settled, evidence=evidence)


def spectral_radius(model: Model, gain: Sparse, most_work: float = math.inf) -> float | None:
    """The closed loop's, or None if the cube of its blocks' sizes is above `most_work`.

    The closed loop is block triangular in the graph's strongly connected parts. Taking each part alone is
    faster, and on a long chain it is also the only way to get accurate eigenvalues.
    """
    network = model.network
    _, part_of_agent = csgraph.connected_components(network.weights, connection="strong")
    part = np.repeat(part_of_agent, network.states)
    sizes = np.bincount(part)
    if (sizes.astype(float) ** 3).sum() > most_work:
        return None
    loop = (model.A + _within(model.B @ gain, part) @ _within(model.C, part)).tocoo()
    if not np.isfinite(loop.data).all():
        return math.inf
    place = np.empty_like(part)
    place[np.argsort(part, kind="stable")] = np.arange(len(part)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    radius = 0.0
    for size in np.unique(sizes):
        number = np.cumsum(sizes == size) - 1
        chosen = sizes[part[loop.row]] == size
        rows, columns = loop.row[chosen], loop.col[chosen]
        blocks = np.zeros((number[-1] + 1, size, size))
        blocks[number[part[rows]], place[rows], place[columns]] = loop.data[chosen]
        radius = max(radius, float(np.abs(np.linalg.eigvals(blocks)).max()))
    return radius


def _within(matrix: Sparse, part: Ints) -> Sparse:
    entries = matrix.tocoo()
    kept = part[entries.row] == part[entries.col]
    return sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), matrix.shape)


def _roll_out(advance: Callable[[Floats], Floats], start: Floats, model: Model, threshold: float) -> _Rollout:
    most_steps = int(np.clip(ROLLOUT_WORK / (PROBES * model.C.nnz), MIN_STEPS, MAX_STEPS))
    current, first = start, np.abs(start).max()
    peak = first
    with np.errstate(all="ignore"):
        for step in range(1, most_steps + 1):
            current = advance(current)
            largest = max(current.max(), -current.min())
            if not largest < EXPLODED:
                return _Rollout(False, step, math.inf)
            peak = max(peak, largest)
            if largest < threshold and np.linalg.norm(current) < threshold:
                return _Rollout(True, step, float(peak / first))
    return _Rollout(False, most_steps, float(peak / first))


def _account(rollout: _Rollout) -> str:
    if rollout.settled:
        return f"random errors died out in {rollout.steps:,} steps"
    fate = f"passed {EXPLODED:g}" if math.isinf(rollout.peak) else "had not died out"
    return f"random errors {fate} after {rollout.steps:,} steps"
