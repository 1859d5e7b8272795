from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from classical.errors import InputError

from .options import SeedOption

if TYPE_CHECKING:
    from ..runs import Result


def control(
    problem: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE.py:OBJECT",
            help="scalar, van-der-pol, delayed-choice, pendulum, double-well, or a Problem in your own file.",
        ),
    ],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto, or dissertation for the Metropolis–Hastings critic.")
    ] = "auto",
    dimension: Annotated[int | None, typer.Option(metavar="N", help="The states of double-well.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="X,Y,...", help="The state to report the cost and to simulate from.")
    ] = None,
    hold: Annotated[
        float | None,
        typer.Option(metavar="TIME", help="Fit the policy to being asked only this often, and run it so."),
    ] = None,
    paths: Annotated[int, typer.Option(metavar="N", help="How many paths to simulate and keep.")] = 20,
    noise: Annotated[bool, typer.Option(help="Simulate those paths with noise, or without.")] = True,
    load: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Evaluate the policy that --out saved, and train none.")
    ] = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="Train on cpu, cuda or cuda:N.")] = "cpu",
    seed: SeedOption = None,
) -> "Result":
    """Solve a stochastic control problem with the path-integral critic.

    The cost is the expectation of φ(x(tf)) + ∫ Q(x, t) + ½uᵀRu dt. Only the control's part is halved.
    """
    from .. import stochastic_control

    try:
        state = (
            None
            if start is None
            else [float(word) for word in start.strip("()[] ").replace(",", " ").split()]
        )
    except ValueError:
        raise InputError(f"--start must list numbers, such as 0.7,-0.7, not {start!r}.") from None
    return stochastic_control.control(
        problem,
        method=method,
        dimension=dimension,
        start=state,
        hold=hold,
        paths=paths,
        noise=noise,
        load=load,
        device=device,
        seed=seed,
    )
