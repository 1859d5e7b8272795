"""Where the expansion about the start's plan should take the place of a table or a network.

A ridge at the start, or a narrow goal, can be too fine for either of them, but not for a plan.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from ..arrays import to_numpy
from ..core.table import Table
from .assessment import Assessment
from .quadratic import PatchedCritic
from .settings import SETTINGS
from .validation import Validation


def patched_critics(
    validation: Validation, quadratic: Assessment, last: Assessment
) -> Iterator[PatchedCritic]:
    """The `last` critic with each patch that may help. Plans are precise only under weak noise."""
    if last is quadratic or isinstance(last.feedback.critic, PatchedCritic):  # The stage had no time to run.
        return
    lost = last.rough_cost.mean - quadratic.rough_cost.mean
    is_poor = last.loses_over_box(SETTINGS.poor_over_box)
    if not (validation.is_noise_weak and (is_poor or lost > SETTINGS.good[0] * quadratic.cost_scale)):
        return
    plan, widths = validation.models.plans.states[:, :1], np.diff(validation.region)[:, 0]
    patch = partial(PatchedCritic, last.feedback.critic, validation.models.critic(), to_numpy(plan[:, 0]))
    # The patch must hold the quadratic critic's own noisy paths.
    strays = (torch.stack(quadratic.paths.states) - plan).abs().nan_to_num(torch.inf).amax(0).median(0).values
    reach = (3 * to_numpy(strays)).clip(*np.outer(SETTINGS.patch, widths)) * np.ones((len(plan), 1))
    yield patch(validation.periods, reach, 0)
    if is_poor:
        # Paths from the whole box often end beside the plan, where a large terminal weight needs precision.
        time_share, width_share = SETTINGS.final_patch
        is_late = validation.grid[:, None] > (1 - time_share) * validation.grid[-1]
        yield patch(validation.periods, np.where(is_late, width_share * widths, reach), 0)
    if is_poor and isinstance(last.feedback.critic, Table):
        # A goal finer than a cell adds about the same error to a table's values everywhere.
        yield patch(validation.periods, reach, SETTINGS.patch_tolerance)
