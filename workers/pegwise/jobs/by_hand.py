"""Hold-to-jog and hold-to-freedrive on a real cell, along the axes of the robot's base."""

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.cell.poses import heading
from pegwise.core.results import Progress
from pegwise.hardware.cell import RealCell
from pegwise.jobs.motion import Motion
from pegwise.jobs.stream import Stream

IDLE_S = 120
_TOP_M_S, _TOP_RAD_S = 0.025, 0.1
_CREEP_SHARE, _CREEP_S, _RAMP_S = 0.1, 0.5, 1.0


def show_pose(stream: Stream, pose: Floats) -> None:
    turn_deg = round(float(np.degrees(heading(pose[3:]))), 1)
    stream.show("pose", tip_mm=(1000 * pose[:3]).round(1).tolist(), turn_deg=turn_deg)


def jog_share(held_s: float) -> float:
    """Of the top speed. A tap creeps, so that a peg can be placed to a tenth of a millimetre."""
    return float(np.interp(held_s, [_CREEP_S, _CREEP_S + _RAMP_S], [_CREEP_SHARE, 1]))


def move_by_hand(motion: Motion, *, freedrive: bool) -> str:
    """With `freedrive`, holding any axis frees the arm instead of moving it."""
    cell, pendant = motion.cell, motion.link.pendant
    assert isinstance(cell, RealCell)
    top = np.repeat([min(_TOP_M_S, cell.limits.speed_m_s), min(_TOP_RAD_S, cell.limits.turn_rad_s)], 3)
    progress = Progress(stage="Hold to free the arm" if freedrive else "Hold a button to move", fraction=0)
    pendant.forget()
    before: tuple[float, ...] = ()
    pressed_s = used_s = cell.time_s
    while (left_s := used_s + IDLE_S - cell.time_s) > 0:
        motion.report(progress)
        axes, done = pendant.read()
        if done:
            return "Finished."
        if axes != before:
            before, pressed_s = axes, cell.time_s
        if any(axes):
            used_s = cell.time_s
            seen = cell.freedrive() if freedrive else cell.jog(jog_share(used_s - pressed_s) * top * axes)
        else:
            seen = cell.step([None])
        motion.stream.show("jog", state="jogging", ticket=pendant.ticket(), seconds_left=left_s, refusal=None)
        show_pose(motion.stream, seen.arm.pose)
    return f"Ended, since nothing was held for {IDLE_S} s."
