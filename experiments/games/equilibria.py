"""The pure or mixed equilibria of a game, each played on the circuit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.games import GameLike, Mixture, StrategyLike, as_angle, as_strategies, find_equilibria
from classical.games.equilibria.mixed import MixedEquilibrium, mixed_equilibria
from classical.games.equilibria.responses import STRATEGY_SETS, best_responses
from classical.games.equilibria.search import Equilibrium
from classical.games.strategies import Strategy, angle_text, profile_text
from classical.statistics import Estimate
from classical.wording import counted
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Table
from . import wording
from .base import (
    MAX_ROWS,
    SET_NAMES,
    ChannelLike,
    GameResult,
    common_fields,
    number_texts,
    numbers_text,
    paid_text,
    refereed_game,
)
from .regret import MeasuredRegret, measured_regrets, measured_regrets_among, measures_regret
from .sampling import Sampler, profile_players

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LABELS = 6


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EquilibriaResult(GameResult):
    """The `equilibria` found, best first. `sampled` and `margins` have the shape (profiles, players)."""

    equilibria: Sequence[Equilibrium | MixedEquilibrium]
    closest: Equilibrium | None
    """If there is no equilibrium, the profile of least regret that the search met."""
    sampled: Floats
    """The measured payoffs of each equilibrium, or else of `closest`."""
    margins: Floats
    measured_regret: Sequence[MeasuredRegret]
    """That of each of the first 16 profiles in the game that the backend plays, if it was measured."""

    @property
    def title(self) -> str:
        """The game, γ, and how many equilibria were found."""
        found = "no pure equilibrium"
        if self.equilibria:
            found = counted(len(self.equilibria), "pure equilibrium", "pure equilibria")
        return (
            f"{self.game_text} at γ = {angle_text(self.settings['gamma'])}: "
            f"{found} found among {SET_NAMES[self.settings['strategies']]}"
        )

    @property
    def _profiles(self) -> Sequence[Equilibrium | MixedEquilibrium]:
        return self.equilibria if self.closest is None else [self.closest]

    def data(self) -> dict[str, Any]:
        """Each equilibrium with its measured payoffs, or else the closest profile."""
        entries: list[dict[str, Any]] = [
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
        for described, regret in zip(entries, self.measured_regret, strict=False):
            described["measured_regret"] = regret.data()
        if self.closest is None:
            return {"equilibria": entries, "closest": None}
        return {"equilibria": [], "closest": entries[0]}

    def tables(self) -> list[Table]:
        """The first equilibria, and how they were searched for."""
        rows = []
        for index, entry in enumerate(self._profiles[:MAX_ROWS]):
            name = profile_text(entry.strategies) + (" *" if entry.continuum else "")
            sampled = map(Estimate, self.sampled[index], self.margins[index])
            payoffs = numbers_text(entry.payoffs), ", ".join(map(str, sampled))
            rows.append((name, *payoffs, entry.regret, *self.measured_regret[index : index + 1]))
        caption = ""
        if self.closest:
            caption = (
                "The closest profile, which is no equilibrium. A mixture may be one: check it with --play"
            )
        elif len(self.equilibria) > MAX_ROWS:
            caption = f"The {MAX_ROWS} of highest total payoff. --json lists all"
        header, facts = ["Strategies", "Exact payoffs", "Sampled", self.regret_label], self._facts()
        if self.measured_regret:
            header.append("Measured regret")
        else:
            facts += self.unmeasured_regret()
        return [Table(rows, header, caption), Table([*facts, ("Seed", str(self.settings["seed"]))])]

    def question(self) -> str:
        """Whether the game has a stable profile."""
        return "Is there an equilibrium: a move for each player, from which nobody gains by switching alone?"

    def finding(self) -> str:
        """How many were found, and the first one's payoffs."""
        first = self._profiles[0]
        profile, game = profile_text(first.strategies), f"the game{self._without_noise}"
        if not self.equilibria:
            return (
                f"The search found none in {game}. It came closest with {profile}, where a player still "
                f"gains {first.regret:.5g} by switching. Players who mix their moves at random may have one."
            )
        found = counted(len(self.equilibria), "equilibrium", "equilibria")
        which = "It is" if len(self.equilibria) == 1 else "The first in the table is"
        return (
            f"The search found {found} of {game}. {which} {profile}, which pays "
            f"{paid_text(number_texts(first.payoffs))}. {self._scope()}"
        )

    def _scope(self) -> str:
        narrow = " With a move that has a third angle, a player might still gain."
        return "A search can miss some." + (narrow if self.settings["strategies"] == "ewl" else "")

    def terms(self) -> dict[str, str]:
        """Those of every game, the set of moves, equilibria and the regret."""
        terms = super().terms() | wording.EQUILIBRIUM | wording.REGRET | self._search_terms()
        return terms | (wording.MEASURED_REGRET if self.measured_regret else {})

    def _search_terms(self) -> dict[str, str]:
        name = self.settings["strategies"]
        return {
            name: wording.SETS[name],
            "Newton's method": "Refines a random profile towards an equilibrium.",
        }

    def caption(self) -> str:
        """How to read the plane of payoffs."""
        dots = (
            "Each orange dot is an equilibrium"
            if self.equilibria
            else "The orange dot is the closest profile"
        )
        return (
            f"{dots}, and a cross is its sampled payoffs. Grey squares are the plain outcomes, such as all "
            "answering C. Further right is better for player 0, and higher is better for the rest."
        )

    def _facts(self) -> list[tuple[str, str]]:
        searched = f"profiles of named strategies, and {self.settings['starts']} starts of Newton's method"
        facts = [("Searched", searched)]
        if any(entry.continuum for entry in self._profiles[:MAX_ROWS]):
            facts.insert(0, ("*", "one point of a continuum of equilibria"))
        return facts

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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MixedEquilibriaResult(EquilibriaResult):
    """The extreme `equilibria` among mixtures of a finite set. `MixedEquilibria` describes the rest."""

    equilibria: Sequence[MixedEquilibrium]
    strategies: Sequence[Strategy]
    convex_sets: Sequence[Sequence[int]]
    equivalent: Sequence[Sequence[Strategy]]

    @property
    def title(self) -> str:
        """The game, γ, and how many equilibria there are."""
        extreme = "extreme " if self.convex_sets else ""
        found = counted(len(self.equilibria), f"{extreme}equilibrium", f"{extreme}equilibria")
        return (
            f"{self.game_text} at γ = {angle_text(self.settings['gamma'])}: "
            f"{found} among mixtures of {', '.join(map(str, self.strategies))}"
        )

    def data(self) -> dict[str, Any]:
        """Each equilibrium with its weights, and with its regret if players may leave the set."""
        entries, gamma = super().data()["equilibria"], self.settings["gamma"]
        for described, entry in zip(entries, self.equilibria, strict=True):
            described["weights"] = entry.weights
            for name in STRATEGY_SETS:
                replies = best_responses(self.game, gamma, entry.strategies, name)
                described[f"regret_in_{name}"] = max(reply.regret for reply in replies)
        equivalent = [[strategy.text for strategy in group] for group in self.equivalent]
        return {"equilibria": entries, "convex_sets": self.convex_sets, "equivalent": equivalent}

    def question(self) -> str:
        """Which mixtures are stable."""
        return (
            f"If each player draws a move at random from {', '.join(map(str, self.strategies))}, which "
            "chances make an equilibrium, so that neither gains by switching alone?"
        )

    def _scope(self) -> str:
        between = " Some averages of these are equilibria too, as marked with *." if self.convex_sets else ""
        return f"Only switches among the listed moves count.{between}"

    def _search_terms(self) -> dict[str, str]:
        return {
            "Vertex enumeration": "An exhaustive method. Where equilibria fill a whole range, it lists the "
            "range's corners, which are called extreme."
        }

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("Method", "vertex enumeration, which misses none. Regrets count switches within the set")]
        for first, *others in self.equivalent:
            facts.append(
                (f"{first} stands for", f"{', '.join(map(str, others))} too, with the same outcomes here")
            )
        for indices in self.convex_sets[:MAX_ROWS]:
            rows = ", ".join(str(index + 1) for index in indices)
            facts.append(("*", f"every average of the mixtures in rows {rows} is an equilibrium too"))
        return facts


