"""How a command and its options are declared, once, for Python, the command line and sweeps.

A command is a function with `@command`, whose parameters are annotated with `Option` or `Argument`:

    @command()
    def toss(coins: Annotated[int, Option("N", "How many coins.")] = 1, *, seed: Seed = None) -> Result: ...

Its line in `registry.COMMANDS` then gives it a place on the command line and in sweeps.
"""

from .declaration import Command, command
from .options import Argument, Flag, Option

__all__ = ["Argument", "Command", "Flag", "Option", "command"]
