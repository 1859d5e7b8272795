"""Rajagopal, Figures 2.1 and 2.2: the probability of one marked action of four, after a Grover iteration."""

import math
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.checks import Floats, Ints
from classical.grover import Choice, Schedule, marked_probability, paper_phases
from qcircuits.grover import PHI1, PHI2, decode_actions, grover_circuit
from qcircuits.running import open_runner

from ..exhibit import Exhibit, Setup, drawing
from ..findings import claim, curve, proportion

CHOICE = Choice.of(4, 0)


def both_phases(setup: Setup) -> Exhibit:
    """Figure 2.1: sampled probabilities against Eq. 44, over the oracle's φ1 and the diffusion's φ2."""
    side, shots = setup.size(41, 21), setup.size(1024, 256)
    phases = np.linspace(0, 2 * math.pi, side)
    phi1, phi2 = (grid.ravel() for grid in np.meshgrid(phases, phases))
    exact, counts = _measure(setup, phi1, phi2, shots)
    others = np.repeat((1 - exact[:, None]) / 3, 3, axis=1)

    def draw(row: Any) -> None:
        panels = {"Eq. 44": exact, "Sampled": counts[:, 0] / shots}
        for axes, (title, values) in zip(row, panels.items(), strict=True):
            mesh = axes.pcolormesh(phases, phases, values.reshape(side, side), vmin=0, vmax=1)
            axes.set(title=title, xlabel="φ1")
        row[0].set_ylabel("φ2")
        axes.figure.colorbar(mesh, ax=row, label="probability of the marked action")

    findings = [
        curve("Probability of the marked action", "Eq. 44", counts[:, 0], shots, exact),
        curve("Probability of each other action", "a third of the rest", counts[:, 1:], shots, others),
    ]
    method = f"Both phases run from 0 to 2π, on a {side}×{side} grid."
    caption = (
        "The brighter a point, the likelier the marked action is with those two phases. Compare the "
        "formula's panel with the sampled one: without noise, they differ only by the grain of a limited "
        "number of shots."
    )
    return Exhibit(method, findings, [drawing(draw, caption, 1, 2, sharey=True)], _circuit)


def one_parameter(setup: Setup) -> Exhibit:
    """Figure 2.2: the same where Eq. 46 sets both phases from one parameter φ."""
    shots, goodness = setup.size(16_384, 4096), np.linspace(0.3, 1, 15)
    phi1, phi2 = np.array([paper_phases(value) for value in goodness]).T
    exact, counts = _measure(setup, phi1, phi2, shots)
    shares = counts[:, 0] / shots
    rises = np.diff(shares[::2])

    def draw(axes: Any) -> None:
        fine = np.linspace(0, 1, 201)
        closed = [marked_probability(CHOICE.share, Schedule(1, *paper_phases(value))) for value in fine]
        axes.axvspan(0, 0.3, color="#e8ecf1", label="below Eq. 46's range")
        axes.plot(fine, closed, color=plotting.ORANGE, label="Eq. 44 and 46")
        axes.plot(goodness, shares, "o", color=plotting.BLUE, ms=4, label="sampled")
        axes.set(xlabel="φ", ylabel="probability of the marked action")
        axes.legend()

    findings = [
        curve("Probability of the marked action", "Eq. 44 and 46", counts[:, 0], shots, exact),
        proportion("Probability at φ = 0.3", 0.25, int(counts[0, 0]), shots),
        claim("Smallest rise for a step of 0.1 in φ", "a higher φ amplifies more", rises.min(), above=0),
    ]
    caption = (
        "See whether the sampled dots lie on the formula's curve, and rise with φ. One action of four is "
        "marked, so 0.25 is pure chance. The dissertation does not use the shaded range."
    )
    return Exhibit("Eq. 46 sets both phases from φ.", findings, [drawing(draw, caption)], _circuit)


def _circuit() -> QuantumCircuit:
    return grover_circuit(CHOICE.actions, CHOICE.marked)


def _measure(setup: Setup, phi1: Floats, phi2: Floats, shots: int) -> tuple[Floats, Ints]:
    """For each pair of phases, the marked action's exact probability and the counts of all four."""
    seed = setup.seed_for("amplitudes", len(phi1))
    exact = np.array([CHOICE.probabilities(Schedule(1, *pair)) for pair in zip(phi1, phi2, strict=True)])
    runner = open_runner(setup.backend, seed)
    if runner is None:
        return exact[:, 0], np.random.default_rng(seed).multinomial(shots, exact)
    actions = decode_actions(runner.sample(_circuit(), shots, {PHI1.name: phi1, PHI2.name: phi2}), CHOICE)
    return exact[:, 0], (actions[..., None] == np.arange(CHOICE.actions)).sum(axis=1)
