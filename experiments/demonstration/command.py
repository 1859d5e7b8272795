"""`demo`: a small run of learning, of a game, of a swarm, of synchronisation and of a team."""

import itertools
from pathlib import Path

from classical.checks import resolve_seed
from classical.progress import progress

from ..assignment.command import assign
from ..backends import BackendOption, NoiseModelOption, takes_backend
from ..commands import command
from ..commands.options import Seed
from ..games import sweep_gamma
from ..learning.command import learn
from ..synchronisation.command import sync
from ..teams.command import team
from .result import DemoResult


def _new_folder() -> Path:
    names = itertools.chain(["qagents-demo"], (f"qagents-demo-{number}" for number in itertools.count(2)))
    return next(folder for folder in map(Path, names) if not folder.exists())


@command(
    default_out=_new_folder, notes="The run is saved in a new folder qagents-demo, unless --out is given."
)
@takes_backend
def demo(
    *, backend: BackendOption = "aer", noise_model: NoiseModelOption = None, seed: Seed = None
) -> DemoResult:
    """Run a small example of learning, of a game, of a swarm, of synchronisation and of a team.

    >>> list(demo(backend="exact", seed=0).parts)
    ['learning', 'team', 'game', 'swarm', 'sync']
    """
    seed = resolve_seed(seed)
    with progress("Demo (a first run also compiles)", 5) as advance:
        learning = learn("maze", env_args={"slip": 0.1}, backend=backend, seed=seed)
        advance(1)
        sweep = sweep_gamma("prisoners-dilemma", backend=backend, seed=seed)
        advance(1)
        swarm = assign(case="II", method=["approach2", "auto"], runs=10, backend=backend, seed=seed)
        advance(1)
        network = sync("six", seed=seed)
        advance(1)
        apart = team("apart", shots=10_000, backend=backend, seed=seed)
    settings = {"backend": learning.settings["backend"], "seed": seed}
    return DemoResult(settings=settings, learning=learning, team=apart, game=sweep, swarm=swarm, sync=network)
