"""The rules by name: their options, their defaults, and a fresh state for each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import one_of, positive_number, real_number
from ..errors import InputError
from .dispatch import Rule
from .rules.auto.tables import Planner
from .rules.baseline import Baseline, Epsilon, Exploration, Softmax, Ucb
from .rules.dong import Dong
from .rules.paper import Paper
from .rules.q_learning import NAMED_RATES, QTable

GAMMA = 0.99
DEFAULTS: dict[str, dict[str, Any]] = {
    "auto": {},
    "paper": {"alpha": 0.04},
    "dong": {"alpha": "auto"},
    "epsilon": {"alpha": "auto", "exploration": 0.1, "decay": None},
    "softmax": {"alpha": "auto", "exploration": 0.9, "decay": None},
    "ucb": {"alpha": "auto", "exploration": 1.0, "decay": None},
    "printed": {"alpha": 0.04},
    "greedy": {},
}
BASELINES: dict[str, type[Baseline]] = {"epsilon": Epsilon, "softmax": Softmax, "ucb": Ucb}
CLASSICAL = (*BASELINES, "greedy")


def default_gamma(horizon: float) -> float:
    """0.99, unless a task needs a longer horizon 1 / (1 − γ) than its 100 steps."""
    return max(GAMMA, 1 - 1 / max(horizon, 1))


@dataclass(frozen=True)
class RuleSettings:
    rule: str
    gamma: float
    alpha: float | str | None = None
    exploration: float | None = None
    decay: float | None = None

    @classmethod
    def of(cls, rule: str = "auto", gamma: float = GAMMA, **options: Any) -> "RuleSettings":
        """Checked settings. An option that is None takes the rule's default."""
        defaults = DEFAULTS[one_of("rule", rule, DEFAULTS)]
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() - defaults.keys():
            takers = ", ".join(other for other, known in DEFAULTS.items() if name in known)
            raise InputError(f"The rule {rule} has no {name} to set. Leave it out, or use one of: {takers}.")
        if isinstance(given.get("alpha"), str) and isinstance(defaults["alpha"], str):
            one_of("alpha, if not a number,", given["alpha"], NAMED_RATES)
        elif "alpha" in given:
            given["alpha"] = positive_number("alpha", real_number("alpha", given["alpha"], 0, 1))
        if "exploration" in given:
            highest = 1 if rule == "epsilon" else math.inf
            given["exploration"] = real_number("exploration", given["exploration"], 0, highest)
        if "decay" in given:
            given["decay"] = positive_number("decay", given["decay"])
        return cls(rule, real_number("gamma", gamma, 0, 1), **(defaults | given))

    @property
    def uses_circuit(self) -> bool:
        return self.rule not in CLASSICAL

    def new_state(self, states: int, actions: int) -> Rule:
        if self.alpha is None:
            return Planner.new(states, actions, self.gamma, explores=self.rule == "auto")
        if self.rule == "dong":
            return Dong.new(states, actions, self.gamma, alpha=self.alpha)
        if self.exploration is None:
            return Paper.new(
                states, actions, self.gamma, alpha=float(self.alpha), repaired=self.rule == "paper"
            )
        return BASELINES[self.rule](
            np.zeros((states, actions)),
            QTable.new(states, actions, self.gamma, self.alpha),
            Exploration(self.exploration, self.decay or math.inf, np.zeros(actions)),
        )
