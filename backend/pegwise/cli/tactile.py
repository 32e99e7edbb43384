"""`pegwise tactile`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pegwise.cli.output import AsJson, emit
from pegwise.core.errors import BadInput

if TYPE_CHECKING:
    from pegwise.cell.interface import Pixels
    from pegwise.hardware.tactile.fit import SensorFit
    from pegwise.hardware.tactile.tracker import Tracked, Tracker

app = typer.Typer(help="Work with real tactile sensors.", no_args_is_help=True)

Rest = Annotated[Path, typer.Argument(metavar="REST", help="A picture of the gel with nothing touching it.")]
Out = Annotated[Path | None, typer.Option(help="A JSON file for the models and the components.")]


def _read(path: Path) -> "Pixels":
    """At full size, since flow is given in the file's own pixels."""
    import cv2
    import numpy as np

    from pegwise.core.photos import read_photo

    photo = read_photo(path, str(path))  # names what is wrong with a bad file, but scales a large one down
    whole = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
    return np.asarray(photo if whole is None else whole, np.uint8)


def _tracker(rest: Path) -> "Tracker":
    from pegwise.hardware.tactile.tracker import Tracker

    tracker = Tracker(_read(rest), str(rest))
    if tracker.worn:
        typer.echo(tracker.worn, err=True)
    return tracker


def _tracked(tracker: "Tracker", images: list[Path]) -> Iterator["Tracked"]:
    for image in images:
        pixels = _read(image)
        tracker.forget()
        try:
            tracked = tracker.track(pixels)
        except BadInput as error:
            raise BadInput(f"{image}: {error}") from error
        if tracked.found.mean() < 0.4:
            count = tracked.found.sum()
            found = f"only {count} of {len(tracked.found)}" if count else "no"
            raise BadInput(f"{image} shows {found} markers. Check that it is from the same sensor")
        yield tracked


def _require_folder(out: Path | None) -> None:
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise BadInput(f"{out}: give the name of a file, in a folder that exists")


def _hand_over(fitted: "SensorFit", out: Path | None, as_json: bool) -> None:
    from pegwise.core.files import write_durably

    emit(fitted.summary(), as_json)
    if out:
        try:
            write_durably(out, json.dumps(fitted.to_json()).encode())
        except OSError as error:
            raise BadInput(f"{out}: {error.strerror}") from error


@app.command()
def track(
    rest: Rest,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A picture from the same sensor.")],
    as_json: AsJson = False,
) -> None:
    """Marker flow between two frames, in pixels."""
    import numpy as np

    tracker = _tracker(rest)
    ((flow_px, found),) = _tracked(tracker, [image])
    markers = (np.column_stack([tracker.rest_px, flow_px])[tracker.seen].round(2) + 0.0).tolist()
    found = found[tracker.seen]
    if as_json:
        emit(
            [{"markers": markers, "lost": np.flatnonzero(~found).tolist(), "worn": bool(tracker.worn)}], True
        )
    else:
        rows = zip(markers, found.tolist(), strict=True)
        emit((dict(zip(("x", "y", "dx", "dy"), row, strict=True), found=seen) for row, seen in rows), False)


@app.command()
def fit(
    rest: Rest,
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Presses, shears and twists.")],
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Fit the marker model to pictures of presses; with 16 or more, the principal components too."""
    import numpy as np

    from pegwise.hardware.tactile.fit import fit_sensors

    _require_folder(out)
    tracker = _tracker(rest)
    flows = np.array([tracked.flow_px.ravel() for tracked in _tracked(tracker, images)])
    _hand_over(fit_sensors({rest.stem: tracker.rest_px}, flows), out, as_json)


@app.command()
def calibrate(
    setup: Annotated[Path, typer.Argument(metavar="SETUP", help="A real cell's set-up (JSON).")],
    out: Out = None,
    frames: Annotated[int, typer.Option(min=20, max=10_000, help="Ten are taken a second.")] = 300,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    yes: Annotated[bool, typer.Option("--yes", help="Move without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Moves the robot: work a seated peg against its hole, and fit the fingers to the force sensor."""
    from pegwise.core.setup import load_setup

    _require_folder(out)
    loaded = load_setup(setup)
    if not loaded.fingers:
        raise BadInput(f"{setup}: this cell has no tactile fingers")
    if not yes:
        question = f"The robot at {loaded.robot.host} will move. Is the peg seated and the area clear?"
        typer.confirm(question, abort=True, err=True)
    import numpy as np

    from pegwise.hardware.cell import RealCell
    from pegwise.hardware.tactile.fit import fit_sensors
    from pegwise.skills.touch.demonstrate import relax
    from pegwise.skills.touch.presses import press

    with RealCell(loaded) as cell:
        for worn in cell.worn:
            typer.echo(worn, err=True)
        flows, loads = press(cell, frames, np.random.default_rng(seed))
        relax(cell)
        rests = {name: flow.rest_px for name, flow in cell.step([None]).flows.items()}
    _hand_over(fit_sensors(rests, flows, loads), out, as_json)
