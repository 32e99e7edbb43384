"""What the jobs of a cell share: the borrowed cell, and trials that are recorded however they end."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch

from pegwise.cell.interface import WRIST, Station
from pegwise.cell.messages import SkillMessage
from pegwise.core.errors import Halted, PegwiseError
from pegwise.core.logs import event
from pegwise.core.protocol import NewTrial, TrialFigures
from pegwise.core.results import ADVICE, Progress, TrialResult
from pegwise.core.scene import Scene
from pegwise.core.settings import MIN_FREE_BYTES
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.link import Link
from pegwise.jobs.real_rig import real_rig
from pegwise.jobs.rig import Rig, simulated_rig
from pegwise.jobs.stream import Stream
from pegwise.jobs.task import JobFailed, Task
from pegwise.skills.trial import Skill, run_trial

SETTLE_S = 0.1


@dataclass(frozen=True)
class Motion:
    task: Task
    scene: Scene
    rig: Rig
    stream: Stream
    latch: HaltLatch
    link: Link

    @property
    def cell(self) -> Station:
        return self.rig.cell

    def report(self, progress: Progress, *, log_stage: bool = True) -> None:
        """Also ends work that only computes, such as tuning, when the cell is halted."""
        self.latch.check()
        self.task.reporter.report(progress, log_stage=log_stage)

    def start_recording(self, name: str, **more: str) -> Path:
        if shutil.disk_usage(self.task.folder).free < MIN_FREE_BYTES:
            raise JobFailed("The disk is almost full. Free some space, then start a new job.")
        path, scene = self.task.folder / name, self.scene
        about = {
            "job_id": str(self.task.assignment.job_id),
            "part": scene.name,
            "lighting": scene.lighting.name,
            "skill": "seam" if self.cell.sensors.camera == WRIST else "touch",
            "simulated": str(self.rig.simulated).lower(),
        }
        self.stream.start_recording(path, about | more)
        return path

    def end_recording(self) -> bool:
        whole = self.stream.end_recording()
        if not whole:
            self.task.reporter.log("A recording could not be written. Check the worker's disk.")
        return whole

    def trial(self, skill: Skill, number: int, facts: Callable[[], dict[str, Any]] = dict) -> TrialResult:
        """`facts` gives more fields of the stored trial, once it has ended."""
        self.latch.check()
        path, job_id = self.start_recording("trial.mcap"), self.task.assignment.job_id
        known = {"id": uuid4(), "number": number, "started_at": datetime.now(UTC), "recording": None}
        result, began_s = None, self.rig.time_s
        try:
            with self.latch.insertion():
                event("trial started", job_id=job_id, trial_id=known["id"])
                result = run_trial(self.cell, skill)
        finally:
            figures = self._cut_short(began_s) if result is None else result
            trial = NewTrial.model_validate(figures.model_dump() | known | facts())
            self.task.outbox.pledge(f"/jobs/{job_id}/trials", trial)  # closing the recording takes a while
            event("trial ended", job_id=job_id, trial_id=trial.id, failure=trial.failure)
            trial.recording = self.task.outbox.upload(path) if self.end_recording() else None
            self.task.hand_in("trials", trial)
        outcome = "Seated" if result.failure is None else ADVICE[result.failure]
        self.task.reporter.log(
            f"Insertion {number} ({result.cycle_s:.1f} s, {result.peak_force_n:.1f} N): {outcome}"
        )
        return result

    def _cut_short(self, began_s: float) -> TrialFigures:
        verdict, halt = self.cell.verdict(), self.latch.halt
        return TrialFigures(
            success=False,
            claimed=False,
            failure="fault"
            if halt is None or halt.cause == "fault"
            else "stopped",  # it may be latched later
            cycle_s=self.rig.time_s - began_s,
            peak_force_n=verdict.peak_force_n if verdict else self.stream.peak_force_n,
            depth_mm=None if verdict is None else verdict.depth_m * 1000,
            start_offset_mm=verdict and (verdict.start_offset_m[0] * 1000, verdict.start_offset_m[1] * 1000),
        )


@contextmanager
def borrow_cell(task: Task, latch: HaltLatch, link: Link, *, realtime: bool) -> Iterator[Motion]:
    sensors, setup = task.assignment.sensors, task.assignment.setup
    scene = Scene(name="No part") if task.assignment.scene is None else task.fetch_scene()
    # A second thread would take the core that keeps the arm and the view on time. Tuning sets its own.
    torch.set_num_threads(1)
    with (
        closing(Stream(task.assignment.job_id, link.publish, len((setup or sensors).fingers))) as stream,
        simulated_rig(scene, sensors, stream, latch.stop, realtime=realtime)
        if setup is None
        else real_rig(task, setup, scene.part.depth_mm / 1000, stream, latch) as rig,
    ):
        stream.force_limit_n = rig.cell.limits.force_n
        try:
            yield Motion(task, scene, rig, stream, latch, link)
        except Halted:
            raise
        except PegwiseError:  # cancelled or refused, perhaps in mid-move
            rig.cell.publish(SkillMessage(rig.time_s, "idle", None))
            rig.cell.step([None] * rig.cell.sensors.arms, SETTLE_S)
            raise
