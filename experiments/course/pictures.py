"""Pictures and sliders for the lessons. Each picture shows itself, anywhere in a cell."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from classical import plotting
from classical.checks import Floats, Ints
from classical.errors import require

from .programs import Complexes

MAX_BARS = 16


class _Bars(NamedTuple):
    """The amplitudes to draw, their labels, and a note on those that are left out."""

    amplitudes: Complexes
    labels: list[str]
    note: str = ""


def show_state(state: QuantumCircuit | Statevector, title: str = "") -> None:
    """The amplitudes that a circuit makes from |0…0⟩, beside the probabilities that they give.

    Beyond four qubits, the outcomes that have the commonest amplitude share one bar. If that leaves too many,
    only the likeliest are drawn. A line under the picture says which it is.
    """
    if isinstance(state, QuantumCircuit):
        state = Statevector(state.remove_final_measurements(inplace=False))
    amplitudes, labels, note = _bars(state)
    places = np.arange(len(labels))
    # A state that is spread over many outcomes would be flat on the scale of the others.
    top = np.abs(amplitudes).max() if note else 1
    with plotting.figure(1, 2, size=(9, 3.4 if note else 2.8)) as (canvas, (left, right)):
        left.bar(places - 0.2, amplitudes.real, 0.4, label="real part")
        left.bar(places + 0.2, amplitudes.imag, 0.4, label="imaginary part")
        left.axhline(0, color=plotting.GREY, lw=0.8)
        left.set(ylabel="amplitude", ylim=(-1.05 * top, 1.05 * top))
        left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
        bars = right.bar(places, np.abs(amplitudes) ** 2, 0.7, color=plotting.GREEN)
        if len(places) <= 8:
            digits = ".3g" if note else ".3f"
            right.bar_label(
                bars, fmt=lambda height: f"{height:{digits}}" if height > 1e-9 else "", fontsize=9
            )
        right.set(ylabel="probability", ylim=(0, 1.1 * top**2), title=title)
        for axes in (left, right):
            _label_outcomes(axes, labels)
        if note:
            canvas.supxlabel(note, fontsize=10)
    display(canvas)


def show_counts(counts: Mapping[str, int], exact: Mapping[str, float] | None = None, title: str = "") -> None:
    """The share of the shots that gave each outcome, with the exact probabilities as dots.

    Of more than `MAX_BARS` outcomes, only the likeliest are drawn.
    """
    every, shots = sorted({*counts, *(exact or {})}), sum(counts.values())
    shares = np.array([counts.get(outcome, 0) / shots for outcome in every])
    heights = np.array([(exact or {}).get(outcome, 0) for outcome in every])
    shown = _largest(np.maximum(shares, heights))
    places = range(len(shown))
    with plotting.figure(size=(6.5, 2.8)) as (canvas, axes):
        axes.bar(places, shares[shown], 0.7, label=f"{shots:,} shots")
        if exact:
            axes.plot(places, heights[shown], "o", color=plotting.ORANGE, label="exact", clip_on=False)
        axes.set(ylabel="share of shots", title=title)
        if len(shown) < len(every):
            axes.set_xlabel(_likeliest_note(shares, shown))
        _label_outcomes(axes, [every[index] for index in shown])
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


def _bars(state: Statevector) -> _Bars:
    amplitudes = state.data

    def strings(codes: Iterable[int]) -> list[str]:
        return [f"{code:0{state.num_qubits}b}" for code in codes]

    if len(amplitudes) <= MAX_BARS:
        return _Bars(amplitudes, strings(range(len(amplitudes))))
    values, repeats = np.unique(amplitudes.round(9), return_counts=True)
    common = values[repeats.argmax()]
    (codes,) = np.nonzero(np.abs(amplitudes - common) > 1e-8)
    if len(codes) >= MAX_BARS:
        probabilities = np.abs(amplitudes) ** 2
        codes = _largest(probabilities)
        return _Bars(amplitudes[codes], strings(codes), _likeliest_note(probabilities, codes))
    label, which = ("others", "the other") if len(codes) else ("all", "the")
    note = f"“{label}” stands for each of {which} {len(amplitudes) - len(codes):,} outcomes, which are alike"
    return _Bars(np.append(amplitudes[codes], common), [*strings(codes), label], note)


def _largest(probabilities: Floats) -> Ints:
    """The indices of the `MAX_BARS` largest, in rising order."""
    return np.sort(np.argsort(-probabilities.round(12), kind="stable")[:MAX_BARS])


def _likeliest_note(probabilities: Floats, shown: Ints) -> str:
    total = probabilities[shown].sum()
    return f"The {len(shown)} likeliest of {len(probabilities):,} outcomes, with {total:.1%} of the total"


def _label_outcomes(axes: Any, outcomes: list[str]) -> None:
    is_crowded = sum(len(outcome) + 1 for outcome in outcomes) > 36
    axes.set_xticks(range(len(outcomes)), outcomes, rotation=90 if is_crowded else 0, fontsize=10)


def display(*items: object) -> None:
    """Show figures or feedback in the notebook's current cell."""
    require("IPython.display", extra="course").display(*items)
