"""The format of `policy.json` and `policy.npz`. Every name in those files is written out here.

Version 1 has no table.
"""

from typing import Any, NamedTuple

import numpy as np

from ..checks import Floats
from ..statistics import Estimate
from .clock import Clock
from .critic import Critic
from .lattice import Lattice
from .law import Law
from .layout import Layout
from .table import Table

KIND, FORMAT_VERSION = "policy", 3


class SavedPolicy(NamedTuple):
    """The attributes of a `Policy` that are saved."""

    critic: Critic
    appraiser: Critic
    law: Law
    cost: Estimate
    excess: Estimate | None
    start: Floats | None
    name: str
    method: str
    seed: int
    hold: float | None
    lead: Floats | None


def pack(policy: SavedPolicy) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of the JSON file, and the arrays."""
    critic, layout, clock = policy.critic, policy.critic.layout, policy.critic.layout.clock
    fields = {
        "region": layout.region,
        "periods": layout.periods,
        "ridges": layout.ridges,
        "knots": layout.knots,
        "hidden": layout.hidden,
        "heads": layout.heads,
        "clock": {
            "horizon": clock.horizon,
            "rate": clock.rate,
            "layer": clock.layer,
            "variation": clock.variation,
        },
        "name": policy.name,
        "method": policy.method,
        "seed": policy.seed,
        "start": policy.start,
        "hold": policy.hold,
        "cost": _pack_estimate(policy.cost),
        "excess": None if policy.excess is None else _pack_estimate(policy.excess),
    }
    arrays = {
        "pairs": layout.pairs,
        "weights": critic.weights,
        "log_sizes": critic.log_sizes,
        "offsets": critic.offsets,
        "value_weights": policy.appraiser.weights,
        "value_offsets": policy.appraiser.offsets,
        "lead": policy.lead,
        "gain": policy.law.gain,
        "limits": policy.law.limits,
        "coupling": policy.law.coupling,
    }
    if table := policy.appraiser.table:
        fields["table_steers"] = critic.table is not None
        arrays["table"] = table.coefficients.astype(np.float32)
        arrays["table_bounds"], arrays["table_times"] = table.lattice.bounds, table.times
    return fields, {key: array for key, array in arrays.items() if array is not None}


def unpack(fields: dict[str, Any], arrays: dict[str, Any]) -> SavedPolicy:
    """The reverse of `pack`, for every version."""
    return SavedPolicy(
        *_critics(fields, arrays),
        law=Law(arrays["gain"], arrays.get("limits"), arrays.get("coupling")),
        cost=_unpack_estimate(fields["cost"]),
        excess=None if fields["excess"] is None else _unpack_estimate(fields["excess"]),
        start=None if fields["start"] is None else np.array(fields["start"], dtype=float),
        name=fields["name"],
        method=fields["method"],
        seed=fields["seed"],
        hold=fields["hold"],
        lead=None if fields["hold"] is None else arrays["lead"],
    )


def _pack_estimate(estimate: Estimate) -> dict[str, float]:
    return {"mean": estimate.mean, "margin": estimate.margin}


def _unpack_estimate(fields: dict[str, Any]) -> Estimate:
    return Estimate(float(fields["mean"]), float(fields["margin"]))


def _critics(fields: dict[str, Any], arrays: dict[str, Any]) -> tuple[Critic, Critic]:
    """The critic that gives controls, and the one that gives values."""
    clock = fields["clock"]
    layout = Layout(
        Clock(clock["horizon"], clock["rate"], clock["layer"], clock["variation"]),
        np.array(fields["region"], dtype=float),
        np.array(fields["periods"], dtype=float),
        arrays["pairs"],
        *(fields["ridges"], fields["knots"], tuple(fields["hidden"]), fields["heads"]),
    )
    if not arrays["weights"].shape == arrays["value_weights"].shape == (layout.parameters,):
        raise ValueError("the weights do not fit the critic's shape")
    table = _table(layout, arrays) if "table" in arrays or "table_steers" in fields else None
    sizes, steering_table = arrays["log_sizes"], table if table and fields["table_steers"] else None
    return (
        Critic.create(layout, arrays["weights"], sizes, arrays["offsets"], steering_table),
        Critic.create(layout, arrays["value_weights"], sizes, arrays["value_offsets"], table),
    )


def _table(layout: Layout, arrays: dict[str, Any]) -> Table:
    coefficients, times, bounds = arrays["table"], arrays["table_times"], arrays["table_bounds"]
    cells, states = coefficients.shape[-1] - 3, len(layout.region)
    if cells < 1 or coefficients.shape != (len(times), *[cells + 3] * states) or bounds.shape != (states, 2):
        raise ValueError("the table does not fit the critic's shape")
    is_ordered = (np.diff(times) > 0).all() and (np.diff(bounds) > 0).all()
    if not (is_ordered and (times[0], times[-1]) == (0, layout.clock.horizon)):
        raise ValueError("the table's times or bounds are out of order")
    if not np.isfinite(coefficients).all():
        raise ValueError("the table's numbers are not finite")
    return Table(Lattice(bounds, layout.periods, cells), times, coefficients)
