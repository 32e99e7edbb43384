"""A UR5e-sized arm of plain shapes, for the overview picture. It has no part in the physics."""

from typing import Any

import mujoco
import numpy as np

from pegwise.cell.interface import Floats

# Universal Robots' published Denavit-Hartenberg lengths, in metres.
D1, A2, A3, D4, D5, D6 = 0.1625, 0.425, 0.3922, 0.1333, 0.0997, 0.0996
_SHOULDER_OFFSET = 0.138
_TUBE, _JOINT, _CAP = (0.78, 0.79, 0.81, 1), (0.3, 0.31, 0.33, 1), (0.47, 0.66, 0.82, 1)
_UP, _ORIGIN = np.array([0.0, 0.0, 1.0]), np.zeros(3)


def joints(flange_m: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Shoulder, elbow, first and second wrist, and the pitch axis: elbow up, with the tool pointing down."""
    wrist2 = flange_m + D6 * _UP
    radius = np.hypot(*wrist2[:2])
    heading = np.arctan2(wrist2[1], wrist2[0]) - np.arcsin(D4 / radius)
    ahead = np.array([np.cos(heading), np.sin(heading), 0.0])
    side = np.cross(_UP, ahead)
    shoulder, wrist1 = D1 * _UP, wrist2 - D5 * ahead - D4 * side
    reach = wrist1 - shoulder
    span = np.linalg.norm(reach)
    bend = np.arccos(np.clip((A2**2 + span**2 - A3**2) / (2 * A2 * span), -1, 1))
    lift = np.arctan2(reach[2], reach @ ahead) + bend
    return shoulder, shoulder + A2 * (np.cos(lift) * ahead + np.sin(lift) * _UP), wrist1, wrist2, side


def add_arm(scene: Any, flange_m: Floats, base_m: Floats = _ORIGIN) -> None:
    def cylinder(start: Floats, end: Floats, radius: float, rgba: tuple[float, ...]) -> None:
        geom, kind = scene.geoms[scene.ngeom], mujoco.mjtGeom.mjGEOM_CYLINDER
        mujoco.mjv_initGeom(geom, kind, np.zeros(3), np.zeros(3), np.zeros(9), np.array(rgba, np.float32))
        mujoco.mjv_connector(geom, kind, radius, base_m + start, base_m + end)
        scene.ngeom += 1

    def housing(start: Floats, end: Floats, radius: float) -> None:
        axis = (end - start) / np.linalg.norm(end - start)
        cylinder(start, end, radius, _JOINT)
        cylinder(end, end + 0.012 * axis, radius * 0.97, _CAP)

    flange_m = flange_m - base_m
    shoulder, elbow, wrist1, wrist2, side = joints(flange_m)
    out, wrist_axis = _SHOULDER_OFFSET * side, wrist1 + D4 * side
    cylinder(np.zeros(3), 0.09 * _UP, 0.0745, _TUBE)
    housing(0.09 * _UP, shoulder + 0.06 * _UP, 0.06)
    housing(shoulder, shoulder + out + 0.06 * side, 0.059)
    cylinder(shoulder + out, elbow + out, 0.043, _TUBE)
    housing(elbow + out + 0.06 * side, elbow - 0.05 * side, 0.058)
    cylinder(elbow, wrist1, 0.037, _TUBE)
    housing(wrist_axis, wrist1 - 0.045 * side, 0.039)
    housing(wrist2, wrist_axis - 0.45 * (wrist2 - wrist_axis), 0.038)
    housing(flange_m, wrist2 + 0.045 * _UP, 0.039)
