"""Marker flow of one real tactile sensor, in the pixels of the pictures that it is given."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pegwise.cell.interface import Floats, Pixels
from pegwise.core.errors import BadInput
from pegwise.hardware.tactile.grid import FEWEST, find_grid, find_look, pairs
from pegwise.hardware.tactile.matching import Match, Matcher

_SEARCH_SIDE_PX = 800
_MARKER_PX = 14  # larger markers are scaled down to this, which costs no accuracy
_WORN_SHARE = 0.1


class Tracked(NamedTuple):
    flow_px: Floats  # (n, 2); a lost marker's is inferred from its neighbours
    found: NDArray[np.bool_]


class Tracker:
    def __init__(self, rest: Pixels, label: str) -> None:
        """From an RGB picture of the gel at rest. Raises `BadInput`, whose text begins with `label`."""
        self._label, self._shape = label, rest.shape
        self._resize(_SEARCH_SIDE_PX / max(rest.shape))
        look = find_look(self._scaled(rest))
        if look and (shrink := _MARKER_PX / (2 * math.sqrt(look.area / math.pi))) < 0.7:
            self._resize(shrink / self._scale[0])
            reach_px = round(look.contrast.reach_px * shrink) | 1
            look = look._replace(
                contrast=look.contrast._replace(reach_px=reach_px), area=look.area * shrink**2
            )
        blobs = look.blobs(self._scaled(rest)) if look else None
        if look is None or blobs is None or len(blobs.places) < FEWEST:
            raise BadInput(
                f"{label} shows no markers. Tracking needs a gel with a grid of dots, lit and in focus"
            )
        grid = find_grid(blobs, look.area, self._size)
        self._look, self._matcher = look, Matcher(grid, self._size)
        self.rest_px: Floats = (pairs(grid.places) + 0.5) * self._scale - 0.5
        """(n, 2), row by row. A marker that is missing at rest keeps its place, so that n never changes."""
        self.seen, self.damaged = grid.seen, grid.damaged
        self.forget()

    @property
    def worn(self) -> str | None:
        bad = int((~self.seen).sum()) + self.damaged
        if bad <= _WORN_SHARE * len(self.seen):
            return None
        state = f"{bad} of {len(self.seen)} markers are damaged or gone"
        return f"{self._label} shows a worn gel: {state}. Replace it."

    def forget(self) -> None:
        """The next picture does not follow on from the last."""
        self._last = Match(np.full(len(self.seen), -1), np.zeros(len(self.seen), complex))

    def track(self, pixels: Pixels) -> Tracked:
        if pixels.shape != self._shape:
            sizes = [f"{shape[1]}x{shape[0]}" for shape in (pixels.shape, self._shape)]
            raise BadInput(f"this picture is {sizes[0]}, but the one at rest is {sizes[1]}")
        match = self._matcher.match(self._look.blobs(self._scaled(pixels)).places, self._last)
        found = match.blob >= 0
        if found.mean() > 0.5:
            self._last = match
        else:
            self.forget()
        return Tracked(pairs(match.flow) * self._scale, found)

    def _resize(self, share: float) -> None:
        height, width = self._shape[:2]
        self._size = max(1, round(width * min(share, 1))), max(1, round(height * min(share, 1)))
        self._scale = np.array([width, height]) / self._size

    def _scaled(self, pixels: Pixels) -> Pixels:
        return np.asarray(cv2.resize(pixels, self._size, interpolation=cv2.INTER_AREA), np.uint8)
