"""Benchmarks. Each module of `suites` has a function `measure(quick)` that yields measurements."""

from .measuring import Measurement, best_time
from .running import BenchmarkResult, run_benchmarks

__all__ = ["BenchmarkResult", "Measurement", "best_time", "run_benchmarks"]
