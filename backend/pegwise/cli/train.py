"""`pegwise train`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit, print_progress
from pegwise.core.errors import BadInput
from pegwise.core.jobs import TouchMethod

app = typer.Typer(help="Train a skill from nothing, in simulation.", no_args_is_help=True)


class Algorithm(StrEnum):
    sac = "sac"
    td3 = "td3"
    ppo = "ppo"


Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]
Out = Annotated[Path, typer.Option(help="Folder for weights and checkpoints.")]
Budget = Annotated[float, typer.Option(min=0.001, max=10, help="Scales all frames and steps.")]


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from error


@app.command()
def seam(
    out: Out = Path("seam-weights"),
    seed: Seed = 0,
    algorithm: Annotated[Algorithm, typer.Option(help="How the search policy learns.")] = Algorithm.sac,
    budget: Budget = 1.0,
    as_json: AsJson = False,
) -> None:
    """Train both encoders and the search policy. Run it again to go on after an interruption."""
    began_s = time.monotonic()
    _make(out)
    from pegwise.training.seam import TrainSettings, train_seam

    settings = TrainSettings(seed=seed, algorithm=algorithm.value, budget=budget)
    networks = train_seam(out, settings, print_progress(30))
    scores = {f"{name}.{key}": value for name, scores in networks.items() for key, value in scores.items()}
    emit([{"folder": str(out), "wall_s": round(time.monotonic() - began_s), **scores}], as_json)


@app.command()
def touch(
    out: Out = Path("touch-weights"),
    seed: Seed = 0,
    arms: Annotated[int, typer.Option(min=1, max=2, help="With one, a fixture holds the hole.")] = 2,
    method: Annotated[
        TouchMethod, typer.Option(help="The paper's method, or one it compares with.")
    ] = "default",
    budget: Budget = 1.0,
    scene: Annotated[
        list[Path] | None, typer.Option(help="Replaces the paper's two parts. Repeatable.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(help="A folder of weights to train on from, or `shipped`.")
    ] = None,
    share: Annotated[
        Path | None, typer.Option(help="A finished run whose first two stages are used.")
    ] = None,
    demonstration: Annotated[
        list[Path] | None, typer.Option(help="A cell's recording to mix in. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn to take apart, reverse that, and learn to insert. Run it again to go on after an interruption."""
    from pegwise.core.scene import load_scene

    began_s, scenes = time.monotonic(), [load_scene(path) for path in scene or ()]
    _make(out)
    from pegwise.models.store import SHIPPED
    from pegwise.training.touch.settings import SEEN, TouchSettings
    from pegwise.training.touch.train import train_touch

    settings = TouchSettings(
        seed=seed,
        arms=1 if arms == 1 else 2,
        method=method,
        budget=budget,
        scenes=tuple(scenes) or SEEN,
        start_from=None if start_from is None else SHIPPED if start_from == "shipped" else Path(start_from),
        share=share,
        demonstrations=tuple(demonstration or ()),
    )
    scores = train_touch(out, settings, print_progress(30))
    emit([{"folder": str(out), "wall_s": round(time.monotonic() - began_s), **scores}], as_json)
