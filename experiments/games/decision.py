"""The quantum decision model (Rajagopal, Eq. 158–162), measured beside its closed form."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit

from classical import plotting
from classical.arguments import flag
from classical.checks import Floats, Ints, whole_number
from classical.errors import InputError, option
from classical.games import as_angle
from classical.games.decision import decision_state
from classical.games.equilibria.thresholds import MAX_GAMMA
from classical.games.payoffs import outcome_names
from classical.games.strategies import angle_text
from classical.statistics import Estimate, counted_estimates
from qcircuits.games import decision_circuit
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Captioned, Result, Section, Table, provenance
from ..runs.noise import MITIGATED_TERM
from .base import label_angles
from .sampling import Sampler
from .sweep import MAX_POINTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTCOMES = outcome_names(2)
CHOOSES_C = np.array([1.0, 1.0, 0.0, 0.0])
MAX_LISTED_POINTS = 9


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecisionResult(Result):
    """`exact` and `counts` have a row for each γ in `gammas`, and the columns CC, CD, DC and DD."""

    gammas: Floats
    exact: Floats
    counts: Ints
    mitigated: Floats | None = None

    @property
    def probability(self) -> Floats:
        """Eq. 161, for each γ: that player 0, who meant to defect, chooses C. It is sin²(γ/2)."""
        return np.asarray(self.exact @ CHOOSES_C)

    @property
    def sampled(self) -> list[Estimate]:
        """The measured share of C at each γ."""
        means, margins = counted_estimates(self.counts, CHOOSES_C)
        return list(map(Estimate, means.tolist(), margins.tolist()))

    @property
    def title(self) -> str:
        """The model, and the imagined θ."""
        theta = angle_text(self.settings["theta"])
        return f"Quantum decision model, imagining the other player at θ = {theta}"

    @property
    def origin(self) -> str:
        """The backend, and what the circuit models."""
        return (
            f"The counts came from {provenance(self.settings['backend'])}; ± is a 95% interval. "
            "The circuit models one player's belief. A biased coin would give the same choices."
        )

    def data(self) -> dict[str, Any]:
        """A sweep gives lists where one γ gives numbers."""
        rows = slice(None) if self.settings["sweep"] else 0
        means, margins = np.array(self.sampled)[rows].T
        return {
            "gamma": self.gammas[rows],
            "exact": dict(zip(OUTCOMES, self.exact[rows].T, strict=True)),
            "counts": dict(zip(OUTCOMES, self.counts[rows].T, strict=True)),
            **(
                {}
                if self.mitigated is None
                else {"mitigated": dict(zip(OUTCOMES, self.mitigated[rows].T, strict=True))}
            ),
            "probability": self.probability[rows],
            "sampled_probability": means,
            "margin": margins,
        }

    def tables(self) -> list[Table]:
        """Exact and sampled probabilities, at up to nine values of γ."""
        shown = np.unique(np.linspace(0, len(self.gammas) - 1, MAX_LISTED_POINTS).round().astype(int))
        sampled = self.sampled
        rows = [
            (angle_text(float(self.gammas[i])), self.probability[i], sampled[i], *self.counts[i])
            for i in shown
        ]
        table = Table(rows, ("γ", "Exact Pr(C)", "Sampled", *(f"Count of {name}" for name in OUTCOMES)))
        if self.mitigated is not None:
            table = table.with_column("Mitigated Pr(C)", (self.mitigated[shown] @ CHOOSES_C).tolist())
        return [table, Table([("Seed", str(self.settings["seed"]))])]

    def plot(self) -> "Figure":
        """The sampled shares on the curve sin²(γ/2)."""
        curve = np.linspace(min(0, *self.gammas), max(MAX_GAMMA, *self.gammas), 200)
        exact = np.abs(decision_state(curve, self.settings["theta"])) ** 2 @ CHOOSES_C
        means, margins = np.nan_to_num(self.sampled, posinf=0).T
        with plotting.figure() as (canvas, axes):
            axes.plot(curve, exact, color=plotting.ORANGE, label="exact: sin²(γ/2)")
            axes.errorbar(
                self.gammas, means, margins, fmt="o", ms=4, lw=1, color=plotting.BLUE, label="sampled"
            )
            axes.set(xlabel="belief γ", ylabel="probability that player 0 chooses C")
            if np.ptp(curve) == MAX_GAMMA:
                label_angles(axes.xaxis)
            axes.legend()
        return canvas

    def introduction(self) -> list[str]:
        """The model, and the chance of C at the last γ."""
        at = "At the sweep's end, where" if self.settings["sweep"] else "Where"
        return [
            "People often cooperate (C) in a prisoner's dilemma although defecting (D) pays more. This model "
            "describes that with two qubits: one for a player who means to defect, and one for the other "
            "player as the first imagines them. The belief γ entangles the two. How often does the player "
            "then cooperate?",
            f"The model's chance of C is sin²(γ/2). {at} γ = {angle_text(float(self.gammas[-1]))}, that is "
            f"{self.probability[-1]:.5g}, and the sampled share was {self.sampled[-1]}.",
        ]

    def terms(self) -> dict[str, str]:
        """The symbols and the table's columns."""
        return {
            "γ": "How strongly the player believes the two choices to be linked, as an angle. 0 is not at "
            "all.",
            "θ": "The move that the other player is imagined to make, from 0 (C) to π (D).",
            "Pr(C)": "The probability that the player cooperates: exact by the formula, or sampled from "
            "shots, which are single runs of the circuit.",
            "CC, CD, DC, DD": "The player's choice, then the imagined other's.",
            **({} if self.mitigated is None else MITIGATED_TERM),
        }

    def sections(self) -> list[Section]:
        """The plot and the circuit."""
        plot = Captioned(
            self.plot(),
            "The curve is the model's chance of cooperating as the belief grows. Look at how near to it the "
            "sampled shares lie, which are drawn with their 95% intervals.",
        )
        circuit = Captioned(
            self.logical_circuit(),
            "The upper wire is the player, and the lower the imagined other. Each is measured: 0 is C, and 1 "
            "is D.",
        )
        return [Section("Results", [plot]), Section("Circuit", [circuit])]

    def logical_circuit(self) -> QuantumCircuit:
        """The circuit of Eq. 160. In a sweep, γ stays a parameter."""
        names = ["theta"] if self.settings["sweep"] else ["theta", "gamma"]
        return decision_circuit().assign_parameters({name: self.settings[name] for name in names})


