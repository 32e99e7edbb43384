"""`pegwise bench shift`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.core.errors import BadInput

SceneFile = Annotated[Path | None, typer.Argument(help="A scene file. Without one, a plain round peg.")]
Seed = Annotated[int, typer.Option(min=0, help="Draws the pieces.")]

_TABLE = ("scene", "cell", "pieces", "good_pieces", "seated", "interval", "false_successes", "recovered")


def shift(
    scene: SceneFile = None,
    pieces: Annotated[int, typer.Option(min=1, max=1_000_000)] = 200,
    bad: Annotated[float, typer.Option(min=0, max=1, help="The share of bad pieces.")] = 0.02,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Teach, qualify on fresh pieces, then run a production shift with bad pieces mixed in."""
    from pegwise.core.scene import Scene, load_scene

    if math.isnan(bad):
        raise BadInput("--bad is not a number")
    loaded = load_scene(scene) if scene else Scene(name="Round peg")
    from pegwise.bench.shift import bench_shift

    row = bench_shift(loaded, pieces, seed, bad, print_progress())
    emit([row], as_json, (*_TABLE, "rejected", "halts", "drift_alarms", "mean_cycle_s", "memory_growth"))
