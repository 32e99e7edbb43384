"""The tune job: a candidate recipe from the recordings of production pieces. The line runs on meanwhile."""

from pathlib import Path
from uuid import uuid4

import numpy as np

from pegwise.cell.messages import ImageMessage
from pegwise.cell.recording import read_recording
from pegwise.core.errors import PegwiseError
from pegwise.core.jobs import FEWEST_LESSONS
from pegwise.core.protocol import NewRecipe
from pegwise.core.results import Progress
from pegwise.jobs.task import JobFailed, Task
from pegwise.skills.production.labels import Approach
from pegwise.skills.production.tune import steps_for, tune
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.tuning import threads

_READING = 0.1
_SAME_S = 0.001
_LEAST_GAIN = 0.05


def _approach(recording: Path, labels: list[list[float]]) -> Approach:
    seen = [each for each in read_recording(recording, ["/images/seam"]) if isinstance(each, ImageMessage)]
    found = [
        (each.pixels, way) for at_s, *way in labels for each in seen if abs(each.time_s - at_s) < _SAME_S
    ]
    return Approach([image for image, _ in found], np.array([way for _, way in found]))


def tune_job(task: Task) -> str:
    recipe, lessons, pieces = Recipe.from_bytes(task.fetch_recipe()), task.assignment.lessons, []
    for done, lesson in enumerate(lessons):
        task.reporter.report(Progress(stage="Reading the pieces", fraction=_READING * done / len(lessons)))
        try:
            piece = _approach(
                task.client.download(lesson.recording, task.folder / "recording"), lesson.labels
            )
        except PegwiseError as error:  # retention may just have dropped it
            task.reporter.log(f"A piece is left out. {error}")
            continue
        pieces += [piece] if piece.images else []
    if len(pieces) < FEWEST_LESSONS:
        raise JobFailed(f"Only {len(pieces)} pieces could be read, and tuning needs {FEWEST_LESSONS}.")

    def on_step(step: int, loss: float) -> None:
        fraction, metrics = _READING + (1 - _READING) * step / steps_for(len(pieces)), {"tuning loss": loss}
        task.reporter.report(
            Progress(stage="Tuning the encoder", fraction=fraction, step=step, metrics=metrics)
        )

    with threads(1):  # the other cores are the cell's
        tuned = tune(recipe, pieces, on_step)
    found = (
        f"On the held-back fifth of {len(pieces)} pieces, the mean error went from "
        f"{tuned.before_mm:.3f} to {tuned.after_mm:.3f} mm."
    )
    if not tuned.after_mm < (1 - _LEAST_GAIN) * tuned.before_mm:
        return f"{found} That is no gain, so no candidate was made."
    file = task.folder / "recipe.safetensors"
    file.write_bytes(tuned.recipe.to_bytes())
    card, sha256 = recipe.card.model_dump(mode="json"), task.outbox.upload(file)
    parent_id = task.assignment.recipe_id
    task.hand_in(
        "candidate", NewRecipe(id=uuid4(), parent_id=parent_id, sha256=sha256, card=card, report=None)
    )
    return f"{found} Try the candidate on fresh pieces, then have it released."
