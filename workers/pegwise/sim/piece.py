"""A piece: what the seed draws anew for every trial."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor
from scipy.spatial.transform import Rotation

from pegwise.cell.interface import Floats, Pixels
from pegwise.core.photos import read_photo
from pegwise.core.scene import LightingSpec, PartSpec, Scene
from pegwise.sim.model import FIXTURE_M, TEXTURE_PX

_PLACE_M = 0.02
_LIGHT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Look:
    """Everything that changes a picture but not the physics. Colours run from 0 to 1."""

    texture: Pixels  # (TEXTURE_PX, TEXTURE_PX, 3) across the plate
    wall_colour: Floats
    peg_colour: Floats
    gloss: float
    lighting: LightingSpec


@dataclass(frozen=True)
class Piece:
    look: Look
    hole_m: Floats  # (3,) where the fixture or the second arm should have the mouth, base frame
    start_m: Floats  # (3,) the tool point from the mouth
    grasp_m: Floats  # (3,) the tip from the tool point
    grasp_rad: Floats  # (3,) the peg's turn in the fingers, about its tip, as intrinsic x, y, z angles
    force_bias: Floats  # (6,)
    hold_m: Floats = field(default_factory=lambda: np.zeros(3))  # the true mouth from `hole_m`
    hold_rad: Floats = field(default_factory=lambda: np.zeros(3))  # the hole's turn, about its mouth

    @property
    def start_poses(self) -> Floats:
        """(2, 6): the peg's tool and the hole's holder, both upright."""
        return np.pad([self.hole_m + self.start_m, self.hole_m], ((0, 0), (0, 3)))


def seated_poses(piece: Piece, depth_m: float, arms: int) -> Floats:
    """(2, 6): the peg's tool and the hole's holder with the parts assembled. Two arms meet half way."""
    turn = Rotation.from_euler("XYZ", piece.hold_rad)
    tip_m = piece.hold_m + turn.apply([0, 0, -depth_m])
    turn = turn * Rotation.from_euler("XYZ", piece.grasp_rad).inv()
    tool_m = tip_m - turn.apply(piece.grasp_m)
    holder = piece.start_poses[1]
    if arms == 2:
        holder += np.concatenate([piece.start_m - tool_m, -turn.as_rotvec()]) / 2
    held = Rotation.from_rotvec(holder[3:])
    return np.array([[*(holder[:3] + held.apply(tool_m)), *(held * turn).as_rotvec()], holder])


def colour(text: str) -> Floats:
    return np.array([level / 255 for level in ImageColor.getrgb(text)[:3]])


@lru_cache(maxsize=4)
def _photo(path: Path, modified_ns: int, width_px: int) -> Pixels:
    """The photo, at no finer a scale than the plate's texture."""
    photo = read_photo(path, str(path))
    photo.thumbnail((width_px, 10**6))
    return np.asarray(photo)


def _surface(part: PartSpec, plate_mm: float, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """A window of the surface, and the whole surface's mean colour. The photo is mirrored at its edges."""
    place = rng.random(2)
    if part.photo is None:
        plain = colour(part.surface)
        return np.broadcast_to(np.round(plain * 255).astype(np.uint8), (TEXTURE_PX, TEXTURE_PX, 3)), plain
    texels = round(TEXTURE_PX * part.surface_mm / plate_mm)
    photo = _photo(part.photo, part.photo.stat().st_mtime_ns, texels)
    scale = photo.shape[1] / texels
    corner = place * photo.shape[1::-1] - scale * TEXTURE_PX / 2
    window = cv2.warpAffine(
        photo,
        np.column_stack([scale * np.eye(2), corner]),
        (TEXTURE_PX, TEXTURE_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    return np.asarray(window, np.uint8), np.array(cv2.mean(photo)[:3]) / 255


def draw_piece(
    scene: Scene, plate_radius_m: float, rng: np.random.Generator, loose_hole: bool = False
) -> Piece:
    """With `loose_hole`, the hole is held with the same kind of error as the peg."""

    def within(*bounds: float) -> Floats:
        return np.asarray(rng.uniform(-1, 1, len(bounds)) * bounds, float)

    texture, mean = _surface(scene.part, 2000 * plate_radius_m, rng)
    light, start = scene.lighting, scene.start
    brighter, lighter, higher, around = within(*[_LIGHT_SHARE] * 4)
    lighting = light.model_copy(
        update={
            "intensity": light.intensity * (1 + brighter),
            "ambient": light.ambient * (1 + lighter),
            "elevation_deg": light.elevation_deg * (1 + higher),
            "azimuth_deg": light.azimuth_deg + 90 * around,  # a share of a right angle
        }
    )
    wall = np.clip(mean * scene.part.hole_shade, 0, 1)
    return Piece(
        Look(texture, wall, colour(scene.part.peg_color), scene.part.gloss, lighting),
        hole_m=FIXTURE_M + within(_PLACE_M, _PLACE_M, 0),
        start_m=(within(start.offset_mm, start.offset_mm, 0) + np.array([0, 0, start.height_mm])) / 1000,
        grasp_m=within(start.grasp_mm, start.grasp_mm, 0) / 1000,
        grasp_rad=np.radians(within(start.tilt_deg, start.tilt_deg, start.yaw_deg)),
        force_bias=within(2, 2, 2, 0.05, 0.05, 0.05),
        hold_m=within(start.grasp_mm, start.grasp_mm, 0) / 1000 if loose_hole else np.zeros(3),
        hold_rad=np.radians(within(start.tilt_deg, start.tilt_deg, start.yaw_deg))
        if loose_hole
        else np.zeros(3),
    )
