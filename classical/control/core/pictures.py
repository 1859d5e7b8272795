"""Figures of policies and of their paths."""

import math
from typing import Any

import numpy as np

from ... import plotting
from ...checks import Floats
from .feedback import Feedback

MAX_STATES, MAX_INPUTS, MAX_PATHS = 4, 2, 20
POINTS = 81
SHOWN = 0.98
"""The share of a picture that its colours span. A steep corner would wash out the rest."""


def plot_paths(times: Floats, states: Floats, controls: Floats) -> "plotting.Figure":
    """The first few states and inputs, each in its own panel, because their units differ."""
    middles = (times[1:] + times[:-1]) / 2
    panels = [
        (f"{label} {index}", when, history[:MAX_PATHS, :, index], colour)
        for label, when, history, most, colour in (
            ("state", times, states, MAX_STATES, plotting.BLUE),
            ("input", middles, controls, MAX_INPUTS, plotting.ORANGE),
        )
        for index in range(min(most, history.shape[2]))
    ]
    columns = 2 if len(panels) in (2, 4) else 3
    with plotting.figure(math.ceil(len(panels) / columns), columns, squeeze=False) as (canvas, grid):
        for axes, (label, when, lines, colour) in zip(grid.flat, panels, strict=False):
            axes.plot(when, lines[1:].T, color=colour, alpha=0.3, linewidth=0.8)
            axes.plot(when, lines[0], color=colour, linewidth=1.8)
            axes.set(xlabel="time", ylabel=label)
        for axes in grid.flat[len(panels) :]:
            axes.remove()
    return canvas


def plot_policy(policy: Feedback, start: Floats | None) -> "plotting.Figure":
    """The value and the controls over the region. States that are not drawn stay at `start`."""
    region, is_scalar = policy.region, len(policy.region) == 1
    spans = [(0, policy.horizon), region[0]] if is_scalar else region[:2]
    across, up = np.meshgrid(*(np.linspace(low, high, POINTS) for low, high in spans))
    x = np.tile(region.mean(1) if start is None else start, (across.size, 1))
    x[:, :2] = up.reshape(-1, 1) if is_scalar else np.c_[across.ravel(), up.ravel()]
    t = across.ravel() if is_scalar else 0.0
    controls = policy(x, t).T[:MAX_INPUTS]
    when = "" if is_scalar else " at time 0"
    with plotting.figure(1, 1 + len(controls)) as (canvas, row):
        _shade(row[0], across, up, policy.value(x, t), f"Cost-to-go{when}", cmap="viridis")
        for index, control in enumerate(controls):
            reach = np.quantile(abs(control), SHOWN) or 1
            style = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
            _shade(row[1 + index], across, up, control, f"Input {index}{when}", **style)
        for axes in row:
            axes.set(xlabel="time" if is_scalar else "state 0", ylabel="state 0" if is_scalar else "state 1")
    return canvas


def _shade(axes: Any, across: Floats, up: Floats, values: Floats, title: str, **style: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    low, high = style.get("vmin", values.min()), style.get("vmax", np.quantile(values, SHOWN))
    levels = MaxNLocator(24).tick_values(low, high)
    shades = axes.contourf(across, up, values.reshape(across.shape), levels=levels, extend="both", **style)
    axes.figure.colorbar(shades, ax=axes)
    axes.set_title(title)
