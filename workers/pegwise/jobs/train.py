"""The train job. Its folder holds the checkpoints, so a later attempt goes on where this one ended."""

import shutil

from pegwise.core.jobs import TrainRequest
from pegwise.jobs.task import Task
from pegwise.training.seam import TrainSettings, train_seam


def train_job(task: Task, request: TrainRequest) -> str:
    folder = task.folder / "training"
    folder.mkdir(exist_ok=True)
    settings = TrainSettings(seed=request.seed, algorithm=request.algorithm, budget=request.budget)
    train_seam(folder, settings, report=task.reporter.report)
    for weights in sorted(folder.glob("*.safetensors")):
        for file in (weights, weights.with_suffix(".json")):
            # A copy, so that an attempt after a crash at this point still finds the training done.
            task.hand_in_file(shutil.copyfile(file, task.folder / file.name))
    return "The weights are ready. Choose them when you teach."
