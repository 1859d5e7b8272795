"""The one place that runs circuits: transpiling, seeds, batching and bit order."""

from .pools import PoolCircuits, open_pool, run_pooled
from .requests import MAX_SHOTS, Request
from .runner import Backend, Runner, backend_name, circuit_cost, open_runner
from .transpiling import Cost

__all__ = [
    "MAX_SHOTS",
    "Backend",
    "Cost",
    "PoolCircuits",
    "Request",
    "Runner",
    "backend_name",
    "circuit_cost",
    "open_pool",
    "open_runner",
    "run_pooled",
]
