"""`Learner`: a rule in the user's own loop, with each decision taken from a measured shot."""

import copy
import math
import reprlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from classical.arguments import flag, instance
from classical.checks import one_of, real_number, resolve_seed, whole_number
from classical.errors import InputError
from classical.learning.actors import Memory, actor_for
from classical.learning.agent import Agent
from classical.learning.experience import Step
from classical.learning.settings import GAMMA
from classical.storage import PathLike
from classical.tasks.finite_sets import Integers
from classical.tasks.spaces import MAX_ACTIONS, MAX_PAIRS, Numbering
from qcircuits.running import Backend, backend_name, open_pool, open_runner
from qcircuits.selections import SelectionCircuits

from ..backends import with_noise
from ..hardware.providers import with_consent
from .result import AgentLike, as_agent
from .rules import RuleLike, new_agent

INTEGERS = (int, np.int64)
REALS = (float, int, np.float64)
"""The usual types, which are checked the quick way."""


class Shots:
    """A backend and its pool of selections, for one learner or several."""

    def __init__(self, actions: int, circuit: str, backend: Backend, seed: int) -> None:
        circuits = SelectionCircuits(actions, circuit)
        self.runner, self.seed, self.learners = open_runner(with_consent(backend), seed), seed, 0
        self.pool = open_pool(circuits, self.runner, seed, dict.fromkeys(circuits.usual_keys, 0))


