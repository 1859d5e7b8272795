"""Benchmarks. Each module of `suites` has a function `measure(quick)` that yields measurements."""

from .measurement import Measurement, best_time

__all__ = ["Measurement", "best_time"]
