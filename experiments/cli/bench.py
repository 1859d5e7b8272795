from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..runs import Result


def bench(
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", help="Suites to run, such as learning. Default: all."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Small sizes and few seeds: a check, not a measurement.")
    ] = False,
) -> "Result":
    """Measure speed and quality beside the alternatives."""
    from ..benchmarks import run_benchmarks

    return run_benchmarks(suites or None, quick=quick)