class Learner:
    """A learner that decides one step at a time. States and actions are numbered from 0.

    Args:
        states: How many states there are.
        actions: How many actions there are.
        rule: As for `learn`, like `rule_args`, `gamma`, `alpha`, `exploration` and `decay`.
        circuit: flag by default, or register.
        backend: aer by default, or any other backend of `learn`.
        noise_model: As for `learn`, on aer. The flag form has few gates for it to act on.
        share: Another learner, whose backend, circuits and jobs this one uses too. No shot is used twice.
        seed: By default a fresh one, or with `share` one that follows from the other learner's.

    >>> learner = Learner(states=1, actions=2, seed=0)
    >>> for _ in range(100):
    ...     action = learner.select(0)
    ...     learner.update(0, action, float(action == 1), 0, True)
    >>> learner.agent.act(0), learner.shots_used
    (1, 100)
    """

    def __init__(
        self,
        states: int,
        actions: int,
        *,
        rule: RuleLike = "auto",
        rule_args: Mapping[str, Any] | None = None,
        gamma: float | None = None,
        alpha: float | str | None = None,
        exploration: float | None = None,
        decay: float | None = None,
        circuit: str | None = None,
        backend: Backend | None = None,
        noise_model: Any = None,
        share: "Learner | None" = None,
        seed: int | None = None,
    ) -> None:
        actions = whole_number("actions", actions, 1, MAX_ACTIONS)
        states = whole_number("states", states, 1, MAX_PAIRS // actions)
        numbering = Numbering(Integers((states,), (0,)), Integers((actions,), (0,)))
        options = {"gamma": gamma, "alpha": alpha, "exploration": exploration, "decay": decay}
        given = {name: value for name, value in options.items() if value is not None}
        agent = new_agent(numbering, GAMMA, rule=rule, rule_args=rule_args, **given)
        self._begin(agent, circuit=circuit, backend=backend, noise_model=noise_model, share=share, seed=seed)

    @classmethod
    def load(cls, agent: "AgentLike | Learner", **options: Any) -> Self:
        """A learner that goes on from a saved folder, or from a copy of a learner, an agent or a result.

        `options` are the constructor's from `circuit` on, which a saved agent does not record.
        """
        for name in options:
            one_of("An option of Learner.load", name, ["circuit", "backend", "noise_model", "share", "seed"])
        learner = cls.__new__(cls)
        learner._begin(agent.agent if isinstance(agent, Learner) else as_agent(agent), **options)
        return learner

    def _begin(
        self,
        agent: Agent,
        *,
        circuit: str | None = None,
        backend: Backend | None = None,
        noise_model: Any = None,
        share: "Learner | None" = None,
        seed: int | None = None,
    ) -> None:
        self.states, self.actions = agent.numbering.states, agent.numbering.actions
        if share is None:
            self.seed = resolve_seed(seed)
            backend = with_noise("aer" if backend is None else backend, noise_model)
            self._shots = Shots(self.actions, "flag" if circuit is None else circuit, backend, self.seed)
        elif circuit is None and backend is None and noise_model is None:
            self._shots = instance("share", share, Learner)._shots
            self._shots.pool.widen(SelectionCircuits(self.actions, "flag").keys)
            self.seed = self._shots.seed if seed is None else resolve_seed(seed)
        else:
            raise InputError(
                "With share, the other learner's circuit, backend and noise hold. Leave those out."
            )
        # Learners that share a seed must still not act in step with each other.
        rng = np.random.default_rng([self.seed, agent.episodes, self._shots.learners])
        self._shots.learners += 1
        self._settings, self._numbering, self.episodes = agent.settings, agent.numbering, agent.episodes
        self._memory = Memory(agent.working_copy(int(rng.integers(2**63))), agent.allowed.copy())
        self._actor = actor_for(self._memory, self._shots.pool, rng)
        self._masked: set[int] = set(np.flatnonzero(~agent.allowed.all(axis=1)).tolist())
        self._state: int | None = None
        self.decisions = 0

    def select(self, state: int, mask: Any = None) -> int:
        """An action for the state. `mask` has a 0 or 1 for each action. Without one, all are allowed."""
        if not (type(state) in INTEGERS and 0 <= state < self.states):
            state = whole_number("state", state, 0, self.states - 1)
        if mask is not None:
            self._set_mask(state, mask)
        elif state in self._masked:
            self._memory.allowed[state] = True
            self._masked.remove(state)
        action = self._actor.select(int(state))
        self.decisions += 1
        return action

    def update(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool = False,
        *,
        next_mask: Any = None,
    ) -> None:
        """Learn from one step, which need not be one that `select` chose.

        A truncated step ends the episode, but its next state has a future. That state's actions are those of
        `next_mask`, or else of its latest mask.
        """
        if not (type(state) in INTEGERS and 0 <= state < self.states):
            state = whole_number("state", state, 0, self.states - 1)
        if not (type(action) in INTEGERS and 0 <= action < self.actions):
            action = whole_number("action", action, 0, self.actions - 1)
        if not (type(reward) in REALS and math.isfinite(reward)):
            reward = real_number("reward", int(reward) if isinstance(reward, bool | np.bool_) else reward)
        if not (type(terminated) is type(truncated) is bool):
            terminated, truncated = flag("terminated", terminated), flag("truncated", truncated)
        if not (type(next_state) in INTEGERS and 0 <= next_state < self.states):
            # Nothing follows the end of an episode, so any next state will do there.
            next_state = 0 if terminated else whole_number("next_state", next_state, 0, self.states - 1)
        if next_mask is not None and not terminated:
            self._set_mask(next_state, next_mask)
        if self._state is not None and state != self._state:
            self._memory.break_off()
        self._actor.update(
            Step(int(state), int(action), float(reward), int(next_state), terminated, truncated)
        )
        self._state = None if terminated or truncated else next_state
        self.episodes += terminated or truncated

    def _set_mask(self, state: int, mask: Any) -> None:
        allowed = self._numbering.checked_mask(mask, state)
        if (allowed != np.ravel(mask)).any():
            raise InputError(f"A mask has a 0 or 1 for each action, not {reprlib.repr(mask)}.")
        self._memory.allowed[state] = allowed
        self._masked.add(state)

    @property
    def agent(self) -> Agent:
        """A copy of what has been learned so far, with its `values` and its `policy`."""
        rule, allowed = copy.deepcopy((self._memory.settled_rule(), self._memory.allowed))
        return Agent(self._settings, self._numbering, rule, allowed, self.episodes)

    def save(self, folder: PathLike) -> None:
        """Save the agent in a folder that holds none yet. `Learner.load` and `learn` go on from there."""
        self.agent.save(folder)

    @property
    def backend(self) -> str:
        """The backend's name."""
        return backend_name(self._shots.runner)

    @property
    def shots_used(self) -> int:
        """The shots that made this learner's decisions: one for each, or none where no circuit runs."""
        return self.decisions if self._settings.uses_circuit and self._shots.runner is not None else 0

    @property
    def shots_drawn(self) -> int:
        """The shots measured so far, for all the learners that share them."""
        return 0 if self._shots.runner is None else self._shots.runner.shots

    @property
    def jobs(self) -> int:
        """The calls to the backend so far, for all the learners that share them."""
        return 0 if self._shots.runner is None else self._shots.runner.jobs

    def __repr__(self) -> str:
        return (
            f"Learner(states={self.states}, actions={self.actions}, rule={self._settings.rule!r}, "
            f"backend={self.backend!r}), after {self.decisions:,} decisions"
        )
