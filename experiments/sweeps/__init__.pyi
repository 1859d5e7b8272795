from .command import sweep as sweep
from .result import SweepResult as SweepResult
