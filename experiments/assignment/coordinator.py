"""The step-by-step interface: positions and time in, controls out."""

import contextlib
import reprlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from classical.assignment.live import LiveRun, Observation, compile_auto
from classical.assignment.swarm import HORIZON, MAX_MAGNITUDE, VARIANCE, checked_points, checked_swarm
from classical.checks import Bools, Floats, Ints, finite_array, one_of, real_number, resolve_seed
from classical.errors import InputError

from .inputs import ArrayOrFile, load_layout
from .methods import METHODS, checked_tuning, refusal, run_method, runner_for

if TYPE_CHECKING:
    from qcircuits.running import Backend


class Coordinator:
    """Steers the agents of your own simulator, or your robots, for one run. The options are `assign`'s.

    Making it compiles its code and solves for the starting points, so that the first step is like any other.

    >>> import numpy as np
    >>> positions = np.array([[0.0, 0.0], [1.0, 0.0]])
    >>> coordinator = Coordinator(positions, [[1, 5], [0, 5]], variance=0, horizon=1)
    >>> for step in range(100):
    ...     positions += 0.01 * coordinator.controls(positions, 0.01 * step)
    >>> positions.round(1).tolist()
    [[0.0, 5.0], [1.0, 5.0]]
    >>> _ = coordinator.controls(positions, 1.0, targets=[[1, 6], [0, 6]], active=[True, False])
    >>> coordinator.assignment.tolist()
    [1, -1]
    """

    def __init__(
        self,
        agents: ArrayOrFile,
        targets: ArrayOrFile,
        *,
        method: str = "auto",
        variance: float = VARIANCE,
        horizon: float = HORIZON,
        dt: float | None = None,
        max_speed: float | None = None,
        beta: int = 1,
        gain: float | None = None,
        gain_offset: float | None = None,
        shots: int = 10,
        backend: "Backend" = "aer",
        seed: int | None = None,
    ) -> None:
        starts, ends, *_ = load_layout(agents, targets, allow_degrees=False)
        swarm = checked_swarm(
            starts, ends, variance=variance, horizon=horizon, dt=dt, beta=beta, max_speed=max_speed
        )
        self.method, self.seed = one_of("method", method, METHODS), resolve_seed(seed)
        tuning = checked_tuning(swarm, shots, gain, gain_offset)
        runner = runner_for([method], backend, self.seed)
        if reason := refusal(method, swarm, runner):
            raise InputError(reason)
        if METHODS[method].circuit and runner is not None and runner.queued:
            raise InputError(
                f"A step cannot wait in the queue of {runner.name}, and the shots that your positions will "
                "need cannot be forecast. Use assign there, or a local backend here."
            )
        steering, self._shots = run_method(method, swarm, tuning, runner, self.seed, lambda new: new(1))
        if method == "auto":
            compile_auto(swarm)
        self._run = LiveRun(swarm, steering, METHODS[method].matcher)

    @property
    def shots_used(self) -> int:
        """How many measured shots have steered the agents so far."""
        return self._shots().used

    @property
    def assignment(self) -> Ints:
        """Each agent's target at the last call, or −1 if it is spare or lost. Shape (agents,).

        While agents hedge between targets, this is the conflict-free choice that is nearest to their aims.
        """
        return self._run.assignment()

    def controls(
        self,
        positions: ArrayLike,
        time: float,
        targets: ArrayLike | None = None,
        active: ArrayLike | None = None,
    ) -> Floats:
        """Each agent's velocity command (Eq. 170), shaped like `positions`: (agents, dimensions).

        A call that is refused changes nothing.

        Args:
            positions: Where the agents are. A lost agent's row is ignored, and may be NaN.
            time: In seconds from the start. Steps may be uneven. After the horizon, agents hold position.
            targets: Where the targets are now, in their first order. None leaves them where they last were.
            active: For each agent, False if it is lost. None leaves them as they last were.
        """
        last = self._run.last
        time = real_number("time", time, 0, MAX_MAGNITUDE)
        if time < last.time:
            raise InputError(
                f"time went back from {last.time} to {time}. Make a new Coordinator for a new run."
            )
        flags = last.active if active is None else _checked_flags(active, len(last.active))
        points = _checked_like("positions", positions, last.positions, flags)
        ends = last.targets if targets is None else _checked_like("targets", targets, last.targets)
        if not METHODS[self.method].matcher and not (flags.all() and np.array_equal(ends, last.targets)):
            raise InputError(f"{self.method} takes no moving targets or lost agents. Use auto or hungarian.")
        return self._run.controls(Observation(time, points, ends, flags))


def _checked_flags(active: ArrayLike, agents: int) -> Bools:
    flags = finite_array("active", active)
    if flags.shape != (agents,) or not ((flags == 0) | (flags == 1)).all():
        raise InputError(
            f"active must be True or False for each of the {agents:,} agents, not {reprlib.repr(active)}."
        )
    return flags.astype(bool)


def _checked_like(name: str, value: ArrayLike, last: Floats, used: Bools | None = None) -> Floats:
    """Points of the same shape as `last`, whose rows stand in for those that are not `used`."""
    if used is not None and not used.all():
        with contextlib.suppress(TypeError, ValueError):  # The checks below say what is wrong.
            if np.shape(value) == last.shape:
                value = np.where(used[:, None], value, last)
    points = finite_array(name, value)
    if points.shape != last.shape:
        raise InputError(f"{name} must keep the shape {last.shape}, not {points.shape}.")
    return checked_points(name, points, len(last))
