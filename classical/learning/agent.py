"""A learner between runs: it can act, be saved, and be loaded to learn on."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arguments import path_of
from ..checks import Bools, Floats, Ints
from ..errors import InputError
from ..storage import PathLike
from ..tasks.spaces import Numbering
from .agent_file import read_agent, write_agent
from .rules.auto.planner import Planner
from .rules.auto.value_iteration import final_values
from .rules.protocol import Rule
from .rules.users import MarkingRule, UsersRule
from .settings import RuleSettings


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    """A tabular agent, from `qagents.learn(...).agent` or `Agent.load`.

    Attributes:
        memory: The rule, with all that it has learned.
        allowed: The latest action mask seen in each state, of shape (states, actions).
        episodes: How many it was trained for.

    >>> import qagents
    >>> qagents.learn("maze", env_args={"map": ["S.G"]}, episodes=20, backend="exact", seed=0).agent.act(0)
    1
    """

    settings: RuleSettings
    numbering: Numbering
    memory: Rule | UsersRule
    allowed: Bools
    episodes: int

    def __post_init__(self) -> None:
        if not (isinstance(self.settings, RuleSettings) and isinstance(self.numbering, Numbering)):
            raise InputError("An Agent comes from qagents.learn(...).agent, or from Agent.load(folder).")

    @classmethod
    def new(
        cls, settings: RuleSettings, numbering: Numbering, users_rule: MarkingRule | None = None
    ) -> "Agent":
        """An agent that has learned nothing, with the rule that `settings` names or with a user's."""
        shape = numbering.states, numbering.actions
        return cls(settings, numbering, settings.new_rule(*shape, users_rule), np.ones(shape, bool), 0)

    def working_copy(self, seed: int) -> Rule | UsersRule:
        """A copy of the rule that is ready to learn on. `seed` is for a user's rule that draws numbers."""
        rule = copy.deepcopy(self.memory)
        if isinstance(rule, UsersRule):
            rule.set_up(self.settings.gamma, np.random.default_rng([seed, *b"rule"]))
        return rule

    @property
    def rule(self) -> Any:
        """The trained copy of a user's rule. None for a built-in rule, and after loading."""
        return self.memory.rule if isinstance(self.memory, UsersRule) else None

    @cached_property
    def values(self) -> Floats:
        """The learned Q(s, a), of shape (states, actions), without any bonus for exploring.

        For a user's rule without `action_values`, each action's probability at the state's latest visit.
        """
        if isinstance(self.memory, Planner):
            return final_values(self.memory, self.allowed)
        return self.memory.values

    @cached_property
    def policy(self) -> Ints:
        """The number of the best allowed action in each state. `Discrete` actions keep their own numbers."""
        return _best_allowed(self.values, self.allowed) + self.numbering.first_action

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The best action for `env.step`, under `mask` or else the state's last mask. No circuit runs."""
        state = self.numbering.state(observation)
        allowed = self.allowed[state] if mask is None else self.numbering.checked_mask(mask, state)
        return self.numbering.action_set.member(int(_best_allowed(self.values[state], allowed)))

    def save(self, folder: PathLike) -> None:
        """Write `agent.json` and `agent.npz` into a folder that holds no agent yet."""
        folder = path_of("folder", folder)
        write_agent(folder, self.settings, self.numbering, self.memory, self.allowed, self.episodes)

    @classmethod
    def load(cls, folder: PathLike) -> "Agent":
        """The agent saved in a folder, by `save` or with a run."""
        return read_agent(path_of("folder", folder), cls)

    def __repr__(self) -> str:
        return f"Agent(rule={self.settings.rule!r}, {self.numbering}, trained for {self.episodes:,} episodes)"


def _best_allowed(values: Floats, allowed: Bools) -> Ints:
    # An untried action may be worth −∞, and must still beat a masked one.
    scores = np.where(allowed, np.maximum(values, np.finfo(float).min), -np.inf)
    best: Ints = scores.argmax(axis=-1).astype(np.int64)
    return best
