"""The dissertation's critic (Eq. 133): one hidden layer of tanh neurons, fitted to values (Eq. 136)."""

from dataclasses import dataclass, replace

import numpy as np

from ...checks import Floats
from ..core.features import StateFeatures, TimeFeatures

NEURONS, TIME_INPUTS, OFFSET_TERMS = 20, 3, 10
EVALUATIONS, DAMPING, LEAST_HEIGHT = 5, 0.15, 0.3


@dataclass(frozen=True, eq=False)
class SigmoidCritic:
    """J = unit · (offset(t) + wᵀ tanh(Wᵀ[z, T(t)])), where z is the scaled state and T holds polynomials."""

    states: StateFeatures
    time: TimeFeatures
    unit: float
    weights: Floats
    """W, w and the offset's, in one vector."""

    @classmethod
    def zero(cls, states: StateFeatures, time: TimeFeatures, rng: np.random.Generator) -> "SigmoidCritic":
        """J = 0. Only the output layer is zero, because all-zero weights would never train."""
        inputs = 2 * len(states.centre) + TIME_INPUTS
        hidden = rng.normal(size=inputs * NEURONS) / np.sqrt(len(states.centre) + 1)
        return cls(states, time, 1.0, np.pad(hidden, (0, NEURONS + OFFSET_TERMS)))

    def value(self, x: Floats, t: Floats | float) -> Floats:
        """J(x, t), (batch,)."""
        inputs, basis, _ = self._inputs(x, t)
        return self.unit * _scaled_value(self.weights, inputs, basis)

    def gradient(self, x: Floats, t: Floats | float) -> Floats:
        """∇J(x, t), (batch, n)."""
        (inputs, _, slopes), (W, w, _), n = self._inputs(x, t), _split(self.weights), x.shape[-1]
        in_features = (w * (1 - np.tanh(inputs @ W) ** 2)) @ W[: 2 * n].T * slopes
        return np.asarray((in_features[..., :n] + in_features[..., n:]) * self.unit / self.states.scales)

    def fitted(self, x: Floats, t: Floats, values: Floats, share: float) -> "SigmoidCritic":
        """The critic after this share of a few Levenberg–Marquardt steps, which stay near its own weights."""
        from scipy.optimize import least_squares

        inputs, basis, _ = self._inputs(x, t)
        tie, heights = DAMPING * np.eye(len(self.weights)), _scaled_value(self.weights, inputs, basis)
        # Errors are relative, so that the valleys, where paths spend their time, are accurate.
        trust = (LEAST_HEIGHT + np.median(heights) - heights.min()) / (LEAST_HEIGHT + heights - heights.min())

        def residuals(weights: Floats) -> Floats:
            misfits = trust * (_scaled_value(weights, inputs, basis) - values / self.unit)
            return np.append(misfits, tie @ (weights - self.weights))

        def jacobian(weights: Floats) -> Floats:
            W, w, _ = _split(weights)
            neurons = np.tanh(inputs @ W)
            in_W = inputs[:, :, None] * (w * (1 - neurons**2))[:, None]
            return np.vstack([trust[:, None] * np.hstack([in_W.reshape(len(x), -1), neurons, basis]), tie])

        best = least_squares(residuals, self.weights, jacobian, method="lm", max_nfev=EVALUATIONS).x
        return replace(self, weights=self.weights + share * (best - self.weights))

    def shifted(self, t: Floats, shifts: Floats) -> "SigmoidCritic":
        """The critic with J higher by about `shifts` at the times `t`. Its control stays the same."""
        change = np.linalg.lstsq(self.time(t, np.arange(OFFSET_TERMS, dtype=float)), shifts / self.unit)[0]
        return replace(self, weights=self.weights + np.pad(change, (len(self.weights) - OFFSET_TERMS, 0)))

    def _inputs(self, x: Floats, t: Floats | float) -> tuple[Floats, Floats, Floats]:
        """The inputs, the offset's polynomials, and the inputs' slopes. Only angles have two features."""
        features, slopes = self.states(x)
        is_used = np.append(np.ones(x.shape[-1]), self.states.reach == np.inf)
        basis = self.time(t, np.arange(OFFSET_TERMS, dtype=float)) * np.ones((*x.shape[:-1], 1))
        return np.concatenate([features * is_used, basis[..., :TIME_INPUTS]], -1), basis, slopes * is_used


def _split(weights: Floats) -> tuple[Floats, Floats, Floats]:
    hidden, output, offsets = np.split(weights, [-NEURONS - OFFSET_TERMS, -OFFSET_TERMS])
    return hidden.reshape(-1, NEURONS), output, offsets


def _scaled_value(weights: Floats, inputs: Floats, basis: Floats) -> Floats:
    W, w, offsets = _split(weights)
    return np.tanh(inputs @ W) @ w + basis @ offsets
