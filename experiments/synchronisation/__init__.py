"""The command `sync`: learned, certified synchronisation on a graph."""

from classical.sync import Network

__all__ = ["Network"]
