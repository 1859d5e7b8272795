"""The error of training that fails."""

from ..errors import RunError


class Diverged(RunError):
    """Training failed. `sign` says how that showed."""

    def __init__(self, sign: str) -> None:
        super().__init__(
            f"Training diverged: {sign}. There is no policy. Check that the cost has a lower bound, and that "
            "the inputs, within their limits, can hold the system from everywhere in the box."
        )
