"""How the simulated cell stands in the virtual robot's base frame. On purpose, nothing lines up."""

from itertools import product

import numpy as np

from pegwise.cell.interface import FIXED, Floats
from pegwise.cell.poses import matrix, vector
from pegwise.core.part_setup import SIMULATED_SETUP, PartSetup, Spot
from pegwise.core.setup import Model, Setup
from pegwise.sim.cell import SimCell
from pegwise.sim.model import IMAGE_SIZE
from pegwise.sim.virtual.switches import PANEL_PORT

FIXED_SIDE = 384
FINGER_SIZE = (240, 320)

_Z = np.eye(3)[2]
_CELL_DEG, _TOOL_DEG, _SENSOR_DEG, _SENSOR_M = 30.0, 37.0, 90.0, 0.0375
TCP = np.array([0.012, -0.02, 0.21, 0.2, -0.1, 0.7])
"""From the flange, as on the pendant."""
CELL = matrix(np.radians(_CELL_DEG) * _Z)
"""From the simulator's axes to the base's."""
_TCP_IN_TOOL = (matrix(np.array([np.pi, 0, 0])) @ matrix(np.radians(_TOOL_DEG) * _Z)).T
_FLANGE_IN_TCP = matrix(TCP[3:]).T
_SENSOR_IN_FLANGE = matrix(np.radians(_SENSOR_DEG) * _Z)


def turned(pair: Floats, rotation: Floats) -> Floats:
    """A twist or a wrench along other axes."""
    return (pair.reshape(2, 3) @ rotation.T).ravel()


def tcp_axes(tool_pose: Floats) -> Floats:
    return CELL @ matrix(tool_pose[3:]) @ _TCP_IN_TOOL


def rotation_vector(axes: Floats, flipped: bool) -> Floats:
    """Near half a turn, a controller reports either of the two vectors that mean the same."""
    turn = vector(axes)
    return turn * (1 - 2 * np.pi / np.linalg.norm(turn)) if flipped else turn


def readings(axes: Floats, wrench: Floats) -> tuple[Floats, Floats]:
    """What an e-Series' wrist and an FT 300-S read, for a wrench on the TCP along the base axes."""
    flange = axes @ _FLANGE_IN_TCP
    levers_m = np.array([TCP[:3], TCP[:3] - _SENSOR_M * _Z]) @ flange.T
    wrist, sensor = (np.concatenate([wrench[:3], wrench[3:] + m]) for m in np.cross(levers_m, wrench[:3]))
    return wrist, turned(sensor, (flange @ _SENSOR_IN_FLANGE).T)


def part_setup() -> PartSetup:
    """Where the virtual line's feeder, reject bin and hole are."""

    def in_base(spot: Spot) -> Spot:
        return Spot(tip_mm=(CELL @ spot.tip_mm).round(1).tolist())

    line = SIMULATED_SETUP
    return PartSetup(pick=in_base(line.pick), reject=in_base(line.reject), holes=(in_base(line.holes[0]),))


def setup_for(cell: SimCell, host: str, model: Model) -> Setup:
    """What a user would enter for this cell, with the hand push done."""

    def video(name: str, width: int, height: int) -> dict[str, object]:
        source = f"http://{host}:{PANEL_PORT}/camera/{name}"
        return {"kind": "stream", "source": source, "width": width, "height": height}

    def in_base_mm(places_m: object) -> Floats:
        return np.asarray(1000 * np.array(places_m) @ CELL.T, float).round(1)

    limits, place = cell.limits, cell.sensors.camera
    corners = in_base_mm(list(product(*zip(limits.workspace_low_m, limits.workspace_high_m, strict=True))))
    camera = video(place, *((FIXED_SIDE,) * 2 if place == FIXED else IMAGE_SIZE))
    ft300 = {"kind": "ft300", "offset_mm": 1000 * _SENSOR_M, "turn_deg": _SENSOR_DEG}
    setup = {
        # The slowest watchdog, since this controller shares its computer with the cell.
        "robot": {"host": host, "model": model, "watchdog_hz": 7},
        "tool": {"tcp_mm": 1000 * TCP[:3], "tcp_rad": TCP[3:], "turn_deg": _TOOL_DEG, "payload_kg": 1.2},
        "force": ft300 if model == "cb3" else {},
        "gripper": {},
        "camera": camera
        | {"place": place, "exposure": cell.exposure, "may_repeat": cell.scene.camera.noise < 1},
        "fingers": [video(name, *FINGER_SIZE) | {"name": name} for name in cell.sensors.fingers],
        "workspace": {"low_mm": corners.min(axis=0), "high_mm": corners.max(axis=0)},
        # The touch skill's steps are made for its own top speeds.
        "limits": {"speed_mm_s": 50, "turn_deg_s": 17, "force_n": 20, "fault_force_n": 45}
        if place == FIXED
        else {},
        "stage_mm": in_base_mm(cell.stage[:3]),
        "stage_turn_deg": _CELL_DEG,
        "tip_check_mm": in_base_mm(cell.tip_check_m),
    }
    return Setup.model_validate(setup).with_force_confirmed()
