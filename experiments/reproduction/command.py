"""`reproduce`: recomputes both papers' tables and figures, and judges each."""

import time
from collections.abc import Iterable
from typing import Annotated

from classical.arguments import flag, listed
from classical.checks import resolve_seed
from classical.progress import progress
from qcircuits.running import backend_name, open_runner

from ..backends import BackendOption, NoiseModelOption, takes_backend
from ..commands import Argument, Flag, command, kinds
from ..commands.options import Seed
from ..runs.exporting import check_export
from .catalogue import WITHOUT_CIRCUIT, select
from .exhibit import Setup
from .result import ReproduceResult


@command(files=["findings.csv"])
@takes_backend
def reproduce(
    ids: Annotated[
        str | Iterable[str],
        Argument(
            "[ID]...",
            "Such as figure-2.1, table-4.4, game-4.1, or figure-1 of the paper on graphs. "
            "Or a part: learning, control, games, assignment or sync. Default: all.",
            kinds.items,
        ),
    ] = (),
    *,
    quick: Annotated[bool, Flag("Fewer runs and shots, and so looser verdicts.")] = False,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    seed: Seed = None,
) -> ReproduceResult:
    """Recompute the papers' tables and figures, and judge each published number or claim.

    >>> reproduce(["figure-2.2", "table-4.2"], seed=0).verdicts
    {'figure-2.2': 'reproduced', 'table-4.2': 'reproduced once corrected'}
    """
    entries = select([ids] if isinstance(ids, str) else map(str, listed("ids", ids, "['figure-2.1']")))
    quick = flag("quick", quick)
    has_circuit = any(entry.id not in WITHOUT_CIRCUIT for entry in entries)
    check_export(f"what {', '.join(entry.id for entry in entries)} shows", has_circuit=has_circuit)
    setup, start = Setup(quick, backend, resolve_seed(seed)), time.perf_counter()
    settings = {
        "ids": [entry.id for entry in entries],
        "quick": quick,
        "backend": backend_name(open_runner(backend, setup.seed)),
        "seed": setup.seed,
    }
    exhibits = {}
    with progress("Reproducing", len(entries)) as advance:
        for entry in entries:
            exhibits[entry.id] = entry.recompute(setup)
            advance(1)
    return ReproduceResult(settings=settings, exhibits=exhibits, seconds=time.perf_counter() - start)
