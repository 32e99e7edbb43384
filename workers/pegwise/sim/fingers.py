"""Tactile fingers, driven by how each part gives in its compliant grasp."""

import numpy as np

from pegwise.cell.interface import Floats
from pegwise.cell.messages import Flow
from pegwise.cell.tactile import MarkerModel
from pegwise.core.sensors import Sensors
from pegwise.sim.model import STUB_RADIUS_M
from pegwise.sim.shapes import PartGeometry

PX_PER_M = 19_580.0
MARKERS = MarkerModel(np.array([(15 + 26 * x, 26 + 29 * y) for y in range(11) for x in range(9)], float))
"""FOTS's GelSight grid, in an image 240 wide and 320 high."""
_CENTRE_PX = MARKERS.rest_px.mean(axis=0)
_FROM_CENTRE_M = (MARKERS.rest_px - _CENTRE_PX) / PX_PER_M
_IN_CONTACT = np.hypot(*_FROM_CENTRE_M.T) < 0.004
_GRIP_MM = 0.6  # indentation with no load on the part
_NOISE_PX = 0.05


class Fingers:
    def __init__(self, part: PartGeometry, sensors: Sensors) -> None:
        x, y, z = np.eye(3)
        left, right = part.fingers_m
        # Each pad's outward normal, its image's down, and its distance from the middle of the grasp.
        pads = [(-x, -z, -left), (x, -z, right), (-y, -x, STUB_RADIUS_M), (y, -x, STUB_RADIUS_M)]
        self._names = sensors.fingers
        self._arms = np.arange(len(self._names)) // 2
        self._responses = np.array([_response(*pad) for pad in pads[: len(self._names)]])

    def flows(self, time_s: float, strains: Floats, rng: np.random.Generator) -> dict[str, Flow]:
        if not self._names:
            return {}
        moved = (self._responses @ strains[self._arms, :, None])[..., 0]
        depth_mm = _IN_CONTACT * np.maximum(_GRIP_MM + moved[:, 3:], 0)
        flows = MARKERS.flow(depth_mm, _CENTRE_PX[None], moved[:, :2], moved[:, 2])
        flows = (flows + _NOISE_PX * rng.standard_normal(flows.shape)).round(3)
        return {
            name: Flow(name, time_s, MARKERS.rest_px, flow)
            for name, flow in zip(self._names, flows, strict=True)
        }


def _response(normal: Floats, down: Floats, reach_m: float) -> Floats:
    """From a strain (6,) to the pad's shear (2, px), its twist (rad), and each marker's indentation (mm)."""

    def along(axis: Floats, place_m: Floats) -> Floats:
        return np.concatenate([axis, np.cross(place_m, axis)])

    across, centre_m = np.cross(down, normal), reach_m * normal
    return np.array(
        [
            PX_PER_M * along(across, centre_m),
            PX_PER_M * along(down, centre_m),
            np.concatenate([np.zeros(3), normal]),
            *(1000 * along(normal, centre_m + u * across + v * down) for u, v in _FROM_CENTRE_M),
        ]
    )
