"""Our stability certificate: the closed loop's spectral radius, or rollouts from random offsets.

The reduced value function is indefinite, so a learner's convergence proves nothing. Every policy is checked.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ...checks import Floats, Ints
from ..graphs import Sparse
from ..model import Model
from ..simulator import Simulator
from .rollouts import EXPLODED, RESOLUTION, Motion, fastest_rate, max_samples, motion

MARGIN = 1e-9
ROLLOUTS = 4
SETTLED = 0.01
ACCEPTABLE_PEAK = 1e3
# Budgets of arithmetic. Eigenvalues come first where they are cheap, and last where a rollout cannot decide.
CHEAP_EIGENVALUE_WORK, MAX_EIGENVALUE_WORK = 250**3, 2500**3
MAX_SIMULATOR_STEPS = 2_000_000


@dataclass(frozen=True)
class Certificate:
    """Whether the closed loop is stable, and how that was decided."""

    stable: bool
    method: str
    """`eigenvalues` or `rollout`."""
    spectral_radius: float | None
    """Of the closed loop, where eigenvalues were computed."""
    peak_amplification: float
    """The largest offset from the leader at any step, over the largest at the start, from random starts."""
    evidence: str

    @property
    def is_acceptable(self) -> bool:
        """Stable, with a peak amplification of at most `ACCEPTABLE_PEAK`."""
        return self.stable and self.peak_amplification <= ACCEPTABLE_PEAK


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
    start = generator.standard_normal((model.network.size, ROLLOUTS))
    radius = spectral_radius(model, gain, CHEAP_EIGENVALUE_WORK)
    if radius is not None and radius > 1 + MARGIN:
        rollout = _Rollout(False, 0, math.inf)
    else:
        rollout = _roll_out(motion(model, gain, start), SETTLED)
    if radius is None and not rollout.settled and math.isfinite(rollout.peak):
        radius = spectral_radius(model, gain, MAX_EIGENVALUE_WORK)
    if radius is None:
        return Certificate(rollout.settled, "rollout", None, rollout.peak, _describe(rollout))
    objection = ""
    if 1 - MARGIN <= radius < 1:
        objection = f", within {MARGIN:g} of 1, where rounding cannot tell decay from none. Lengthen the step"
    elif not radius < 1:
        objection = ", not below 1"
    elif math.isinf(rollout.peak):
        objection = f", but {_describe(rollout)}"
    evidence = f"the closed loop's spectral radius is {radius:.6g}{objection}"
    return Certificate(not objection, "eigenvalues", radius, rollout.peak, evidence)


def confirm(
    certificate: Certificate, model: Model, gain: Sparse, simulator: Simulator, generator: np.random.Generator
) -> Certificate:
    """A certificate on an identified model stands only if the errors also die out on the simulator itself."""
    if not certificate.stable:
        return certificate
    shape = (model.network.size, ROLLOUTS)
    simulator.reset(np.zeros(shape))
    noise = np.linalg.norm(simulator.step(np.zeros((gain.shape[0], ROLLOUTS))), axis=0).max()
    # The plant is linear, so starting far out puts the threshold well above the noise.
    amplitude = max(1.0, 1e5 * noise)
    start = simulator.reset(amplitude * generator.standard_normal(shape))
    threshold = amplitude * SETTLED * min(1.0, model.network.laplacian.diagonal().min())
    steps = min(max_samples(model) * max(RESOLUTION / fastest_rate(model, gain), 1), MAX_SIMULATOR_STEPS)
    rollout = _roll_out(_on_simulator(simulator, gain, start, int(steps)), threshold)
    link = "and" if rollout.settled else "but"
    evidence = f"on the identified model {certificate.evidence}, {link} on the simulator {_describe(rollout)}"
    return replace(certificate, stable=rollout.settled, evidence=evidence)


def spectral_radius(model: Model, gain: Sparse, max_work: float = math.inf) -> float | None:
    """The closed loop's, or None if the cube of its blocks' sizes is above `max_work`.

    The closed loop is block triangular in the graph's strongly connected components. Taking each alone is
    faster, and on a long chain it is also the only way to get accurate eigenvalues.
    """
    network = model.network
    _, component_of_agent = csgraph.connected_components(network.weights, connection="strong")
    component = np.repeat(component_of_agent, network.states)
    sizes = np.bincount(component)
    if (sizes.astype(float) ** 3).sum() > max_work:
        return None
    feedback = _diagonal_blocks(model.B @ gain, component) @ _diagonal_blocks(model.C, component)
    loop = (model.A + feedback).tocoo()
    if not np.isfinite(loop.data).all():
        return math.inf
    # Each state's place within its own component.
    place, first_states = np.empty_like(component), np.repeat(np.cumsum(sizes) - sizes, sizes)
    place[np.argsort(component, kind="stable")] = np.arange(len(component)) - first_states
    radius = 0.0
    for size in np.unique(sizes):
        number = np.cumsum(sizes == size) - 1
        chosen = sizes[component[loop.row]] == size
        rows, columns = loop.row[chosen], loop.col[chosen]
        blocks = np.zeros((number[-1] + 1, size, size))
        blocks[number[component[rows]], place[rows], place[columns]] = loop.data[chosen]
        radius = max(radius, float(np.abs(np.linalg.eigvals(blocks)).max()))
    return radius


def _diagonal_blocks(matrix: Sparse, component: Ints) -> Sparse:
    """The matrix without its entries between different components."""
    entries = matrix.tocoo()
    kept = component[entries.row] == component[entries.col]
    return sparse.csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), matrix.shape)


def _on_simulator(simulator: Simulator, gain: Sparse, errors: Floats, steps: int) -> Motion:
    for step in range(steps):
        yield step, errors
        errors = simulator.step(gain @ errors)


def _roll_out(run: Motion, threshold: float) -> _Rollout:
    with np.errstate(all="ignore"):
        step, start = next(run)
        first = peak = np.abs(start).max()
        for step, current in run:
            largest = max(current.max(), -current.min())
            if not largest < EXPLODED:
                return _Rollout(False, step, math.inf)
            peak = max(peak, largest)
            if largest < threshold and np.linalg.norm(current) < threshold:
                return _Rollout(True, step, float(peak / first))
    return _Rollout(False, step, float(peak / first))


def _describe(rollout: _Rollout) -> str:
    if rollout.settled:
        return f"random errors died out in {rollout.steps:,} steps"
    fate = f"passed {EXPLODED:g}" if math.isinf(rollout.peak) else "had not died out"
    return f"random errors {fate} after {rollout.steps:,} steps"
