"""Every table and result figure of both papers, recomputed and set beside what was published."""

from .result import ReproduceResult
from .running import reproduce

__all__ = ["ReproduceResult", "reproduce"]
