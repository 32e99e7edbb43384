"""A real cell as a job sees it. Nothing feeds it pieces: it has the one peg that a person seated."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.cell.messages import Sink
from pegwise.cell.poses import between
from pegwise.core.setup import Setup
from pegwise.hardware.cell import ON_TIME_S, RealCell
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.preflight import tell, telling_blockers
from pegwise.jobs.rig import Seed
from pegwise.jobs.task import JobFailed, Task
from pegwise.skills.driver import UP, Driver
from pegwise.skills.retract import retract
from pegwise.skills.seam import proof as seam_proof
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.touch import proof as touch_proof
from pegwise.skills.touch.demonstrate import Demonstrator, policy_pilot, relax
from pegwise.skills.touch.recipe import TouchRecipe

_GRASP_M = 0.003  # how far the tip may be from where the arm takes it to be
_SEATED_M = 0.001
_NEAR_M, _NEAR_STAGE_M, _OVER_M, _NEAR_RAD = 0.02, 0.04, 0.07, np.radians(3)
_RESEAT_N, _RESEAT_M_S = 8.0, 0.005
_BY_HAND = "Seat it from the set-up page, then start again."


class RealRig:
    simulated = False

    def __init__(self, cell: RealCell, depth_m: float) -> None:
        self.cell, self._depth_m = cell, depth_m
        self._seat: Floats | None = None  # the tool's pose, as the job found it
        self._presented = False

    @property
    def time_s(self) -> float:
        return self.cell.time_s

    def seat(self, seed: Seed, fault: str | None = None) -> None:
        """The first time, this moves nothing. Seam's Teach feels for itself whether the peg is seated."""
        pose = self._pose()
        if self._seat is None:
            x_m, y_m, z_m = between(pose, self.cell.stage)[:3]
            astray = np.hypot(x_m, y_m) > _NEAR_STAGE_M or z_m > min(_GRASP_M - self._depth_m, -_SEATED_M)
            if astray and self.cell.setup.skill == "touch":
                raise JobFailed(f"The peg is not seated at the set-up's stage. {_BY_HAND}")
            self._seat = pose
        elif pose[2] > self._seat[2] + _SEATED_M:
            self._seat_again(self._seat)

    def present(self, seed: Seed, recipe: Recipe | TouchRecipe, fault: str | None = None) -> None:
        starts = seam_proof.PROOF_STARTS if isinstance(recipe, Recipe) else touch_proof.PROOF_STARTS
        x_mm, y_mm = np.random.default_rng(seed).uniform(np.min(starts), np.max(starts), 2)
        if isinstance(recipe, Recipe):
            if not self._presented:
                self._leave_hole(recipe)
            seam_proof.prepare_proof(self.cell, recipe, (x_mm, y_mm))
        else:
            relax(self.cell) if self._presented else self.seat(seed)
            assert self._seat is not None
            goal = touch_proof.start_pose(between(self._seat, self.cell.stage), (x_mm, y_mm))
            Demonstrator(self.cell, recipe).take_apart(policy_pilot(recipe, goal))
        self._presented = True

    def rest(self) -> None:
        """The next job takes what the fingers and the force sensor show for zero."""
        if self.cell.setup.skill == "touch":
            relax(self.cell)

    def _pose(self) -> Floats:
        return self.cell.step([None]).arm.pose

    def _leave_hole(self, recipe: Recipe) -> None:
        """From in or over the taught hole. From anywhere else, nobody has checked the way."""
        fit = recipe.card.fit
        off = between(self._pose(), np.array([*fit.mouth_m, *fit.rotation]))
        if np.hypot(*off[:2]) > _NEAR_M or not -fit.depth_m - _GRASP_M < off[2] < _OVER_M:
            away_mm = 1000 * np.linalg.norm(off[:3])
            raise JobFailed(f"The peg is {away_mm:.0f} mm from the hole that was taught. {_BY_HAND}")
        if np.linalg.norm(off[3:]) > _NEAR_RAD:
            raise JobFailed("The tool has been turned since Teach. Turn it back, or prove the recipe again.")
        retract(self.cell, fit.mouth_m[2] + 0.002)

    def _seat_again(self, seat: Floats) -> None:
        """One gentle try, straight down onto the place where it was seated."""
        over_m = seat[:3] + (self._depth_m + 2 * _GRASP_M) * UP
        retract(self.cell, over_m[2])
        driver = Driver(self.cell, "insert")
        driver.rotation = seat[3:]
        driver.move(over_m, within_m=0.0001)
        deadline_s = self.time_s + 2 + 2 * (over_m[2] - seat[2]) / _RESEAT_M_S
        while driver.position[2] > seat[2] + 0.0003 and self.time_s < deadline_s:
            driver.steer(seat[:3], _RESEAT_M_S, -_RESEAT_N * UP, floating=True)
        relax(self.cell)
        if self._pose()[2] > seat[2] + _SEATED_M:
            raise JobFailed(f"The peg could not be seated again. {_BY_HAND}")


@contextmanager
def real_rig(task: Task, setup: Setup, depth_m: float, sink: Sink, latch: HaltLatch) -> Iterator[RealRig]:
    """The robot is under control for this long only, so that between jobs the pendant has it."""

    def halt(reason: str) -> None:
        latch.engage("fault", reason)

    request = task.assignment.request
    shared = request.kind == "run" and request.production is not None and request.production.source == "robot"
    task.reporter.log("Connecting to the robot and its sensors.")
    with telling_blockers(task, latch):
        cell = RealCell(setup, sink=sink, shared=shared, stop=latch.stop, on_halt=halt)
    with cell:
        tell(task)
        for worn in cell.worn:
            task.reporter.log(worn)
        yield RealRig(cell, depth_m)
        on_time = np.array(cell.lateness_s.copy()) <= ON_TIME_S
        task.reporter.log(
            f"{on_time.mean():.2%} of {len(on_time):,} control ticks were within 4 ms of their time."
        )
