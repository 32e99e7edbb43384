"""`pegwise train seam`: every network of the seam skill, from nothing, on two cores.

One process trains the default encoder. Another trains the paper's encoder, then its policy.
"""

import multiprocessing
import os
import threading
import time
from multiprocessing.connection import Connection, wait
from pathlib import Path

import cv2
import torch

from pegwise.core.errors import PegwiseError
from pegwise.core.results import Progress, Report
from pegwise.training.encoders import train_dbem, train_locator
from pegwise.training.policy import train_policy
from pegwise.training.runs import Run
from pegwise.training.runs import TrainSettings as TrainSettings

_STAGES = {"seam-locator": train_locator, "seam-dbem": train_dbem, "seam-policy": train_policy}
_BRANCHES = (
    {"seam-locator": 1.0},
    {"seam-dbem": 0.2, "seam-policy": 0.8},
)  # with each stage's share of the time


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_branch(run: Run[TrainSettings], stages: dict[str, float], pipe: Connection) -> None:
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.set_flush_denormal(True)
    done, sent_s = 0.0, 0.0
    for name, share in stages.items():

        def report(progress: Progress, done: float = done, share: float = share) -> None:
            nonlocal sent_s
            if progress.metrics or time.monotonic() > sent_s + 0.2:
                progress.fraction = min(done + share * progress.fraction, 1.0)
                pipe.send_bytes(progress.model_dump_json().encode())
                sent_s = time.monotonic()

        if run.scores(name) is None:
            torch.manual_seed(run.settings.seed)
            _STAGES[name](run, report)
        done += share


def train_seam(
    folder: Path, settings: TrainSettings, report: Report = lambda _: None
) -> dict[str, dict[str, float]]:
    """Gives each network's scores. Called again with the same folder, it goes on from its checkpoints."""
    run, context = Run(folder, settings), multiprocessing.get_context("spawn")
    for name in _STAGES:  # refuses another run's folder before anything starts
        run.scores(name)
        run.resume(name)
    running, newest = {}, {}
    try:
        for stages in _BRANCHES:
            ours, theirs = context.Pipe(duplex=False)
            running[ours] = context.Process(target=_run_branch, args=(run, stages, theirs), daemon=True)
            running[ours].start()
            theirs.close()
            newest[ours] = Progress(stage="Starting", fraction=0)
        while running:
            ready = wait(list(running))
            for pipe in [pipe for pipe in running if pipe in ready]:
                try:
                    progress = newest[pipe] = Progress.model_validate_json(pipe.recv_bytes())
                except EOFError:
                    process = running.pop(pipe)
                    process.join()
                    if process.exitcode:
                        raise PegwiseError(f"Training ended early (exit code {process.exitcode}).") from None
                    del newest[pipe]
                    continue
                stage, fraction = next(iter(newest.values())).stage, min(p.fraction for p in newest.values())
                report(progress.model_copy(update={"stage": stage, "fraction": fraction}))
    finally:
        for process in running.values():
            process.kill()
            process.join()
    return {name: run.scores(name) or {} for name in _STAGES}
