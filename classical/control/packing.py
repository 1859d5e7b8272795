"""A policy's two critics as the fields and arrays of a saved record. Format version 1 has no table."""

from typing import Any

import numpy as np

from .clock import Clock
from .critic import Critic
from .lattice import Lattice
from .layout import Layout
from .table import Table


def pack(critic: Critic, appraiser: Critic) -> tuple[dict[str, Any], dict[str, Any]]:
    layout = critic.layout
    fields = {
        **{key: getattr(layout, key) for key in ("region", "periods", "ridges", "knots", "hidden", "heads")},
        "clock": layout.clock._asdict(),
    }
    arrays = {
        "pairs": layout.pairs,
        **{key: getattr(critic, key) for key in ("weights", "log_sizes", "offsets")},
        "value_weights": appraiser.weights,
        "value_offsets": appraiser.offsets,
    }
    if table := appraiser.table:
        fields["table_steers"] = critic.table is not None
        arrays["table"] = table.coefficients.astype(np.float32)
        arrays["table_bounds"], arrays["table_times"] = table.lattice.bounds, table.times
    return fields, arrays


def unpack(fields: dict[str, Any], arrays: dict[str, Any]) -> tuple[Critic, Critic]:
    """The critic that gives controls, and the one that gives values."""
    layout = Layout(
        Clock(**fields["clock"]),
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
