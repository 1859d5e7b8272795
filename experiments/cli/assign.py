from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption, ShotsOption

if TYPE_CHECKING:
    from ..runs import Result


def assign(
    case: Annotated[
        str | None, typer.Option(metavar="I..IV", help="One of the paper's four layouts.")
    ] = None,
    agents: Annotated[
        Path | None, typer.Option(metavar="A.csv", help="Starting points, one a row, in 2 or 3 dimensions.")
    ] = None,
    targets: Annotated[Path | None, typer.Option(metavar="T.csv", help="Target points, one a row.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="auto, hungarian, fictitious, approach1, approach2 or posterior. Commas join several. "
            "Default: compare those that suit the size.",
        ),
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Default: 20, or 1 beyond 50 agents.")] = None,
    variance: Annotated[float, typer.Option(metavar="V", help="σ², the noise per second and axis.")] = 0.1,
    horizon: Annotated[float, typer.Option(metavar="T", help="When the agents must arrive.")] = 10.0,
    dt: Annotated[float, typer.Option(metavar="H", help="The time step.")] = 0.01,
    beta: Annotated[int, typer.Option(metavar="B", help="Agents for each target.")] = 1,
    gain: Annotated[
        float | None,
        typer.Option(metavar="K", help="approach1's gain. Default: 10, or 30 from 20 agents on."),
    ] = None,
    gain_offset: Annotated[
        float | None, typer.Option(metavar="C", help="Make approach1's gain K / (T − t + C).")
    ] = None,
    shots: ShotsOption = 10,
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Steer noisy agents to different targets, and compare with the optimum."""
    from ..assignment import study

    return study.assign(
        agents,
        targets,
        case=case,
        method=",".join(method) if method else None,
        runs=runs,
        variance=variance,
        horizon=horizon,
        dt=dt,
        beta=beta,
        gain=gain,
        gain_offset=gain_offset,
        shots=shots,
        backend=backend,
        seed=seed,
    )
