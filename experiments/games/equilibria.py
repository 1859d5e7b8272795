"""The pure equilibria of a game, each played on the circuit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.games import GameLike, as_angle, as_game, find_equilibria
from classical.games.equilibria.search import Equilibrium
from classical.games.strategies import angle_text, profile_text
from classical.statistics import Estimate
from classical.wording import counted
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..runs import Table
from .base import MAX_ROWS, SET_NAMES, GameResult, common_fields, numbers_text
from .sampling import Sampler, pure_players

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LABELS = 6


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EquilibriaResult(GameResult):
    """The `equilibria` found, best first. `sampled` and `margins` have the shape (profiles, players)."""

    equilibria: Sequence[Equilibrium]
    closest: Equilibrium | None
    """If there is no equilibrium, the profile of least regret that the search met."""
    sampled: Floats
    """The measured payoffs of each equilibrium, or else of `closest`."""
    margins: Floats

    @property
    def title(self) -> str:
        """The game, γ, and how many equilibria were found."""
        found = "no pure equilibrium"
        if self.equilibria:
            found = counted(len(self.equilibria), "pure equilibrium", "pure equilibria")
        return (
            f"{self.game.name} at γ = {angle_text(self.settings['gamma'])}: "
            f"{found} found in {SET_NAMES[self.settings['strategies']]}"
        )

    @property
    def _profiles(self) -> Sequence[Equilibrium]:
        return self.equilibria if self.closest is None else [self.closest]

    def data(self) -> dict[str, Any]:
        """Each equilibrium with its measured payoffs, or else the closest profile."""
        entries = [
            {
                "strategies": [strategy.text for strategy in entry.strategies],
                "payoffs": entry.payoffs,
                "regret": entry.regret,
                "continuum": entry.continuum,
                "sampled_payoffs": sampled,
                "margins": margins,
            }
            for entry, sampled, margins in zip(self._profiles, self.sampled, self.margins, strict=True)
        ]
        if self.closest is None:
            return {"equilibria": entries, "closest": None}
        return {"equilibria": [], "closest": entries[0]}

    def tables(self) -> list[Table]:
        """The first equilibria, and how they were searched for."""
        rows = []
        for index, entry in enumerate(self._profiles[:MAX_ROWS]):
            name = profile_text(entry.strategies) + (" *" if entry.continuum else "")
            sampled = map(Estimate, self.sampled[index], self.margins[index])
            rows.append((name, numbers_text(entry.payoffs), ", ".join(map(str, sampled)), entry.regret))
        caption = ""
        if self.closest:
            caption = (
                "The closest profile, which is no equilibrium. A mixture may be one: check it with --play"
            )
        elif len(self.equilibria) > MAX_ROWS:
            caption = f"The {MAX_ROWS} of highest total payoff. --json lists all"
        searched = f"profiles of named strategies, and {self.settings['starts']} starts of Newton's method"
        facts = [("Searched", searched), ("Seed", str(self.settings["seed"]))]
        if any(entry.continuum for entry in self._profiles[:MAX_ROWS]):
            facts.insert(0, ("*", "one point of a continuum of equilibria"))
        return [Table(rows, ("Strategies", "Exact payoffs", "Sampled", "Regret"), caption), Table(facts)]

    def plot(self) -> "Figure":
        """Player 0's payoff against the mean of the others'."""

        def place(payoffs: Floats) -> tuple[Floats, Floats]:
            return payoffs[..., 0], payoffs[..., 1:].mean(axis=-1)

        exact = np.array([entry.payoffs for entry in self._profiles])
        labels: dict[tuple[float, ...], str] = {}
        for entry in self._profiles:
            labels.setdefault(tuple(np.round(place(entry.payoffs), 6)), profile_text(entry.strategies))
        with plotting.figure() as (canvas, axes):
            axes.plot(*place(self.game.payoffs), "s", color="0.75", ms=12, label="outcomes")
            kind = "equilibria" if self.equilibria else "closest profile"
            axes.plot(*place(exact), "o", color=plotting.ORANGE, ms=9, label=kind)
            axes.plot(*place(self.sampled), "+", color=plotting.BLUE, ms=9, label="sampled")
            if len(labels) <= MAX_LABELS and self.game.players <= 4:
                for point, text in labels.items():
                    axes.annotate(text, point, (0, 10), textcoords="offset points", ha="center", fontsize=9)
            others = "player 1's payoff" if self.game.players == 2 else "the others' mean payoff"
            axes.set(xlabel="player 0's payoff", ylabel=others)
            axes.margins(0.15)
            canvas.legend(loc="outside upper center", ncols=3)
        return canvas


@takes_backend
def search_equilibria(
    game: GameLike,
    *,
    gamma: float | str,
    strategies: str = "ewl",
    players: int | None = None,
    starts: int | None = None,
    shots: int = 4096,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    seed: int | None = None,
) -> EquilibriaResult:
    """Search `ewl` or `su2` for pure equilibria, and measure the payoffs of all in one job.

    >>> [equilibrium] = search_equilibria("prisoners-dilemma", gamma="pi/2").equilibria
    >>> [strategy.name for strategy in equilibrium.strategies]
    ['Q', 'Q']
    """
    table, angle = as_game(game, players), as_angle("gamma", gamma)
    sampler = Sampler(shots, backend, seed)
    search = find_equilibria(table, angle, strategies, starts=starts)
    profiles = search.equilibria if search.closest is None else [search.closest]
    rounds = sampler.play(table, angle, pure_players([entry.strategies for entry in profiles]))
    return EquilibriaResult(
        **common_fields(table, sampler, gamma=angle, strategies=strategies, starts=search.starts),
        equilibria=search.equilibria,
        closest=search.closest,
        sampled=rounds.sampled,
        margins=rounds.margins,
    )
