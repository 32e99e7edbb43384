"""Where the tools must be for the parts to mate, from all frames of a trial.

Neither part moves in its fingers, so each frame measures the same outlines and tilts again.
"""

from typing import NamedTuple

import numpy as np
import torch

from pegwise.cell import fixed_camera
from pegwise.cell.interface import Floats
from pegwise.cell.poses import matrix
from pegwise.models.eyes import ANGLES, RADII, RAYS, Eyes
from pegwise.skills.touch.moments import Shot
from pegwise.skills.touch.outline import match

TILT_RAD = np.radians(3)
"""The unit in which the encoder gives tilts."""
PEG_RAYS = (ANGLES.abs() < np.radians(92)).numpy()
"""Farther round, the peg hides its own edge."""
SHANK_MIDDLE = 1.0
"""Height of the upright view's centre above the tip, in units."""
_RAYS = RAYS.numpy().astype(float)


def view_unit_m(size_m: float) -> float:
    """The length in which the encoder's views are measured. It grows only for a part that would not fit."""
    return max(0.02, 0.85 * size_m)


class Planes(NamedTuple):
    """How the camera sees a tool's frame."""

    level: Floats  # the view of its plane z = 0
    upright: Floats  # the view of its plane y = 0
    camera: Floats  # (3,) the camera's place in it, in units

    @classmethod
    def of(cls, pose: Floats, unit_m: float) -> "Planes":
        turn = matrix(pose[3:])
        view = fixed_camera.PROJECTION @ np.vstack([np.column_stack([unit_m * turn, pose[:3]]), np.eye(4)[3]])
        upright = np.column_stack([view[:, 0], view[:, 2], view[:, 3] + SHANK_MIDDLE * view[:, 2]])
        return cls(view[:, [0, 1, 3]], upright, (fixed_camera.POSITION_M - pose[:3]) @ turn / unit_m)


def _about(view: Floats, centre: Floats) -> torch.Tensor:
    return torch.tensor(np.column_stack([view[:, :2], view @ [*centre, 1]]), dtype=torch.float32)[None]


class Sight:
    def __init__(self, eyes: Eyes, size_m: float) -> None:
        self._eyes, self._unit_m = eyes, view_unit_m(size_m)
        self._centres = np.zeros((2, 2))  # the rays' origins for peg and hole, in units
        self._frames = 0
        self._radii, self._trust = np.zeros((2, 2, len(_RAYS)))
        self._tilts, self._slants = np.zeros((2, 2, 2))

    @torch.inference_mode()
    def look(self, shot: Shot) -> None:
        eyes, frame = self._eyes, torch.from_numpy(shot.pixels()).permute(2, 0, 1)[None].float()
        peg, hole = (Planes.of(pose, self._unit_m) for pose in shot.poses)
        for _ in range(0 if self._frames else 3):
            self._centres[1] += eyes.finder(frame, _about(hole.level, self._centres[1]))[0].numpy()
        views = _about(peg.level, self._centres[0]), _about(hole.level, self._centres[1])
        tilts = eyes.shank(frame, _about(peg.upright, np.zeros(2))), eyes.plate(frame, views[1])
        chances = eyes.tracer(frame.expand(2, -1, -1, -1), torch.cat(views), torch.tensor([1.0, 0.0])).exp()
        radii = chances @ RADII
        trust = (chances @ RADII**2 - radii**2 + 1e-4).numpy() ** -2
        self._radii += trust * radii.numpy()
        self._trust += trust
        self._tilts += TILT_RAD * torch.cat(tilts).numpy()
        cameras = np.array([peg.camera, hole.camera])
        self._slants += (cameras[:, :2] - self._centres) / cameras[:, 2:]
        self._frames += 1

    def mated(self) -> tuple[Floats, Floats]:
        """The peg's tool in the holder's frame with the tip at the mouth (6,), and the hole's tilt (2,)."""
        unit_mm, tilts, slants = 1000 * self._unit_m, self._tilts / self._frames, self._slants / self._frames
        seen = unit_mm * (self._radii / self._trust)[..., None] * _RAYS
        # A tilted outline leaves its plane, and so appears moved along the line of sight.
        heights = seen[..., 1] * tilts[:, :1] - seen[..., 0] * tilts[:, 1:]
        edge, rim = seen + heights[..., None] * slants[:, None] + unit_mm * self._centres[:, None]
        trust = np.minimum(np.sqrt(self._trust[0] / np.median(self._trust[0])), 1)[PEG_RAYS]
        away = -slants[0] / np.hypot(*slants[0])
        x_mm, y_mm, yaw = match(edge[PEG_RAYS], trust, rim, away, unit_mm * self._centres[1])
        return np.array([x_mm / 1000, y_mm / 1000, 0, *(tilts[1] - tilts[0]), yaw]), tilts[1]
