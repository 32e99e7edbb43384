"""`pegwise bench ur`."""

from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress


def ur(
    model: Annotated[list[str] | None, typer.Option(help="cb3 or e-series. Without it, both.")] = None,
    trials: Annotated[int, typer.Option(min=0, max=10_000, help="Insertions for each model.")] = 50,
    faults: Annotated[int, typer.Option(min=0, max=1000, help="How often each fault, for each model.")] = 10,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Drive the virtual controller through ur_rtde, in real time: insertions, tick lateness and faults."""
    from pegwise.bench.ur import bench_faults, bench_insertions, models_named

    models, report = models_named(model or []), print_progress()
    if trials:
        emit((bench_insertions(each, trials, seed, report) for each in models), as_json)
    if faults:
        emit((row for each in models for row in bench_faults(each, faults, report)), as_json)
