"""`pegwise bench results`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress

_TABLE = ("page", "requests", "median_ms", "p95_ms", "rows", "export_mb", "export_s", "memory_growth_mb")


def results(
    trials: Annotated[int, typer.Option(min=1000, max=20_000_000, help="How many to store.")] = 1_000_000,
    repeats: Annotated[int, typer.Option(min=1, max=1000, help="How often to open each page.")] = 40,
    replay: Annotated[bool, typer.Option(help="Also teach and run a part, to time a replay.")] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Fill a new data folder with made-up trials, serve it, and time each page's data and the export."""
    from pegwise.bench.results import bench_results
    from pegwise.core.settings import DataFolder
    from pegwise.migrations.upgrade import upgrade

    with TemporaryDirectory(prefix="pegwise-bench-") as folder:
        data = DataFolder(Path(folder))
        upgrade(data)
        emit(bench_results(data, trials, repeats, seed, replay, print_progress()), as_json, _TABLE)
