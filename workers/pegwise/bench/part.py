"""`pegwise part check`: what the trials' own model makes of a part."""

from dataclasses import replace
from itertools import product

import mujoco
import numpy as np

from pegwise.cell.interface import Floats
from pegwise.core.errors import Halted
from pegwise.core.scene import Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import UP, hybrid

_DIRECTIONS = 16
_PUSH_N, _SPEED_M_S, _PUSH_STEPS = 10.0, 0.005, 16
_ABOVE_M, _ENTERED_M = 0.0001, 0.0003
_RESOLUTION_M = 0.000002
_FAR_M = 0.003
_LEAST_CHAMFER_M = 0.00002


def _place(cell: SimCell, start_m: Floats) -> None:
    piece = replace(cell.piece, start_m=start_m, grasp_m=np.zeros(3), grasp_rad=np.zeros(3))
    cell.place(piece, np.random.default_rng(0))


def _clearance_m(cell: SimCell) -> float:
    """Twice the least sideways gap between a centred peg and the walls that it collides with."""
    part, model, data = cell.physics.part, cell.physics.model, cell.physics.data
    _place(cell, -UP * part.tightest_m)
    mujoco.mj_kinematics(model, data)
    pegs = [model.geom(f"peg{index}").id for index in range(len(part.peg_pieces) or 1)]
    walls = [model.geom(f"hole{index}").id for index in range(len(part.hole_pieces) - 1)]
    least, ends = np.inf, np.zeros(6)
    for peg, wall in product(pegs, walls):
        if 0 < (distance := mujoco.mj_geomDistance(model, data, peg, wall, _FAR_M, ends)) < _FAR_M:
            # A gap between slopes is wider sideways than across, and one above a floor is no sideways gap.
            sideways = np.hypot(*(ends[3:5] - ends[:2]))
            least = min(least, distance**2 / sideways) if sideways > distance / 10 else least
    return 2 * float(least)


def _free_depth_m(cell: SimCell, offset_m: Floats) -> float:
    """How deep the tip gets before anything touches. A stepped pin meets its hole's edge only part way in."""
    physics, free, blocked = cell.physics, 0.0, cell.physics.part.tightest_m
    _place(cell, np.append(offset_m, 0.001))
    mouth_m = physics.data.qpos[2] - 0.001
    while blocked - free > _ABOVE_M:
        middle = (free + blocked) / 2
        physics.data.qpos[2] = mouth_m - middle
        mujoco.mj_fwdPosition(physics.model, physics.data)
        free, blocked = (free, middle) if physics.data.ncon else (middle, blocked)
    return free


def enters(cell: SimCell, offset_m: Floats) -> bool:
    """Push the peg straight down from just above what it would touch, through the trials' own controller.

    Where there are chamfers, the arm gives way to them, and the peg has entered once it is past them.
    """
    part, free_m = cell.physics.part, _free_depth_m(cell, offset_m)
    _place(cell, np.append(offset_m, _ABOVE_M - free_m))
    lead_in_m = part.lead_in_m * (part.lead_in_m > _LEAST_CHAMFER_M)
    entered_m = min(free_m + _ENTERED_M + 3 * lead_in_m, part.tightest_m - _ABOVE_M / 2)
    goal, depths_m = cell.tare().arm.pose[:3] - 0.05 * UP, [-1.0] * _PUSH_STEPS
    while (depth_m := cell.verdict().depth_m) > depths_m[-_PUSH_STEPS] + _LEAST_CHAMFER_M:
        guided_in = np.hypot(*cell.physics.tip_from_mouth_m()[:2]) < cell.scene.part.clearance_mm / 2000
        if depth_m > entered_m or (guided_in and depth_m > free_m + _ENTERED_M):
            return True
        depths_m.append(depth_m)
        try:
            push = hybrid(goal, np.zeros(3), _SPEED_M_S, -_PUSH_N * UP, floating=lead_in_m > 0)
            here_m = cell.step([push]).arm.pose[:3]
        except Halted:
            return True  # the edge shoves the locked peg toward the hole, which a free one would enter
        goal[:2] = here_m[:2] if lead_in_m else goal[:2]
    return False


def capture_m(cell: SimCell) -> float:
    """The least offset, over all directions, beyond which the peg stays outside."""
    angles = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
    lead_in_m = cell.physics.part.lead_in_m
    least = cell.scene.part.clearance_mm / 1000 + 0.001 + lead_in_m
    resolution = max(_RESOLUTION_M, lead_in_m / 50)
    ways = np.vstack([cell.physics.part.face_normals, np.column_stack([np.cos(angles), np.sin(angles)])])
    for number, way in enumerate(ways):
        inside, outside, step = least, least, resolution if number else least
        while inside > 0 and not enters(cell, inside * way):  # later directions seldom differ by much
            inside, outside, step = max(inside - step, 0), inside, 4 * step
        while outside - inside > 1.01 * resolution:
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if enters(cell, middle * way) else (inside, middle)
        least = inside
    return least


def check_part(scene: Scene) -> dict[str, str | float]:
    with SimCell(scene) as cell:
        cell.physics.lock_grasp()
        return {
            "scene": scene.name,
            "clearance_mm": round(1000 * _clearance_m(cell), 3),
            "capture_mm": round(1000 * capture_m(cell), 3),
        }
