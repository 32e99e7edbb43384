"""The paper's seam-based image: grey patches to the left of the tip, to its right and beneath it."""

import cv2
import numpy as np

from pegwise.cell.interface import Box, Floats, Frame, Pixels
from pegwise.models.dbem import SIDE
from pegwise.skills.seam.tip import Tip, across
from pegwise.skills.seam.window import clipped_box

_N = SIDE // 2
_PIXELS_ACROSS_PEG = 27  # 0.37 mm a pixel on a 10 mm peg; the paper does not give its camera's scale
_OVERLAP = 2  # pixels of each patch that show the peg


class Patches:
    def __init__(self, tip: Tip) -> None:
        self._pixel = tip.width_px / _PIXELS_ACROSS_PEG
        self._right, self._down = self._pixel * across(np.array(tip.up)), -self._pixel * np.array(tip.up)
        self._lowest = np.array(tip.lowest)
        self.reference_height_m = tip.width_px / 2 / 10_000  # half a peg width, at about 0.1 mm a pixel
        left = self._grid(np.array(tip.left), _OVERLAP - _N, -_N / 2, _N)
        right = self._grid(np.array(tip.right), -_OVERLAP, -_N / 2, _N)
        beneath = self._grid(
            self._lowest, -_N, -_OVERLAP - 2, 2 * _N
        )  # higher, since the tip's edge curves up
        self._places = np.vstack([np.hstack([left, right]), beneath])

    def _grid(self, anchor: Floats, first_column: float, first_row: float, columns: int) -> Floats:
        sideways, down = np.arange(columns) + first_column + 0.5, np.arange(_N) + first_row + 0.5
        grid: Floats = anchor + sideways[None, :, None] * self._right + down[:, None, None] * self._down
        return grid

    def _sample(self, frame: Frame, places: Floats) -> Pixels:
        box: Box = clipped_box(places.reshape(-1, 2), frame.bounds) or frame.bounds
        grey = cv2.GaussianBlur(cv2.cvtColor(frame.crop(box), cv2.COLOR_RGB2GRAY), (0, 0), 0.35 * self._pixel)
        x, y = (places - box[:2]).astype(np.float32).transpose(2, 0, 1)
        return np.asarray(cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    def image(self, frame: Frame) -> Pixels:
        return self._sample(frame, self._places)

    def reference(self, frame: Frame) -> Pixels:
        """The inside of the hole, from a frame taken `reference_height_m` straight above it."""
        inside = self._grid(self._lowest + 4 * self._down, -_N / 2, -_N / 2, _N)[3:-3, 3:-3]
        patch = self._sample(frame, inside)
        return np.asarray(cv2.resize(patch, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR), np.uint8)
