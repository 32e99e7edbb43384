"""`pegwise bench import`."""

from typing import Annotated, Literal

import typer

from pegwise.cli.output import AsJson, emit


def cad_import(
    triangles: Annotated[
        list[int] | None,
        typer.Option(min=1000, max=2_000_000, help="May be repeated. Without it, 100,000 and a million."),
    ] = None,
    file_format: Annotated[Literal["stl", "obj"], typer.Option("--format")] = "stl",
    as_json: AsJson = False,
) -> None:
    """Time the import of a finely meshed pin and boss, and report its peak memory."""
    from pegwise.bench.cad_import import bench_import

    emit(bench_import(triangles or [100_000, 1_000_000], file_format), as_json)
