"""From what a UR and its force sensor report to what a skill sees. SI units."""

import math
from collections.abc import Sequence

import numpy as np

from pegwise.cell.interface import Floats, Limits
from pegwise.cell.poses import matrix, vector
from pegwise.core.setup import Setup

_Z = np.array([0.0, 0.0, 1.0])


def metres(millimetres: Sequence[float]) -> Floats:
    return np.asarray(np.divide(millimetres, 1000), float)


def limits_of(setup: Setup) -> Limits:
    return Limits(
        speed_m_s=setup.limits.speed_mm_s / 1000,
        turn_rad_s=math.radians(setup.limits.turn_deg_s),
        force_n=setup.limits.force_n,
        fault_force_n=setup.limits.fault_force_n,
        workspace_low_m=tuple(metres(setup.workspace.low_mm)),
        workspace_high_m=tuple(metres(setup.workspace.high_mm)),
        sample_age_s=0.2,
    )


def _pointing(direction: Floats) -> Floats:
    """The least turn that takes -z along a direction; for +z, half a turn about x."""
    axis = np.cross(-_Z, direction)
    sine = float(np.linalg.norm(axis))
    return matrix(math.atan2(sine, -direction[2]) * (axis / sine if sine > 1e-9 else np.eye(3)[0]))


class Mount:
    def __init__(self, setup: Setup) -> None:
        tool, sensor = setup.tool, setup.force
        self._tool = _pointing(np.array(tool.peg_direction, float)) @ matrix(math.radians(tool.turn_deg) * _Z)
        flange = matrix(np.array(tool.tcp_rad, float)).T  # its axes in the TCP's frame, like the others here
        external = sensor.kind == "ft300"
        self._sensor = flange @ matrix(math.radians(sensor.turn_deg) * _Z) if external else None
        self._lever_m = flange @ (metres(tool.tcp_mm) - external * sensor.offset_mm / 1000 * _Z)
        self._sign = -1.0 if sensor.reversed else 1.0

    def convert(self, tcp_pose: Sequence[float], reading: Sequence[float]) -> tuple[Floats, Floats]:
        """The tool's pose with z up the peg, and the wrench on its point along the base axes.

        An e-Series reads along the base axes about its flange; an FT 300-S along and about its own.
        """
        tcp, wrench = matrix(np.array(tcp_pose[3:])), self._sign * np.array(reading)
        if self._sensor is not None:
            wrench = (wrench.reshape(2, 3) @ (tcp @ self._sensor).T).ravel()
        (x, y, z), (fx, fy, fz) = (tcp @ self._lever_m).tolist(), wrench[:3].tolist()
        wrench[3:] -= (y * fz - z * fy, z * fx - x * fz, x * fy - y * fx)  # np.cross takes 20 times as long
        return np.concatenate([tcp_pose[:3], vector(tcp @ self._tool)]), wrench
