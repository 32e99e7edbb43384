"""Hybrid force-position control and the guard: one function without I/O, for every kind of cell."""

import math
from typing import NamedTuple

import numpy as np

from pegwise.cell.interface import Floats, Limits, Sample, Setpoint
from pegwise.cell.poses import matrix, vector

POSITION_GAIN = 13.0
"""1/s. With 24 ms from command to motion, this is the highest gain that does not overshoot."""

COMPLIANCE = 0.00045
"""m/s per N. Settles without ringing against a 20 N/mm grasp, given the delay and the sensor's filter."""

_FREE_SHARE = 0.25  # below this share of its push, an axis counts as free and moves at full speed


class Command(NamedTuple):
    velocity: Floats  # (6,) base frame, m/s and rad/s
    fault: str | None = None  # the cell must halt, for this reason


def command(
    sample: Sample,
    setpoint: Setpoint | None,
    limits: Limits,
    *,
    setpoint_age_s: float = 0.0,
    sample_age_s: float = 0.0,
    frame_age_s: float = 0.0,
) -> Command:
    """The tool velocity for one tick. Plain floats inside: at six values they are far quicker than arrays."""
    pose, wrench = sample.pose.tolist(), sample.wrench.tolist()
    force_n = math.hypot(*wrench[:3])
    if not math.isfinite(sum(pose) + sum(wrench)) or sample_age_s > limits.sample_age_s:
        return Command(np.zeros(6), "The arm or its force sensor stopped reporting. Check their cables.")
    if frame_age_s > limits.frame_age_s:
        return Command(np.zeros(6), "A camera stopped sending pictures. Check its cable.")
    if force_n > limits.fault_force_n:
        return Command(np.zeros(6), f"The force reached {force_n:.0f} N. Check the peg and the part.")
    if setpoint is None or setpoint_age_s > limits.setpoint_age_s:
        return Command(np.zeros(6))
    asked = (setpoint.pose + setpoint.compliance + setpoint.push + setpoint.give).tolist()
    if not math.isfinite(sum(asked) + setpoint.speed_m_s):
        return Command(
            np.zeros(6), "The skill asked for a motion that is not a number. Teach the part again."
        )
    wanted = _control(pose, wrench, setpoint)
    linear = _capped(wanted[:3], max(0.0, min(setpoint.speed_m_s, limits.speed_m_s)))
    angular = _capped(wanted[3:], limits.turn_rad_s)
    if force_n > limits.force_n:
        # Axis by axis, so that the workspace limit below cannot turn the rest back into the contact.
        linear = [v if v * f >= 0 else 0.0 for v, f in zip(linear, wrench, strict=False)]
        angular = [v if v * m > 0 else 0.0 for v, m in zip(angular, wrench[3:], strict=True)]
    if abs(wrench[5]) > limits.twist_n_m and angular[2] * wrench[5] < 0:
        angular[2] = 0.0
    for axis in range(3):
        down = min(0.0, POSITION_GAIN * (limits.workspace_low_m[axis] - pose[axis]))
        up = max(0.0, POSITION_GAIN * (limits.workspace_high_m[axis] - pose[axis]))
        linear[axis] = min(max(linear[axis], down), up)
    return Command(np.array(linear + angular))


def _control(pose: list[float], wrench: list[float], setpoint: Setpoint) -> list[float]:
    target = setpoint.pose.tolist()
    error = [goal - now for goal, now in zip(target, pose, strict=True)]
    if math.hypot(*error[3:]) > 1e-4:
        error[3:] = vector(matrix(setpoint.pose[3:]) @ matrix(np.array(pose[3:])).T).tolist()
    velocity = []
    manner = setpoint.compliance.tolist(), setpoint.push.tolist(), setpoint.give.tolist()
    for gap, felt, compliance, push, give in zip(error, wrench, *manner, strict=True):
        if compliance == 0:
            velocity.append(POSITION_GAIN * gap)
        elif give > 0:
            resisted = max(0.0, -math.copysign(1.0, gap) * felt)
            velocity.append(POSITION_GAIN * gap * max(0.0, 1 - resisted / give) + compliance * felt)
        elif push == 0:
            velocity.append(compliance * felt)
        else:
            way = math.copysign(1.0, push)
            resisted = -way * felt
            free = resisted < _FREE_SHARE * abs(push)
            advance = setpoint.speed_m_s if free else compliance * (abs(push) - resisted)
            velocity.append(way * min(advance, POSITION_GAIN * way * gap))
    return velocity


def _capped(vector: list[float], most: float) -> list[float]:
    length = math.hypot(*vector)
    return vector if length <= most else [value * most / length for value in vector]
