"""The Levenberg–Marquardt method on the conditions of a pure Nash equilibrium, from many starts.

A player's coordinates q are a best response when λq − Mq = 0, where λ is the best payoff within reach. On the
edges of Eq. 148's family the condition is min(q, λq − Mq) = 0. Damped Newton steps (Levenberg–Marquardt) on
these also reach the unstable equilibria, which taking turns at best responses never does.
"""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats
from ..ewl import payoff_forms, probabilities
from ..payoffs import Game
from ..strategies import pure_moments
from .responses import DIMENSIONS, EWL, best_coordinates, form_value

MAX_STEPS = 60
TOLERANCE = 1e-13
_FINITE_DIFFERENCE = 1e-7
_PROGRESS_PERIOD = 8


@dataclass(frozen=True)
class NashConditions:
    """Profiles are arrays of shape (profiles, players, 4). The game's payoffs must be normalised."""

    game: Game
    gamma: float
    strategies: str

    def project(self, profiles: Floats) -> Floats:
        """The nearest profiles within the set of strategies."""
        if self.strategies == EWL:
            # The floor keeps a player whose step left the octant altogether.
            profiles = np.maximum(profiles, 1e-100) * [1, 1, 1, 0]
        return _unit(profiles)

    def probabilities(self, profiles: Floats) -> Floats:
        """Those of each profile's outcomes."""
        return probabilities(self.gamma, pure_moments(profiles), self.game.referee)

    def best_response_dynamics(self, profiles: Floats, rounds: int) -> Floats:
        """Let each player in turn switch to a best response."""
        profiles = profiles.copy()
        for _ in range(rounds):
            for player in range(self.game.players):
                profiles[:, player] = best_coordinates(self._forms(profiles)[:, player], self.strategies)[0]
        return profiles

    def solve(self, starts: Floats) -> tuple[Floats, Floats]:
        """Where each start ends, and how far the conditions are from holding there."""
        profiles = self.project(starts)
        residuals, best = self._evaluate(profiles)
        errors = np.linalg.norm(residuals, axis=-1)
        damping, earlier = np.ones(len(profiles)), errors.copy()
        active = np.flatnonzero(errors > TOLERANCE)
        for step in range(1, MAX_STEPS + 1):
            if not active.size:
                break
            trial = self._step(profiles[active], residuals[active], best[active], (damping * errors)[active])
            trial_residuals, trial_best = self._evaluate(trial)
            trial_errors = np.linalg.norm(trial_residuals, axis=-1)
            improved = trial_errors < errors[active]
            moved = active[improved]
            profiles[moved], residuals[moved] = trial[improved], trial_residuals[improved]
            best[moved], errors[moved] = trial_best[improved], trial_errors[improved]
            damping[active] *= np.where(improved, 0.2, 8)
            active = active[errors[active] > TOLERANCE]
            if step % _PROGRESS_PERIOD == 0:
                active, earlier = active[errors[active] < 0.7 * earlier[active]], errors.copy()
        return profiles, errors

    def _forms(self, profiles: Floats) -> Floats:
        return payoff_forms(self.game, self.gamma, pure_moments(profiles))

    def _evaluate(self, profiles: Floats) -> tuple[Floats, Floats]:
        forms = self._forms(profiles)
        best, _ = best_coordinates(forms, self.strategies)
        return self._residuals(profiles, forms, best), best

    def _residuals(self, profiles: Floats, forms: Floats, best: Floats) -> Floats:
        gradient = np.einsum("...ij,...j", forms, profiles)
        slack: Floats = form_value(forms, best)[..., None] * profiles - gradient
        if self.strategies == EWL:
            slack = np.minimum(profiles, slack)[..., :3]
        return slack.reshape(*slack.shape[:-2], -1)

    def _step(self, profiles: Floats, residuals: Floats, best: Floats, damping: Floats) -> Floats:
        players = self.game.players
        directions = np.eye(4 * players).reshape(players, 4, -1)[:, : DIMENSIONS[self.strategies]]
        directions = directions.reshape(-1, 4 * players)
        perturbed = _unit(profiles[:, None] + _FINITE_DIFFERENCE * directions.reshape(-1, players, 4))
        # To first order the best response need not move, which spares an eigenproblem for each direction.
        changed = self._residuals(perturbed, self._forms(perturbed), best[:, None])
        jacobian = (changed - residuals[:, None]) / _FINITE_DIFFERENCE
        ridge = np.maximum(damping, 1e-14)[:, None, None] * np.eye(len(directions))
        steps = np.linalg.solve(jacobian @ jacobian.swapaxes(1, 2) + ridge, jacobian @ residuals[..., None])
        return self.project(profiles - (steps[..., 0] @ directions).reshape(profiles.shape))


def _unit(profiles: Floats) -> Floats:
    unit: Floats = profiles / np.linalg.norm(profiles, axis=-1, keepdims=True)
    return unit
