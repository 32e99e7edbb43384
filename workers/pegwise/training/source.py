"""The paper's source task: one round part whose grey value is drawn anew, from 0 to 255, for every piece."""

from dataclasses import replace

import numpy as np
import torch

from pegwise.cell.interface import Floats, Frame
from pegwise.core.scene import PartSpec, Scene
from pegwise.sim.cell import SimCell
from pegwise.skills.driver import UP
from pegwise.skills.seam.patches import Patches
from pegwise.skills.seam.tip import find_tip

SOURCE = Scene(name="source task", part=PartSpec(clearance_mm=0.9))


class PatchCamera:
    """Seam and reference images of a simulated cell, taken without moving the arm."""

    def __init__(self, cell: SimCell) -> None:
        self._cell = cell
        cell.place(replace(cell.piece, grasp_m=np.zeros(3)), np.random.default_rng(0))
        frame = cell.frame_at(cell.tip_check_m)
        self._patches = Patches(find_tip(frame.crop(frame.bounds).astype(np.float32)))

    def new_piece(self, rng: np.random.Generator) -> None:
        cell = self._cell
        cell.load_piece(int(rng.integers(2**63)))
        if cell.scene is SOURCE:
            grey, look = rng.integers(256), cell.piece.look
            wall = np.full(3, grey / 255 * SOURCE.part.hole_shade)
            look = replace(look, texture=np.full_like(look.texture, grey), wall_colour=wall)
            cell.place(replace(cell.piece, look=look), rng)
        above = cell.frame_at(cell.piece.hole_m + UP * self._patches.reference_height_m)
        self._reference = self._patches.reference(above)

    def pair(self, frame: Frame) -> torch.Tensor:
        return torch.from_numpy(np.stack([self._patches.image(frame), self._reference])).float()

    def labelled(self, rng: np.random.Generator) -> tuple[torch.Tensor, Floats]:
        """A pair from a drawn pose, and the hole's offset from the tip in mm. Many are on the surface or near
        the hole, where the search spends its time."""
        hole_mm = rng.uniform(-6, 6, 2) if rng.random() < 0.6 else rng.normal(0, 1.2, 2)
        height_mm = max(0.0, rng.uniform(-2, 3.2))
        piece = self._cell.piece
        frame = self._cell.frame_at(piece.hole_m - piece.grasp_m + np.append(-hole_mm, height_mm) / 1000)
        return self.pair(frame), hole_mm
