"""Learned, certified synchronisation on a graph."""

from .result import SyncResult
from .running import sync

__all__ = ["SyncResult", "sync"]
