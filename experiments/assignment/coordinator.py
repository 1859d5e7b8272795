"""The step-by-step interface: positions and time in, controls out."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from classical.assignment.swarm import DT, HORIZON, MAX_AGENTS, VARIANCE, checked_points, checked_swarm
from classical.checks import Floats, one_of, real_number, resolve_seed
from classical.errors import InputError

from .inputs import ArrayOrFile, load_layout
from .methods import METHODS, checked_tuning, refusal, run_method, runner_for

if TYPE_CHECKING:
    from qcircuits.running import Backend


class Coordinator:
    """Steers the agents of your own simulator, or your robots, for one run. The options are `assign`'s.

    >>> import numpy as np
    >>> positions = np.array([[0.0, 0.0], [1.0, 0.0]])
    >>> coordinator = Coordinator(positions, [[1, 5], [0, 5]], variance=0, horizon=1)
    >>> for step in range(100):
    ...     positions += 0.01 * coordinator.controls(positions, 0.01 * step)
    >>> positions.round(1).tolist()
    [[0.0, 5.0], [1.0, 5.0]]
    """

    def __init__(
        self,
        agents: ArrayOrFile,
        targets: ArrayOrFile,
        *,
        method: str = "auto",
        variance: float = VARIANCE,
        horizon: float = HORIZON,
        dt: float = DT,
        beta: int = 1,
        gain: float | None = None,
        gain_offset: float | None = None,
        shots: int = 10,
        backend: "Backend" = "aer",
        seed: int | None = None,
    ) -> None:
        starts, ends, _ = load_layout(agents, targets, allow_degrees=False)
        swarm = checked_swarm(starts, ends, variance=variance, horizon=horizon, dt=dt, beta=beta)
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
        self._steering, self._shots = run_method(method, swarm, tuning, runner, self.seed, lambda new: new(1))
        self._swarm = swarm
        self._time: float | None = None

    @property
    def shots_used(self) -> int:
        """How many measured shots have steered the agents so far."""
        return self._shots().used

    def controls(self, positions: ArrayLike, time: float) -> Floats:
        """Each agent's velocity command (Eq. 170), shaped like `positions`: (agents, dimensions).

        `time` is in seconds from the start. Rules that learn advance by the time since the last call.
        """
        swarm, points = self._swarm, checked_points("positions", positions, MAX_AGENTS)
        if points.shape != swarm.agents.shape:
            raise InputError(
                f"positions must have the agents' shape, {swarm.agents.shape}, not {points.shape}."
            )
        time = min(real_number("time", time, 0, swarm.horizon * (1 + 1e-9)), swarm.horizon)
        if self._time is not None and time < self._time:
            raise InputError(
                f"time went back from {self._time:g} to {time:g}. Make a new Coordinator for a new run."
            )
        elapsed = swarm.dt if self._time is None else time - self._time
        self._time = time
        remaining = swarm.remaining(time)
        controls: Floats = (self._steering.aims(points[None], remaining, elapsed)[0] - points) / remaining
        return controls
