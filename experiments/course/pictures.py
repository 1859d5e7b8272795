"""Pictures and sliders for the lessons. Each picture shows itself, anywhere in a cell."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from classical import plotting
from classical.errors import require


def show_state(state: QuantumCircuit | Statevector, title: str = "") -> None:
    """The amplitudes that a circuit makes from |0…0⟩, beside the probabilities that they give."""
    if isinstance(state, QuantumCircuit):
        state = Statevector(state.remove_final_measurements(inplace=False))
    amplitudes = state.data
    codes = np.arange(len(amplitudes))
    with plotting.figure(1, 2, size=(9, 2.8)) as (canvas, (left, right)):
        left.bar(codes - 0.2, amplitudes.real, 0.4, label="real part")
        left.bar(codes + 0.2, amplitudes.imag, 0.4, label="imaginary part")
        left.axhline(0, color=plotting.GREY, lw=0.8)
        left.set(ylabel="amplitude", ylim=(-1.05, 1.05))
        left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
        bars = right.bar(codes, np.abs(amplitudes) ** 2, 0.7, color=plotting.GREEN)
        if len(codes) <= 8:
            right.bar_label(bars, fmt=lambda height: f"{height:.3f}" if height > 1e-9 else "", fontsize=9)
        right.set(ylabel="probability", ylim=(0, 1.1), title=title)
        for axes in (left, right):
            _label_outcomes(axes, [f"{code:0{state.num_qubits}b}" for code in codes])
    display(canvas)


def show_counts(counts: Mapping[str, int], exact: Mapping[str, float] | None = None, title: str = "") -> None:
    """The share of the shots that gave each outcome, with the exact probabilities as dots."""
    outcomes, shots = sorted({*counts, *(exact or {})}), sum(counts.values())
    places = range(len(outcomes))
    with plotting.figure(size=(6.5, 2.8)) as (canvas, axes):
        shares = [counts.get(outcome, 0) / shots for outcome in outcomes]
        axes.bar(places, shares, 0.7, label=f"{shots:,} shots")
        if exact:
            heights = [exact.get(outcome, 0) for outcome in outcomes]
            axes.plot(places, heights, "o", color=plotting.ORANGE, label="exact", clip_on=False)
        axes.set(ylabel="share of shots", title=title)
        _label_outcomes(axes, outcomes)
        canvas.legend(loc="outside right upper")
    display(canvas)


def slider(low: float, high: float, start: float, step: float | None = None) -> Any:
    """A slider that redraws when it is let go. If all three numbers are whole, so are its values."""
    widgets = require("ipywidgets", extra="course")
    is_whole = all(isinstance(number, int) for number in (low, high, start))
    widget = widgets.IntSlider if is_whole else widgets.FloatSlider
    return widget(
        value=start,
        min=low,
        max=high,
        step=step or (1 if is_whole else (high - low) / 100),
        continuous_update=False,
        layout={"width": "32em"},
    )


def _label_outcomes(axes: Any, outcomes: list[str]) -> None:
    style = {"rotation": 90, "fontsize": 8} if len(outcomes) > 8 else {"fontsize": 10}
    axes.set_xticks(range(len(outcomes)), outcomes, **style)


def display(*items: object) -> None:
    """Show figures or feedback in the notebook's current cell."""
    require("IPython.display", extra="course").display(*items)
