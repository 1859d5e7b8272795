"""With few states, a table can hold what the critic misses of the cost-to-go.

A sweep goes back from the horizon. From each node it takes one step along each of a few weighted paths,
under the corrected control, and adds the corrected value where they end. The weights are those of Gauss and
Hermite, so nothing is random.
"""

import itertools
import math
from dataclasses import replace

import numpy as np

from ..checks import Floats, Ints
from .arrays import to_numpy
from .critic import Critic
from .lattice import Lattice
from .rollout import roll_out, steering
from .system import System
from .table import Table

MAX_COEFFICIENTS, MIN_FRAMES = 3e5, 64
DOUBTFUL = 0.15
"""The share of nodes at which the critic's own control is tried too."""
WILD = 0.3
"""How far misses outside the region may pass those inside, in the critic's size."""
BATCH = 6000
HERMITE_POINTS, HERMITE_WEIGHTS = np.sqrt(3) * np.array([-1, 0, 1]), np.array([1, 4, 1]) / 6


def paths_per_node(system: System, critic: Critic) -> int:
    """How many paths of one step a sweep follows from each node."""
    return len(_grid(critic)) * len(_quadrature(system, critic)[0])


def tabulated(system: System, critic: Critic, lattice: Lattice) -> Critic:
    """`critic` with a table of what it misses of the least cost."""
    grid, sweep = _grid(critic), _Sweep(system, critic, lattice)
    frames = [sweep.spline]
    most_frames = max(MAX_COEFFICIENTS / sweep.spline.size, MIN_FRAMES)
    frame_numbers = np.floor(most_frames * critic.layout.clock.importance(grid).cumsum())
    is_kept = np.diff(frame_numbers, prepend=-1) > 0
    for step in reversed(range(len(grid) - 1)):
        sweep.step_back(grid[step : step + 2, None])
        if is_kept[step]:
            frames.append(sweep.spline)
    # Single precision is enough for a correction, and halves a saved policy.
    coefficients = system.tensor(np.array(frames[::-1], dtype=np.float32))
    return replace(critic, table=Table(lattice, grid[[*is_kept, True]], coefficients))


class _Sweep:
    def __init__(self, system: System, critic: Critic, lattice: Lattice) -> None:
        self._system, self._critic, self._lattice = system, critic, lattice
        self._weights, self._kicks = _quadrature(system, critic)
        self._nodes, end = system.tensor(lattice.nodes), np.array([system.problem.horizon])
        self._is_inside = lattice.within(critic.layout.region)
        self._controls = system.law(critic.gradient_at(self._nodes, critic.at(end)))
        self._misses = np.zeros(len(self._nodes))
        misses = to_numpy(system.terminal_cost(self._nodes) - critic.value_at(self._nodes, end))
        self._misses = self._tamed(misses, end)
        self.spline = lattice.spline(self._misses)

    def step_back(self, window: Floats) -> None:
        table = Table(self._lattice, window[1], self._system.tensor(self.spline[None]))
        corrected, everywhere = replace(self._critic, table=table), np.arange(len(self._nodes))
        # Swapping the two kicks at every step cancels the skew that they have alone.
        self._kicks = self._kicks[::-1]
        misses, controls = self._try(corrected, corrected, everywhere, window)
        # Beside a ridge the table's control can feed on its own ripples. The critic's caps what that costs.
        doubtful = np.argsort(misses - self._misses)[-int(DOUBTFUL * len(misses)) :]
        safer, safe_controls = self._try(self._critic, corrected, doubtful, window)
        is_safer = np.isfinite(safer) & ~(misses[doubtful] <= safer)
        misses[doubtful[is_safer]], controls[doubtful[is_safer]] = safer[is_safer], safe_controls[is_safer]
        self._controls = self._system.tensor(np.nan_to_num(controls, posinf=0, neginf=0))
        self._misses = self._damped(self._tamed(misses, window[0]), window)
        self.spline = self._lattice.spline(self._misses)

    def _tamed(self, misses: Floats, time: Floats) -> Floats:
        """Outside the region, paths may blow up or meet a pole. A spline would carry that far inside."""
        misses = np.where(np.isfinite(misses), misses, self._misses)
        inside, slack = misses[self._is_inside], WILD * float(self._critic.at(time).size)
        return misses.clip(inside.min() - slack, inside.max() + slack) if len(inside) else misses

    def _damped(self, misses: Floats, window: Floats) -> Floats:
        """Ripples run against the flow, and only noise wears them down. This does what upwinding would."""
        system = self._system
        drift = system.drift(self._nodes, system.tensor(window[0].repeat(len(misses))))
        speeds = abs(to_numpy((drift + self._controls @ system.B.T).nan_to_num(0, 0, 0)))
        crossed = speeds * np.diff(window[:, 0]) / self._lattice.spacing
        shares = np.minimum(crossed, 1 / system.problem.states)
        damped: Floats = misses - (shares * self._lattice.ripples(misses)).sum(1)
        return damped

    def _try(self, pilot: Critic, later: Critic, nodes: Ints, window: Floats) -> tuple[Floats, Floats]:
        """From each of the nodes, the mean cost that the critic misses, and the mean control."""
        system, copies = self._system, len(self._weights)
        steer, kicks = steering(system, pilot, window), self._kicks * np.sqrt(np.diff(window, axis=0))
        misses, controls = [], []
        for part in np.array_split(nodes, math.ceil(len(nodes) * copies / BATCH)):
            x, guess = self._nodes[part], self._controls[part].repeat(copies, 1)
            times, noise = window.repeat(len(guess), 1), kicks[None].repeat(len(x), 2)
            paths = roll_out(system, steer, x.repeat(copies, 1), times, noise, guess)
            costs = (paths.costs[0] + later.value_at(paths.states[-1], window[1])).view(copies, -1)
            misses.append(self._weights @ to_numpy(costs - self._critic.value_at(x, window[0])))
            controls.append(np.tensordot(self._weights, to_numpy(paths.controls.view(copies, len(x), -1)), 1))
        return np.concatenate(misses), np.concatenate(controls)


def _grid(critic: Critic) -> Floats:
    return critic.layout.clock.grid(critic.layout.clock.finest)


def _quadrature(system: System, critic: Critic) -> tuple[Floats, Floats]:
    """The weight of each path, and its two kicks in a step of length 1, as (2, paths, n).

    The kicks' sum has a normal's moments up to the fifth. Their difference matters less, and has two.
    """
    scales = critic.layout.scales
    axes, spreads, _ = np.linalg.svd(system.diffusion / scales[:, None], full_matrices=False)
    directions = (axes * spreads).T[spreads > 1e-6 * spreads[0]] * scales
    choices = np.array(list(itertools.product(range(3), repeat=len(directions))), dtype=int)
    total = HERMITE_POINTS[choices]
    difference = (total**2 - 1) / np.sqrt(2)
    kicks = np.array([total + difference, total - difference]) / 2 @ directions
    return HERMITE_WEIGHTS[choices].prod(1), kicks
