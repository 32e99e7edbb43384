"""How commands report: rows on standard output, progress on standard error."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pegwise.core.results import Progress, Report

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def _cell(value: object) -> Text:
    return Text("-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value))


def emit(rows: Iterable[Mapping[str, Any]], as_json: bool, columns: Iterable[str] | None = None) -> None:
    """JSON lines as they come, or at the end one table of the given columns, or of all."""
    if as_json:
        for row in rows:
            print(json.dumps(row), flush=True)
        return
    rows = list(rows)
    keys = list(columns or (rows[0] if rows else ()))
    table = Table(box=None, header_style="bold")
    for key in keys:
        table.add_column(key.replace("_", " "), overflow="fold")
    for row in rows:
        table.add_row(*(_cell(row.get(key)) for key in keys))
    console = Console()
    console.print(table) if console.is_terminal else Console(width=240).print(table)


def print_progress(every_s: float = 10.0) -> Report:
    """A line at each new stage, and now and then within one."""
    stage, printed_s = "", 0.0
    metrics: dict[str, float] = {}

    def report(progress: Progress) -> None:
        nonlocal stage, printed_s
        metrics.update(progress.metrics)
        if progress.stage != stage or time.monotonic() > printed_s + every_s:
            stage, printed_s = progress.stage, time.monotonic()
            figures = "".join(f", {name} {value:.3g}" for name, value in metrics.items())
            typer.echo(f"{progress.fraction:4.0%} {stage}{figures}", err=True)

    return report
