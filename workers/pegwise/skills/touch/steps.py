"""From a policy's action to the arms' setpoints. A step is (6,): metres, then radians."""

import numpy as np

from pegwise.cell.control import COMPLIANCE
from pegwise.cell.interface import Floats, Setpoint
from pegwise.cell.poses import matrix, stepped

DECISION_S = 0.1
DECISIONS = 50
SPEED_M_S = 0.05
LONGEST = np.array([0.005] * 3 + [0.03] * 3)
"""What an arm covers in a decision at its top speeds."""

_LEAD = 1.3  # the position loop closes about three quarters of a gap in a decision
_COMPLIANCE = np.array([COMPLIANCE] * 3 + [0.7] * 3)
_GIVE = np.array([8, 8, 12, 0.25, 0.25, 0.15])


def setpoints(poses: Floats, steps: Floats) -> list[Setpoint]:
    """One for each row of `steps`, along the base axes. Every axis gives way to contact."""
    return [
        Setpoint(stepped(pose, _LEAD * step), SPEED_M_S, _COMPLIANCE, give=_GIVE)
        for pose, step in zip(poses, steps, strict=False)
    ]


def shared(step: Floats, holder: Floats, arms: int) -> Floats:
    """(arms, 6) along the base axes, for a step of the peg in the holder's frame. Two arms take half each."""
    along_base = (step.reshape(2, 3) @ matrix(holder[3:]).T).ravel()
    return np.array([along_base, -along_base][:arms]) / arms


def reach(height_m: float) -> Floats:
    """The step that an action of 1 stands for. It shrinks toward the mouth, for a fine, soft touch."""
    above_m = max(height_m, 0.0)
    side_m, down_m, turn_rad = 0.0007 + 0.25 * above_m, 0.0018 + 0.4 * above_m, 0.012 + above_m
    return LONGEST.clip(max=[side_m, side_m, down_m, turn_rad, turn_rad, turn_rad])


def reach_out(height_m: float) -> Floats:
    """The same for taking apart, which may only pull until the peg is clear."""
    return reach(height_m) if height_m > 0.002 else reach(height_m) * np.eye(6)[2]