@recorded_as("game", equilibria=True)
@takes_backend
def search_equilibria(
    game: GameLike,
    *,
    gamma: float | str,
    strategies: str = "ewl",
    players: int | None = None,
    channel: ChannelLike | None = None,
    entangler: str | None = None,
    measure_regret: bool = False,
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
    table, angle = refereed_game(game, players, channel, entangler), as_angle("gamma", gamma)
    sampler = Sampler(shots, backend, seed)
    search = find_equilibria(table, angle, strategies, starts=starts)
    entries = search.equilibria if search.closest is None else [search.closest]
    profiles = [[Mixture((strategy,)) for strategy in entry.strategies] for entry in entries]
    rounds = sampler.play(table, angle, profile_players(profiles))
    measured = []
    if measures_regret(measure_regret, sampler):
        measured = measured_regrets(sampler, table, angle, profiles[:MAX_ROWS], rounds, [strategies])
    return EquilibriaResult(
        **common_fields(table, sampler, gamma=angle, strategies=strategies, starts=search.starts),
        equilibria=search.equilibria,
        closest=search.closest,
        sampled=rounds.sampled,
        margins=rounds.margins,
        measured_regret=[regrets[strategies] for regrets in measured],
    )


@recorded_as("game", equilibria=True)
@takes_backend
def enumerate_equilibria(
    game: GameLike,
    *,
    gamma: float | str,
    mixed: str | Sequence[StrategyLike],
    players: int | None = None,
    channel: ChannelLike | None = None,
    entangler: str | None = None,
    measure_regret: bool = False,
    shots: int = 4096,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    seed: int | None = None,
) -> MixedEquilibriaResult:
    """Find all equilibria of two players who mix the strategies in `mixed`, and measure them in one job.

    >>> len(enumerate_equilibria("battle-of-the-sexes", gamma=0, mixed=["C", "D"]).equilibria)
    3
    """
    table, angle = refereed_game(game, players, channel, entangler), as_angle("gamma", gamma)
    strategies = as_strategies(mixed, table.referee.strategy_type)
    sampler = Sampler(shots, backend, seed)
    found = mixed_equilibria(table, angle, strategies)
    profiles = [entry.strategies for entry in found.equilibria]
    rounds = sampler.play(table, angle, profile_players(profiles))
    measured = []
    if measures_regret(measure_regret, sampler):
        measured = measured_regrets_among(sampler, table, angle, profiles[:MAX_ROWS], rounds, strategies)
    return MixedEquilibriaResult(
        **common_fields(table, sampler, gamma=angle, mixed=[strategy.text for strategy in strategies]),
        **found._asdict(),
        strategies=strategies,
        closest=None,
        sampled=rounds.sampled,
        margins=rounds.margins,
        measured_regret=measured,
    )