@recorded_as("game", game="decision")
@takes_backend
def decide(
    *,
    gamma: float | str | None = None,
    sweep: bool = False,
    theta: float | str = math.pi,
    points: int = 41,
    shots: int = 4096,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: bool = False,
    seed: int | None = None,
) -> DecisionResult:
    """A player who means to defect, with the belief γ, imagines the other playing U(θ, 0). θ = π is D.

    >>> decide(gamma="pi/2").probability.round(12).tolist()
    [0.5]
    """
    if flag("sweep", sweep) == (gamma is not None):
        raise InputError(
            f"The decision model needs either {option('gamma')}, or {option('sweep')} for all γ."
        )
    belief = None if gamma is None else as_angle("gamma", gamma)
    other = as_angle("theta", theta)
    points = whole_number("points", points, 2, MAX_POINTS) if sweep else 1
    gammas = np.linspace(0, MAX_GAMMA, points) if belief is None else np.array([belief])
    exact = (np.abs(decision_state(gammas, other)) ** 2).round(15)
    sampler = Sampler(shots, backend, seed, mitigate=mitigate)
    settings = {"game": "decision", "gamma": belief, "sweep": sweep, "theta": other, "points": points}
    counts, mitigated = sampler.count(decision_circuit(), {"gamma": gammas, "theta": other}, exact)
    return DecisionResult(
        settings={**settings, **sampler.settings},
        gammas=gammas,
        exact=exact,
        counts=counts,
        mitigated=mitigated,
    )
