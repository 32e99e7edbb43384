"""`pegwise bench`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.bench_results import results
from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.cli.part import SceneFiles
from pegwise.core.errors import BadInput

app = typer.Typer(help="Measure the product, in simulation.", no_args_is_help=True)
app.command()(results)

Seed = Annotated[int, typer.Option(min=0, help="Draws the pieces.")]
Trials = Annotated[int, typer.Option(min=1, max=100_000, help="For each scene and method.")]

_COUNTS = ("scene", "method", "cell", "trials", "successes", "interval", "false_successes", "mean_cycle_s")
_TABLE = (*_COUNTS, "peak_force_n", "teach_robot_s", "teach_compute_s", "refused")


@app.command()
def seam(
    scenes: SceneFiles,
    method: Annotated[
        list[str] | None,
        typer.Option(help="default, paper, untaught, spiral, blind, or an ablation. Repeat it to compare."),
    ] = None,
    speed: Annotated[float, typer.Option(min=1, max=25, help="The tool's top speed, mm/s.")] = 5.0,
    trials: Trials = 100,
    seed: Seed = 0,
    weights: Annotated[Path | None, typer.Option(help="A folder from `train seam`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Teach once for each scene, then run trials on new pieces."""
    from pegwise.core.scene import load_scene

    loaded = [load_scene(path) for path in scenes]
    from pegwise.bench.seam import Protocol, bench_seam

    protocol = Protocol(trials, speed / 1000, seed, weights)
    emit(bench_seam(loaded, method or ["default"], protocol, print_progress()), as_json, _TABLE)


@app.command()
def mishaps(scenes: SceneFiles, trials: Trials = 30, seed: Seed = 0, as_json: AsJson = False) -> None:
    """Run the seam skill with and without tactile fingers, on pegs that are knocked, slip or lie askew."""
    from pegwise.core.scene import load_scene

    loaded = [load_scene(path) for path in scenes]
    from pegwise.bench.mishaps import bench_mishaps
    from pegwise.bench.seam import Protocol

    rows = bench_mishaps(loaded, Protocol(trials, 0.005, seed), print_progress())
    emit(rows, as_json, ("scene", "mishap", "senses", *_COUNTS[2:], "peak_force_n"))


@app.command()
def touch(
    scenes: SceneFiles,
    method: Annotated[list[str] | None, typer.Option(help="default or blind. Repeat it to compare.")] = None,
    clearance: Annotated[
        float | None, typer.Option(min=0.02, max=4, help="Replaces the scenes', mm.")
    ] = None,
    arms: Annotated[int, typer.Option(min=1, max=2, help="With one, a fixture holds the hole.")] = 2,
    trials: Trials = 100,
    seed: Seed = 0,
    weights: Annotated[Path | None, typer.Option(help="A folder from `train touch`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run trials on new pieces with the shipped weights."""
    from pegwise.core.scene import load_scene

    loaded = [load_scene(path) for path in scenes]
    if clearance is not None:
        if math.isnan(clearance):
            raise BadInput("--clearance is not a number")
        if any(scene.part.meshes for scene in loaded):
            raise BadInput("--clearance cannot change a part from CAD files")
        parts = (scene.part.model_copy(update={"clearance_mm": clearance}) for scene in loaded)
        loaded = [scene.model_copy(update={"part": part}) for scene, part in zip(loaded, parts, strict=True)]
    from pegwise.bench.touch import bench_touch
    from pegwise.skills.touch.recipe import TouchRecipe

    recipe = TouchRecipe.load(weights, arms)
    rows = bench_touch(loaded, method or ["default"], recipe, trials, seed, print_progress())
    emit(rows, as_json, (*_COUNTS, "mean_peak_force_n"))


@app.command()
def touch_speed(
    steps: Annotated[int, typer.Option(min=100, max=100_000)] = 2000, as_json: AsJson = False
) -> None:
    """Time the touch skill's training beside stock SAC on pixels, and the marker model."""
    from pegwise.bench.touch_speed import bench_touch_speed

    emit([bench_touch_speed(steps)], as_json)


@app.command()
def scenes(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    count: Annotated[int, typer.Option(min=1, max=1000)] = 12,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write random scenes, with surfaces of kinds that training never draws."""
    from pegwise.bench.scenes import write_scenes

    emit(({"scene": str(path)} for path in write_scenes(folder, count, seed)), as_json)
