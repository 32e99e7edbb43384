"""`pegwise part`."""

from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit

app = typer.Typer(help="Work with simulated parts.", no_args_is_help=True)

SceneFiles = Annotated[list[Path], typer.Argument(metavar="SCENE...", help="Scene files (TOML).")]


@app.command()
def check(scenes: SceneFiles, as_json: AsJson = False) -> None:
    """Measure each part's clearance, and how far off a peg pushed straight down still enters."""
    from pegwise.core.scene import load_scene

    loaded = [load_scene(path) for path in scenes]
    from pegwise.bench.part import check_part

    emit(map(check_part, loaded), as_json)
