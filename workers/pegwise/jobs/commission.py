"""The commission job: one step of setting up a real cell."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial

import numpy as np

from pegwise.core.jobs import CommissionRequest, CommissionStep
from pegwise.core.protocol import HandPush
from pegwise.core.results import Progress
from pegwise.core.setup import Setup
from pegwise.hardware.monitor import Monitor, Push
from pegwise.hardware.preflight import preflight
from pegwise.hardware.problems import NotReady
from pegwise.hardware.robotiq import Gripper
from pegwise.hardware.senses import Senses
from pegwise.jobs.by_hand import move_by_hand, show_pose
from pegwise.jobs.fingers import calibrate_fingers
from pegwise.jobs.latch import HaltLatch
from pegwise.jobs.link import Link
from pegwise.jobs.motion import borrow_cell
from pegwise.jobs.preflight import space_from, tell, telling_blockers
from pegwise.jobs.stream import Stream
from pegwise.jobs.task import JobFailed, Task

LOOK_S, PUSH_S = 600, 30
_LET_GO_N = 3.0
_PUSHES: dict[Push, str] = {
    "up": "Push the tool upward with about 15 N",
    "x": "Push the tool along the base's +x with about 15 N",
}

Say = Callable[[str], None]
"""Sets the stage, and raises once the job is cancelled or the cell is halted."""


def commission_job(task: Task, request: CommissionRequest, latch: HaltLatch, link: Link) -> str:
    setup = task.assignment.setup
    assert setup is not None

    def say(stage: str) -> None:
        latch.check()
        task.reporter.report(Progress(stage=stage, fraction=0))

    say("Connecting")
    if request.step in ("jog", "freedrive", "calibrate"):
        with borrow_cell(task, latch, link, realtime=True) as motion:
            if request.step == "calibrate":
                return calibrate_fingers(motion)
            return move_by_hand(motion, freedrive=request.step == "freedrive")
    with telling_blockers(task, latch):
        if request.step == "check":
            return _check(task, setup)
        if request.step == "look":
            with closing(Stream(task.assignment.job_id, link.publish, len(setup.fingers))) as stream:
                return _look(setup, stream, say)
        if request.step == "push":
            with Monitor(setup, latch.stop) as monitor:
                return _push(task, monitor, say)
        with Gripper(setup, latch.stop) as gripper:
            return _work_gripper(gripper, request.step)


def _check(task: Task, setup: Setup) -> str:
    blockers, space = preflight(setup), None
    if setup.skill == "seam" and not any(blocker.code == "unreachable" for blocker in blockers):
        with suppress(NotReady), Monitor(setup) as monitor:
            space = space_from(monitor.sample().pose, setup)
    tell(task, blockers, space)
    if blockers:
        raise JobFailed(str(NotReady(blockers)))
    return "Nothing blocks Start."


def _look(setup: Setup, stream: Stream, say: Say) -> str:
    """Cameras can be aimed while the robot is off, and its pose be read while the pendant has it."""
    with ExitStack() as stack:
        senses = stack.enter_context(Senses(setup))
        monitor: Monitor | None = stack.enter_context(Monitor(setup))
        if blockers := senses.check():
            raise NotReady(blockers)
        began_s, stage = time.monotonic(), "Showing the cameras and the pose"
        senses.start(began_s, stream, True, blockers.append)
        while time.monotonic() < began_s + LOOK_S:
            say(stage)
            if blockers:
                raise NotReady(blockers)
            try:
                if monitor is not None:
                    show_pose(stream, monitor.sample().pose)
            except NotReady as error:
                monitor, stage = None, f"Showing the cameras alone. {error}"
            time.sleep(0.1)
    return f"The preview ended after {LOOK_S // 60} minutes."


def _push(task: Task, monitor: Monitor, say: Say) -> str:
    say("Keep your hands off the tool")
    monitor.tare()
    for push, asked in _PUSHES.items():
        deadline_s = time.monotonic() + PUSH_S
        while np.linalg.norm(monitor.sample().wrench[:3]) > _LET_GO_N:
            say("Let go of the tool")
            if time.monotonic() > deadline_s:
                raise JobFailed("The force did not return to zero. Let go of the tool, and start again.")
        time.sleep(0.5)  # for the hand to leave altogether
        result = monitor.check_push(push, PUSH_S, go_on=partial(say, asked))
        if not result.agrees:
            if result.felt:
                task.hand_in("push", HandPush(agrees=False))
            raise JobFailed(result.text)
    task.hand_in("push", HandPush(agrees=True))
    return "The force points the way that you pushed, upward and sideways."


def _work_gripper(gripper: Gripper, step: CommissionStep) -> str:
    if step == "activate":
        gripper.activate()
        return "The gripper is active."
    if step == "release":
        gripper.release()
        return "The gripper is open."
    return "The gripper holds something." if gripper.grip() else "The gripper closed on nothing."
