"""The choice of a rule and its options, checked against the table of rules."""

from dataclasses import dataclass
from typing import Any

from ..checks import one_of, positive_number, real_number
from ..errors import InputError
from .rules import RULES
from .rules.protocol import Rule
from .rules.q_learning import NAMED_RATES
from .rules.users import MarkingRule, UsersRule

GAMMA = 0.99


def default_gamma(horizon: float) -> float:
    """0.99, unless a task needs a longer horizon 1 / (1 − γ) than its 100 steps."""
    return max(GAMMA, 1 - 1 / max(horizon, 1))


@dataclass(frozen=True)
class RuleSettings:
    """A rule's name, the discount γ, and its options. One that the rule does not take is None."""

    rule: str
    gamma: float
    alpha: float | str | None = None
    exploration: float | None = None
    decay: float | None = None

    @classmethod
    def of(cls, rule: str = "auto", gamma: float = GAMMA, **options: Any) -> "RuleSettings":
        """Checked settings. An option that is None takes the rule's default."""
        defaults = RULES[one_of("rule", rule, RULES)].defaults
        given = {name: value for name, value in options.items() if value is not None}
        if unknown := [name for name in given if name not in defaults]:
            name = unknown[0]
            takers = ", ".join(other for other, entry in RULES.items() if name in entry.defaults)
            raise InputError(f"The rule {rule} has no {name} to set. Leave it out, or use one of: {takers}.")
        if isinstance(given.get("alpha"), str) and isinstance(defaults["alpha"], str):
            one_of("alpha, if not a number,", given["alpha"], NAMED_RATES)
        elif "alpha" in given:
            given["alpha"] = positive_number("alpha", real_number("alpha", given["alpha"], 0, 1))
        if "exploration" in given:
            highest = RULES[rule].max_exploration
            given["exploration"] = real_number("exploration", given["exploration"], 0, highest)
        if "decay" in given:
            given["decay"] = positive_number("decay", given["decay"])
        return cls(rule, real_number("gamma", gamma, 0, 1), **(defaults | given))

    @property
    def is_built_in(self) -> bool:
        """Whether the rule is one of `RULES`, and not a user's."""
        return self.rule in RULES

    @property
    def uses_circuit(self) -> bool:
        """Whether the rule's decisions are draws from Grover selections."""
        return not self.is_built_in or RULES[self.rule].uses_circuit

    def new_rule(self, states: int, actions: int, users_rule: MarkingRule | None = None) -> Rule | UsersRule:
        """The rule before any step."""
        if not self.is_built_in:
            return UsersRule.new(self.rule, users_rule, states, actions)
        entry = RULES[self.rule]
        return entry.new(
            states, actions, self.gamma, **{name: getattr(self, name) for name in entry.defaults}
        )
