"""`pegwise train`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.core.errors import BadInput

app = typer.Typer(help="Train a skill from nothing, in simulation.", no_args_is_help=True)


class Algorithm(StrEnum):
    sac = "sac"
    td3 = "td3"
    ppo = "ppo"


@app.command()
def seam(
    out: Annotated[Path, typer.Option(help="Folder for weights and checkpoints.")] = Path("seam-weights"),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    algorithm: Annotated[Algorithm, typer.Option(help="How the search policy learns.")] = Algorithm.sac,
    budget: Annotated[float, typer.Option(min=0.001, max=10, help="Scales all frames and steps.")] = 1.0,
    as_json: AsJson = False,
) -> None:
    """Train both encoders and the search policy. Run it again to go on after an interruption."""
    began_s = time.monotonic()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{out}: {error.strerror}") from error
    from pegwise.training.seam import TrainSettings, train_seam

    settings = TrainSettings(seed=seed, algorithm=algorithm.value, budget=budget)
    networks = train_seam(out, settings, print_progress(30))
    scores = {f"{name}.{key}": value for name, scores in networks.items() for key, value in scores.items()}
    emit([{"folder": str(out), "wall_s": round(time.monotonic() - began_s), **scores}], as_json)
