"""`pegwise bench shift`, `tune` and `lamp`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.core.errors import BadInput

if TYPE_CHECKING:
    from pegwise.core.scene import Scene

SceneFile = Annotated[Path | None, typer.Argument(help="A scene file. Without one, a plain round peg.")]
Seed = Annotated[int, typer.Option(min=0, help="Draws the pieces.")]

_TABLE = ("scene", "cell", "pieces", "good_pieces", "seated", "interval", "false_successes", "recovered")


def _load(path: Path | None) -> "Scene":
    from pegwise.core.scene import Scene, load_scene

    return load_scene(path) if path else Scene(name="Round peg")


def shift(
    scene: SceneFile = None,
    pieces: Annotated[int, typer.Option(min=1, max=1_000_000)] = 200,
    bad: Annotated[float, typer.Option(min=0, max=1, help="The share of bad pieces.")] = 0.02,
    seed: Seed = 0,
    virtual_ur: Annotated[
        bool,
        typer.Option("--virtual-ur", help="Through the virtual controller in real time, with no bad pieces."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Teach, qualify on fresh pieces, then run a production shift with bad pieces mixed in."""
    if math.isnan(bad):
        raise BadInput("--bad is not a number")
    loaded = _load(scene)
    from pegwise.bench.shift import bench_shift
    from pegwise.bench.shift_ur import bench_virtual_shift

    if virtual_ur and seed:
        raise BadInput("The virtual controller draws its own pieces. Leave out --seed")
    if virtual_ur:
        row = bench_virtual_shift(loaded, scene, pieces, print_progress())
    else:
        row = bench_shift(loaded, pieces, seed, bad, print_progress())
    emit([row], as_json, (*_TABLE, "rejected", "halts", "drift_alarms", "mean_cycle_s", "memory_growth"))


def tune(
    scene: SceneFile = None,
    pieces: Annotated[int, typer.Option(min=20, max=1000, help="To tune on, and as many to judge on.")] = 100,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Tune on production pieces, and measure the encoder's error on new ones before and after."""
    loaded = _load(scene)
    from pegwise.bench.learning import bench_tune

    emit([bench_tune(loaded, pieces, seed, print_progress())], as_json)


def lamp(
    scene: Annotated[
        Path, typer.Argument(help="A scene file, whose light is the one that the lamp moves to.")
    ],
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Move the lamp from overhead in mid-run: with a recipe for the new light and without. Then dim it."""
    loaded = _load(scene)
    from pegwise.bench.learning import bench_lamp

    emit(bench_lamp(loaded, seed, print_progress()), as_json)
