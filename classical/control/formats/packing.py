"""The format of `policy.json` and `policy.npz`. Every name in those files is written out here.

From version 4 on, the kind of the critic is named, version 5 adds `patched`, and version 6 a table's `axes`.
Version 7 can patch a network, and so saves the patch's extent. It adds `is_nonnegative`.
Version 8 adds `actor`, and version 9 `late_actor`. In versions 1 to 3 the critic is always `splines`, and
version 1 has no table.
"""

from typing import Any

import numpy as np

from ...statistics import Estimate
from ..auto.actor import LateActor, NeuralActor
from ..auto.critic import NeuralCritic, NeuralGain
from ..auto.quadratic import PatchedCritic, QuadraticCritic
from ..auto.zero_order_hold import ZeroOrderHold
from ..core.features import StateFeatures, TimeFeatures
from ..core.limits import Limits
from ..core.table import Table
from ..dissertation.critic import SigmoidCritic
from .splines import SplineCritic, SplineHold

KIND, FORMAT_VERSION = "policy", 9
Names = dict[str, Any]

PLAIN_FIELDS = ("name", "method", "seed", "hold", "stopped", "is_nonnegative")
"""The attributes of `Policy` that are read back as they were saved."""
DEFAULTS = {"stopped": None, "is_nonnegative": False}
"""For those that early versions lack."""
_ACTOR = "states", "time", "weights", "critic", "centre", "times", "matrices", "floors", "units"
LAYOUTS: dict[type, tuple[str, tuple[str, ...]]] = {
    LateActor: ("late_actor", (*_ACTOR, "ceilings")),
    NeuralActor: ("actor", _ACTOR),
    NeuralCritic: ("network", ("states", "time", "weights", "unit", "offsets")),
    NeuralGain: ("gain", ("states", "time", "weights", "components")),
    PatchedCritic: ("patched", ("critic", "quadratic", "plan", "periods", "reach", "tolerance")),
    QuadraticCritic: ("quadratic", ("centre", "times", "a", "b", "P")),
    SigmoidCritic: ("sigmoid", ("states", "time", "unit", "vector")),
    Table: ("table", ("times", "bounds", "periods", "coefficients", "axes")),
    ZeroOrderHold: ("hold", ("times", "matrices")),
}
"""Each model's kind, and the names of its arguments in their order. An array is saved as `kind.name`."""
NESTING = ("late_actor", "actor", "patched", "table", "network", "quadratic")
"""A model's `critic` is of the first kind after its own that has arrays."""


def pack(policy: Any) -> tuple[Names, Names]:
    """The fields of a policy's JSON file, and its arrays."""
    names = *PLAIN_FIELDS, "region", "periods", "start", "horizon"
    fields = {name: getattr(policy, name) for name in names}
    fields |= {"cost": policy.cost._asdict(), "excess": policy.excess and policy.excess._asdict()}
    arrays = {"limits": policy.limits.bounds, "coupling": policy.limits.coupling}
    if isinstance(policy.critic, SplineCritic):
        fields, arrays = fields | policy.critic.fields | {"critic": "splines"}, arrays | policy.critic.arrays
    else:
        fields["critic"], arrays = LAYOUTS[type(policy.critic)][0], arrays | _pack_model(policy.critic)
    arrays |= _pack_model(policy.gain) if callable(policy.gain) else {"gain": policy.gain.T}
    if (held := policy.zero_order_hold) is not None:
        arrays |= {"lead": held.weights} if isinstance(held, SplineHold) else _pack_model(held)
    return fields, {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def unpack(fields: Names, arrays: Names) -> Names:
    """The arguments of `Policy`, from a file of any version."""
    if not all(np.isfinite(array).all() for name, array in arrays.items() if name != "limits"):
        raise ValueError("its numbers are not finite")
    region, periods = np.array(fields["region"], dtype=float), np.array(fields["periods"], dtype=float)
    kind, states = fields.get("critic", "splines"), StateFeatures.create(region, periods)
    is_splines = kind == "splines"
    critic = SplineCritic(fields, arrays, states) if is_splines else _unpack_model(kind, arrays, states)
    horizon = float(fields["clock"]["horizon"] if is_splines else fields["horizon"])
    spans = [arrays[name][[0, -1]].tolist() for name in ("table.times", "table_times") if name in arrays]
    if not horizon > 0 or any(span != [0, horizon] for span in spans):
        raise ValueError("its times do not span the horizon")
    held = None
    if fields["hold"] is not None:
        held = SplineHold(arrays["lead"]) if "lead" in arrays else _unpack_model("hold", arrays, states)
    plain = {name: (DEFAULTS | fields)[name] for name in PLAIN_FIELDS}
    plain |= {"region": region, "periods": periods, "horizon": horizon}
    return plain | {
        "critic": critic,
        "gain": arrays["gain"].T if "gain" in arrays else _unpack_model("gain", arrays, states),
        "limits": Limits(arrays.get("limits"), arrays.get("coupling")),
        "cost": _unpack_estimate(fields["cost"]),
        "excess": None if fields["excess"] is None else _unpack_estimate(fields["excess"]),
        "start": None if fields["start"] is None else np.array(fields["start"], dtype=float),
        "zero_order_hold": held,
    }


def _unpack_estimate(fields: Names) -> Estimate:
    return Estimate(float(fields["mean"]), float(fields["margin"]))


def _pack_model(model: Any) -> Names:
    """`states` follow from the region and the periods, `weights` are a list, and some parts are models."""
    kind, names = LAYOUTS[type(model)]
    parts = {name: getattr(model, field) for name, field in zip(names, model.__match_args__, strict=True)}
    parts |= {f"weights.{index}": matrix for index, matrix in enumerate(parts.pop("weights", []))}
    inner = _pack_model(parts.pop("critic")) if "critic" in parts else {}
    inner |= _pack_model(parts.pop("quadratic")) if "quadratic" in parts else {}
    return inner | {f"{kind}.{name}": part for name, part in parts.items() if name != "states"}


def _unpack_model(kind: str, arrays: Names, states: StateFeatures) -> Any:
    model, names = {name: (model, names) for model, (name, names) in LAYOUTS.items()}[kind]
    parts: Names = {"axes": None} | {
        name.removeprefix(f"{kind}."): array[()] for name, array in arrays.items()
    }
    parts["weights"] = [parts[name] for name in sorted(parts) if name.startswith("weights.")]
    if "critic" in names:
        saved = {name.partition(".")[0] for name in arrays}
        inner = min(saved.intersection(NESTING[NESTING.index(kind) + 1 :]), key=NESTING.index)
        parts["critic"] = critic = _unpack_model(inner, arrays, states)
    if issubclass(model, NeuralActor):
        states = states.extended(parts["matrices"].shape[1])
    if kind == "patched":
        parts["quadratic"] = _unpack_model("quadratic", arrays, states)
        if "reach" not in parts:  # Before version 7, it was one cell of the table.
            cell = np.diff(critic.bounds)[:, 0] / critic.coefficients.shape[1:]
            parts |= {"periods": critic.periods, "reach": cell + 0 * parts["plan"], "tolerance": 0}
    if "time" in names:
        parts["time"] = TimeFeatures(*parts["time"].tolist())
    return model(*(states if name == "states" else parts[name] for name in names))
