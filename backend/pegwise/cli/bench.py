"""`pegwise bench`."""

from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.cli.part import SceneFiles

app = typer.Typer(help="Measure the product, in simulation.", no_args_is_help=True)

Seed = Annotated[int, typer.Option(min=0, help="Draws the pieces.")]

_TABLE = (
    *("scene", "method", "cell", "trials", "successes", "interval", "false_successes", "mean_cycle_s"),
    *("peak_force_n", "teach_robot_s", "teach_compute_s", "refused"),
)


@app.command()
def seam(
    scenes: SceneFiles,
    method: Annotated[
        list[str] | None,
        typer.Option(help="default, paper, untaught, spiral, blind, or an ablation. Repeat it to compare."),
    ] = None,
    speed: Annotated[float, typer.Option(min=1, max=25, help="The tool's top speed, mm/s.")] = 5.0,
    trials: Annotated[int, typer.Option(min=1, max=100_000, help="For each scene and method.")] = 100,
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
def scenes(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    count: Annotated[int, typer.Option(min=1, max=1000)] = 12,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write random scenes, with surfaces of kinds that training never draws."""
    from pegwise.bench.scenes import write_scenes

    emit(({"scene": str(path)} for path in write_scenes(folder, count, seed)), as_json)
