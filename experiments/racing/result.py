"""The result of `race`: who caught the prey, and after how many steps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.tasks.pursuit import Race

from ..learning.wording import rule_terms
from ..runs import Captioned, Result, Section, Table
from . import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RaceResult(Result):
    """One row of Rajagopal's Table 2.1. `races` holds the steps and the winners of each race."""

    races: Race

    @property
    def title(self) -> str:
        """The two rules."""
        return f"Pursuit: {self.settings['first']} against {self.settings['second']}"

    @property
    def origin(self) -> str:
        """That no circuit ran."""
        return "Both predators follow their best actions, which is classical. No circuit runs in a race."

    def data(self) -> dict[str, Any]:
        """The counts of wins, ties and unfinished races, and the mean number of steps."""
        races = self.races
        unfinished = len(races.steps) - races.first_wins - races.second_wins - races.ties
        return {
            "first_wins": races.first_wins,
            "second_wins": races.second_wins,
            "ties": races.ties,
            "unfinished": unfinished,
            "mean_steps": races.steps.mean(),
        }

    def introduction(self) -> list[str]:
        """The race, and who is ahead."""
        return [
            wording.question(self.settings["first"], self.settings["second"]),
            wording.finding(self.races),
        ]

    def terms(self) -> dict[str, str]:
        """The two rules, and the rows of the table."""
        return rule_terms(self.settings["first"], self.settings["second"]) | wording.TERMS

    def tables(self) -> list[Table]:
        """The same figures, as one table."""
        return [Table([(key.replace("_", " ").capitalize(), value) for key, value in self.data().items()])]

    def plot(self) -> "Figure":
        """Histograms of the steps to the catch, by winner."""
        steps, first, second = self.races
        winners = {"first alone": first & ~second, "second alone": second & ~first, "both": first & second}
        with plotting.figure() as (canvas, axes):
            bins = np.arange(0.5, np.percentile(steps, 99) + 1.5)
            for label, won in winners.items():
                axes.hist(steps[won], bins, histtype="step", linewidth=1.5, label=label)
            axes.set(xlabel="steps to the catch", ylabel="races")
            axes.legend()
        return canvas

    def sections(self) -> list[Section]:
        """The histograms."""
        return [Section("Steps to the catch", [Captioned(self.plot(), wording.CAPTION)])]

    def arrays(self) -> dict[str, Any]:
        """The steps and the winners, each of shape (races,)."""
        steps, first, second = self.races
        return {"steps": steps, "first_caught": first, "second_caught": second}
