"""How much each residual counts when the default method fits its critic."""

import torch
from torch import Tensor

from .arrays import like
from .critic import Critic
from .fitting import Targets

VALUE_EMPHASIS = 8.0
"""Gradients cannot compare the depths of two valleys across a sharp ridge. Values can."""
FLATTEST = 0.3


def emphasise(critic: Critic, targets: Targets, outlier: float) -> Tensor:
    """A factor for each entry of `Targets.rows`. A misfit of over `outlier` medians counts for little."""
    moment, clock = critic.at(targets.times), critic.layout.clock
    wanted, predicted = targets.rows(critic, moment), targets.predicted_rows(critic, moment)
    # Each axis counts alike.
    typical = wanted[:, 1:].abs().quantile(0.75, dim=0)
    typical = typical.clamp(min=0.03 * float(typical.max()) + 1e-6)
    columns = torch.cat([VALUE_EMPHASIS / typical.norm()[None], 1 / typical]) * typical.mean()
    # Errors are relative, so that the valleys, where paths spend their time, are accurate.
    emphasis: Tensor = columns / (FLATTEST + (predicted * columns)[:, 1:].norm(dim=1, keepdim=True))
    misfit = ((predicted - wanted) * emphasis).double().norm(dim=1)
    softening = (1 + (misfit / (outlier * (misfit.quantile(0.5) + 1e-10))) ** 2).rsqrt()
    # The same relative error costs more at times when J is large.
    stake = moment.size / like(clock.pace(clock.horizon - targets.times), moment.size).sqrt()
    factors: Tensor = softening * (stake / stake.quantile(0.5)).clamp(0.4, 2.5)
    return emphasis * factors.float()[:, None]
