"""Paths, costs and the animation of a swarm."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.assignment.swarm import Swarm
from classical.checks import Floats

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.figure import Figure

MAX_PATHS = 150
MAX_COSTS = 300
MAX_TRAILS = 30
FRAMES = 30


def paths(swarm: Swarm, by_method: Mapping[str, Floats]) -> "Figure":
    """A panel for each method, from its positions of shape (times, agents, dimensions)."""
    columns = len(by_method) if len(by_method) <= 3 else math.ceil(len(by_method) / 2)
    rows = math.ceil(len(by_method) / columns)
    width = 6.5 if columns == 1 else 3.7
    size = (width * columns, (width * _aspect(swarm) + 0.6) * rows)
    drawn = np.arange(0, len(swarm.agents), math.ceil(len(swarm.agents) / MAX_PATHS))
    projection = _projection(swarm)
    with plotting.figure(rows, columns, size=size, squeeze=False, subplot_kw=projection) as (canvas, grid):
        for axes, (name, positions) in zip(grid.flat, by_method.items(), strict=False):
            for agent in drawn:
                axes.plot(*positions[:, agent].T, lw=0.8 if len(drawn) <= MAX_TRAILS else 0.5)
            axes.scatter(*swarm.agents[drawn].T, s=_marker_area(swarm) / 4, color="black", zorder=3, lw=0)
            _draw_targets(axes, swarm, positions)
            axes.set_title(name if len(drawn) == len(swarm.agents) else f"{name}: {len(drawn)} of the paths")
        for axes in grid.flat[len(by_method) :]:
            axes.set_axis_off()
    return canvas


def costs(by_method: Mapping[str, Floats], optimum: float | None) -> "Figure":
    """Each method's cost in each run, beside the optimum J*."""
    with plotting.figure(size=(7, 1.3 + 0.5 * len(by_method))) as (canvas, axes):
        rng = np.random.default_rng(0)
        for row, values in enumerate(by_method.values()):
            shown = values[:MAX_COSTS]
            axes.scatter(shown, row + rng.uniform(-0.25, 0.25, len(shown)), s=14, alpha=0.6, lw=0)
            axes.vlines(values.mean(), row - 0.38, row + 0.38, color="black", label=None if row else "mean")
        if optimum is not None:
            axes.axvline(optimum, color=plotting.GREY, ls="--", label="J*")
        axes.set_yticks(range(len(by_method)), list(by_method))
        axes.set(xlabel="cost of a run", ylim=(len(by_method) - 0.4, -0.6))
        canvas.legend(loc="outside right upper")
    return canvas


def animation(swarm: Swarm, times: Floats, positions: Floats, name: str) -> "Animation":
    """One run, from its positions of shape (times, agents, dimensions). A notebook shows it in a player."""
    from matplotlib.animation import FuncAnimation

    class Playable(FuncAnimation):
        def _repr_html_(self) -> str:
            return self.to_jshtml()

    size = (4.6, 4.6 * _aspect(swarm) + 0.6)  # Small enough to be read on a phone.
    with plotting.figure(size=size, subplot_kw=_projection(swarm)) as (canvas, axes):
        _draw_targets(axes, swarm, positions)
        trailed = positions.shape[1] if positions.shape[1] <= MAX_TRAILS else 0
        trails = [axes.plot(*positions[:1, agent].T, lw=0.8)[0] for agent in range(trailed)]
        diameter, colour = 0.75 * math.sqrt(_marker_area(swarm)), "black" if trails else plotting.BLUE
        (dots,) = axes.plot(*positions[0].T, "o", ms=diameter, mew=0, color=colour)
        title = axes.set_title(name)
        # Laying the figure out again for each frame would take most of the time.
        canvas.draw_without_rendering()
        canvas.set_layout_engine(None)

    def show(frame: int) -> list[Any]:
        shown = [positions[frame], *(positions[: frame + 1, agent] for agent in range(trailed))]
        for line, points in zip([dots, *trails], shown, strict=True):
            set_data = line.set_data_3d if points.shape[1] == 3 else line.set_data
            set_data(*points.T)
        title.set_text(f"{name}, t = {times[frame]:.3g}")
        return [dots, *trails, title]

    frames = np.linspace(0, len(times) - 1, FRAMES).round().astype(int).tolist()
    return Playable(canvas, show, frames=frames + frames[-1:] * 4, interval=125)


def _draw_targets(axes: Any, swarm: Swarm, positions: Floats) -> None:
    area = _marker_area(swarm)
    width = math.sqrt(area) / 8
    axes.scatter(*swarm.targets.T, s=area, facecolors="none", edgecolors=plotting.GREY, lw=width)
    points = np.concatenate([positions.reshape(-1, positions.shape[2]), swarm.targets])
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.06 * (high - low).max() + 1e-9 * np.abs(points).max() or 1.0
    for axis, lowest, highest in zip("xyz", low - margin, high + margin, strict=False):
        axes.set(**{f"{axis}lim": (lowest, highest)})
    axes.set_aspect("equal")


def _marker_area(swarm: Swarm) -> float:
    return float(np.clip(12_000 / len(swarm.targets), 2, 70))


def _aspect(swarm: Swarm) -> float:
    spans = np.ptp(np.concatenate([swarm.agents, swarm.targets]), axis=0)
    return float(np.clip(spans[1] / spans[0], 0.4, 1)) if len(spans) == 2 and spans[0] else 0.9


def _projection(swarm: Swarm) -> dict[str, str]:
    return {"projection": "3d"} if swarm.agents.shape[1] == 3 else {}
