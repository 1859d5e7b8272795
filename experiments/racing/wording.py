"""What the report of `race` says: its question, its finding, its terms and its caption."""

from classical.tasks.pursuit import Race
from classical.wording import counted

from ..runs.content import cell_text

SIGNIFICANCE = 0.05
TERMS = {
    "First wins, Second wins": "The races in which that predator alone caught the prey.",
    "Ties": "The races in which both caught it in the same step.",
    "Unfinished": "The races that were called off at the step limit.",
    "Mean steps": "The mean length of all races, the unfinished ones included.",
}
CAPTION = (
    "Each outline counts the races that ended after so many steps, by who caught the prey. More area means "
    "more races, and further left means quicker catches. Unfinished races and the longest 1% are left out."
)


def question(first: str, second: str) -> str:
    """The race, and the rule that trained each predator."""
    return (
        "Which of two trained predators is the better hunter? Both chase the same prey, which moves at "
        f"random on a grid, and each always takes the move that it rates best. The first learnt with the "
        f"rule {first}, and the second with {second}."
    )


def finding(races: Race) -> str:
    """The wins, and by a sign test whether the lead is more than chance."""
    from scipy.stats import binomtest

    first, second = races.first_wins, races.second_wins
    if first == second:
        verdict = "Neither is ahead."
    elif binomtest(first, first + second).pvalue >= SIGNIFICANCE:
        verdict = "So small a lead may be chance."
    else:
        verdict = (
            f"The {'first' if first > second else 'second'} is ahead by more than chance explains. That "
            "compares these two agents: trained again, their rules may rank otherwise."
        )
    return (
        f"Of {counted(len(races.steps), 'race')}, the first won {first:,} and the second {second:,}, with "
        f"{counted(races.ties, 'tie')}. The mean number of steps was {cell_text(races.steps.mean())}. "
        f"{verdict}"
    )
