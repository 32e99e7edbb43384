"""The retract job. A simulated cell keeps nothing between jobs, so it starts from a seated peg."""

from pegwise.core.results import Progress
from pegwise.jobs.motion import Motion
from pegwise.skills.retract import retract
from pegwise.skills.seam.feel import DEEPEST_M

_CLEAR_M = 0.006


def retract_job(motion: Motion) -> str:
    motion.report(Progress(stage="Pulling the peg out", fraction=0))
    if motion.rig.simulated:
        motion.rig.seat(motion.task.assignment.seed)
    cell = motion.cell
    from_m = cell.step([None]).arm.pose[2]
    # Either may be wrong: the part's depth, or the height at which the set-up expects the mouth.
    depth_m = max(motion.scene.part.depth_mm / 1000, min(cell.stage[2] - from_m, DEEPEST_M))
    retract(cell, from_m + depth_m + _CLEAR_M)
    return f"The peg was raised by {1000 * (cell.step([None]).arm.pose[2] - from_m):.0f} mm."
