"""`pegwise bench faults` and `pegwise bench load`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit

_VERDICT = ("lost", "duplicated", "stuck", "unasked_motion")
_say = partial(print, file=sys.stderr, flush=True)


class Engine(StrEnum):
    sqlite = "sqlite"
    postgresql = "postgresql"


Engines = Annotated[
    list[Engine] | None, typer.Option("--database", help="Both, where PostgreSQL is installed, if left out.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]


def _chosen(engines: list[Engine] | None) -> list[Engine]:
    from pegwise.bench.postgres import postgres_programs

    if not engines and postgres_programs() is None:
        _say("PostgreSQL is not installed, so this runs on SQLite alone.")
        return [Engine.sqlite]
    return engines or list(Engine)


def faults(
    faults: Annotated[int, typer.Option(min=0, max=10_000, help="On each database.")] = 100,
    database: Engines = None,
    longest: Annotated[float, typer.Option(min=0, max=120, help="Seconds that a fault may last.")] = 12,
    break_outbox: Annotated[
        bool, typer.Option("--break-outbox", help="Delete a trial from an outbox, which the audit must find.")
    ] = False,
    finish_training: Annotated[
        bool, typer.Option(help="Wait for a first checkpoint, and for the last training.")
    ] = True,
    logs: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder to keep the logs in.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Start two cells, two trainers and a backend, break them at random, and audit what is left."""
    from pegwise.bench.faults.volume import set_apart

    if not (volumes := set_apart()):
        _say("This system allows no `unshare`, so no disk is filled. Run it as root to include that.")
    from pegwise.bench.faults.run import Plan, bench_faults

    rows = []
    for engine in _chosen(database):
        plan = Plan(
            faults, seed, engine is Engine.postgresql, volumes, longest, break_outbox, finish_training
        )
        rows.append(bench_faults(plan, _say, logs))
    emit(rows, as_json, ("database", "faults", "trials", *_VERDICT, "finished_alone", "trainings_succeeded"))
    if any(row[key] for row in rows for key in _VERDICT):
        raise typer.Exit(1)


def load(
    cells: Annotated[int, typer.Option(min=2, max=200)] = 10,
    stops: Annotated[int, typer.Option(min=1, max=1000, help="How often to start a run and stop it.")] = 20,
    database: Engines = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Send many cells' live streams and results through one backend, and time a job's start and Stop."""
    from pegwise.bench.load import bench_load

    rows = (bench_load(cells, stops, seed, each is Engine.postgresql, _say) for each in _chosen(database))
    emit(rows, as_json, ("database", "cells", "stop_ms", "start_ms", "fps", "p95_age_ms", "backend_cpu"))
