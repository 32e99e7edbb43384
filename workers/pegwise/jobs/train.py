"""The train job. A later attempt goes on from this one's checkpoints, on any worker."""

import shutil
from pathlib import Path

from pegwise.core.jobs import TrainRequest
from pegwise.jobs.checkpoints import shared_checkpoints
from pegwise.jobs.task import Task
from pegwise.models.store import SHIPPED
from pegwise.skills.touch.recipe import weights_name
from pegwise.training.seam import TrainSettings, train_seam
from pegwise.training.touch.settings import START, TouchSettings
from pegwise.training.touch.train import train_touch


def train_job(task: Task, request: TrainRequest) -> str:
    folder = task.folder / "training"
    with shared_checkpoints(task, folder):
        return _train(task, request, folder)


def _train(task: Task, request: TrainRequest, folder: Path) -> str:
    def hand_in(file: Path) -> None:
        """A copy, so that an attempt after a crash at this point still finds the training done."""
        task.hand_in_file(shutil.copyfile(file, task.folder / file.name))

    if request.skill == "seam":
        settings = TrainSettings(seed=request.seed, algorithm=request.algorithm, budget=request.budget)
        train_seam(folder, settings, report=task.reporter.report)
        made, message = (
            sorted(folder.glob("*.safetensors")),
            "The weights are ready. Choose them when you teach.",
        )
    else:
        scores = train_touch(folder, _touch_settings(task, request), task.reporter.report, hand_in)
        made = [folder / f"{weights_name(request.arms)}.safetensors"]
        message = f"The weights are ready to prove. Seated in simulation: {scores['success']:.0%}."
    for weights in made:
        hand_in(weights)
        hand_in(weights.with_suffix(".json"))
    return message


def _touch_settings(task: Task, request: TrainRequest) -> TouchSettings:
    settings = TouchSettings(
        seed=request.seed, budget=request.budget, arms=request.arms, method=request.method
    )
    if request.part_id is None:
        return settings
    scene = task.fetch_scene()
    part = scene.part.model_copy(update={"shape": request.shape or scene.part.shape})
    recordings = tuple(
        task.client.download(sha256, task.folder / "demonstrations" / f"demonstration-{number}.mcap")
        for number, sha256 in enumerate(task.assignment.demonstrations, 1)
    )
    task.reporter.log(f"Training on from the shipped weights. Demonstrations mixed in: {len(recordings)}.")
    scenes = (scene.model_copy(update={"part": part, "start": START}),)
    return settings.model_copy(update={"scenes": scenes, "start_from": SHIPPED, "demonstrations": recordings})
